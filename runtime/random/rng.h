/* Random streams. The generator is xoshiro256++ (Blackman and Vigna); each stream starts at the Threefry
 * hash of (seed, chain, purpose), so streams are independent. An Rng is plain data: copy it to save it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Rng {
    uint64_t state[4];
} Rng;

/* Saved runs depend on these numbers: add new purposes at the end. */
typedef enum {
    RNG_TRANSITIONS,
    RNG_START,
    RNG_REPORTED, /* reported values that are drawn */
    RNG_PREDICTION,
    RNG_EVIDENCE,
    RNG_CHECK,
    RNG_MODES,
} RngPurpose;

void rng_init(Rng *rng, uint64_t seed, uint64_t chain, RngPurpose purpose);

static inline uint64_t rng_rotate(uint64_t bits, int by) {
    return bits << by | bits >> (64 - by);
}

static inline uint64_t rng_bits(Rng *rng) {
    uint64_t *s = rng->state;
    uint64_t result = rng_rotate(s[0] + s[3], 23) + s[0], shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = rng_rotate(s[3], 45);
    return result;
}

/* Strictly between 0 and 1. */
static inline double rng_uniform(Rng *rng) {
    return ((double)(int64_t)(rng_bits(rng) >> 12) + 0.5) * 0x1p-52;
}

/* Uniform on 0 .. bound - 1, for a positive bound. */
uint64_t rng_below(Rng *rng, uint64_t bound);

/* Standard normal. The bulk form gives the same numbers as `count` single calls, faster. */
double rng_normal(Rng *rng);
void rng_normals(Rng *rng, size_t count, double *out);

/* Positive, with mean 1. */
double rng_exponential(Rng *rng);
