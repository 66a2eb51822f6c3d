/* Random numbers made in batches, since on a small model making them one by one costs more than the density.
 * A batch is twice the last, up to a limit, so a short iteration wastes few. */
#pragma once

#include "runtime/random/rng.h"
#include "runtime/support/arena.h"

#include <stdbool.h>

typedef enum {
    NOISE_UNIFORM,
    NOISE_EXPONENTIAL,
    NOISE_STEP, /* exactly symmetric, which is all that a proposal needs, and normal to single precision */
    NOISE_KIND_COUNT,
} NoiseKind;

typedef struct {
    double *numbers;
    size_t next, end;
} NoiseBatch;

typedef struct {
    Rng *rng;
    uint64_t *streams; /* more generators, seeded from that one */
    bool streams_are_seeded;
    NoiseBatch batches[NOISE_KIND_COUNT];
} Noise;

/* No call may take more than `most` numbers. The arena must jump on failure. */
void noise_init(Noise *noise, Rng *rng, size_t most, Arena *arena);

/* Drops what is left, so that the Rng is again the whole state. */
void noise_drop(Noise *noise);

void noise_refill(Noise *noise, NoiseKind kind, size_t count);

/* Borrowed until the next call for that kind. A vector's worth of finite numbers follows them. */
static inline const double *noise_take(Noise *noise, NoiseKind kind, size_t count) {
    NoiseBatch *batch = &noise->batches[kind];
    if (__builtin_expect(batch->next + count > batch->end, 0)) noise_refill(noise, kind, count);
    batch->next += count;
    return batch->numbers + batch->next - count;
}

static inline double noise_uniform(Noise *noise) {
    return *noise_take(noise, NOISE_UNIFORM, 1);
}
static inline double noise_step(Noise *noise) {
    return *noise_take(noise, NOISE_STEP, 1);
}
static inline double noise_exponential(Noise *noise) {
    return *noise_take(noise, NOISE_EXPONENTIAL, 1);
}
