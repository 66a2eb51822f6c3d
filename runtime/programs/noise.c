#include "runtime/programs/noise.h"

#include "runtime/support/processor.h"

#include <math.h>

enum { MOST_BATCH = 512, BLOCK = 16, LANES = 4 };

typedef uint64_t Bits __attribute__((vector_size(LANES * sizeof(uint64_t)), may_alias));
typedef double Numbers __attribute__((vector_size(LANES * sizeof(double)), may_alias));
typedef int32_t Words __attribute__((vector_size(sizeof(Bits)), may_alias));
typedef float Singles __attribute__((vector_size(sizeof(Bits)), may_alias));
typedef float FewSingles __attribute__((vector_size(LANES * sizeof(float)), may_alias));

void noise_init(Noise *noise, Rng *rng, size_t most, Arena *arena) {
    *noise = (Noise){.rng = rng, .streams = arena_alloc(arena, 8, sizeof(Bits))};
    for (int kind = 0; kind < NOISE_KIND_COUNT; kind++)
        noise->batches[kind].numbers = ARENA_NEW(arena, double, 2 * (MOST_BATCH + most + 2 * BLOCK));
}

void noise_drop(Noise *noise) {
    noise->streams_are_seeded = false;
    for (int kind = 0; kind < NOISE_KIND_COUNT; kind++)
        noise->batches[kind].next = noise->batches[kind].end = 0;
}

/* The generator of rng.h in each lane. */
static inline __attribute__((always_inline)) void next_bits(Bits s[4], Bits *out) {
    Bits sum = s[0] + s[3], shifted = s[1] << 17;
    *out = (sum << 23 | sum >> 41) + s[0];
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = s[3] << 45 | s[3] >> 19;
}

/* Writes at least `count` words. Two sets of streams run at once, since each step waits for the one before.
 */
FOR_EACH_PROCESSOR static void fill_bits(Noise *noise, size_t count, Bits *out) {
    Bits *streams = (Bits *)noise->streams;
    for (int i = 0; !noise->streams_are_seeded && i < 8 * LANES; i++)
        noise->streams[i] = rng_bits(noise->rng);
    noise->streams_are_seeded = true;
    Bits a[] = {streams[0], streams[1], streams[2], streams[3]},
         b[] = {streams[4], streams[5], streams[6], streams[7]};
    for (size_t i = 0; i * LANES < count; i += 2) {
        next_bits(a, &out[i]);
        next_bits(b, &out[i + 1]);
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) streams[i] = a[i], streams[4 + i] = b[i];
}

FOR_EACH_PROCESSOR static void fill_uniform(Noise *noise, size_t count, double *out) {
    fill_bits(noise, count, (Bits *)out);
    for (size_t i = 0; i * LANES < count; i++)
        ((Numbers *)out)[i] = (Numbers)(((Bits *)out)[i] >> 12 | 0x3FF0000000000000u) - (1 - 0x1p-53);
}

/* -log u, for u from the low 31 bits. log m = 2 atanh((m - 1) / (m + 1)), with m within sqrt 2 of 1. */
static inline __attribute__((always_inline)) void minus_log(const Words *words, Singles *out) {
    enum { SQRT_HALF_BITS = 0x3F3504F3 };
    Words bits = (Words)(__builtin_convertvector(*words & INT32_MAX, Singles) + 0.5f);
    Words exponent = (bits - SQRT_HALF_BITS) >> 23;
    Singles m = (Singles)(bits - exponent * (1 << 23)), s = (m - 1) / (m + 1), s2 = s * s;
    *out = __builtin_convertvector(31 - exponent, Singles) * (float)M_LN2 -
           s * (2 + s2 * (2.0f / 3 + s2 * (0.4f + s2 * (2.0f / 7))));
}

/* Box and Muller's method in one quadrant, with a random sign for each number. cos t -+ sin t are sqrt 2
 * times the cosine and the sine of t + pi / 4. */
FOR_EACH_PROCESSOR static void fill_step(Noise *noise, size_t count, double *out) {
    size_t blocks = (count + BLOCK - 1) / BLOCK;
    Words *words = (Words *)(out + blocks * BLOCK);
    Singles *singles = (Singles *)words;
    fill_bits(noise, blocks * BLOCK / 2, (Bits *)words);
    for (size_t i = 0; i < 2 * blocks; i += 2) {
        Singles radius;
        minus_log(&words[i], &radius);
        for (int lane = 0; lane < BLOCK / 2; lane++) radius[lane] = sqrtf(fabsf(radius[lane]));
        Singles t = (__builtin_convertvector(words[i + 1] & INT32_MAX, Singles) * 0x1p-31f - 0.5f) *
                    (float)M_PI_2,
                t2 = t * t;
        Singles sine = t * (1 - t2 * (1.0f / 6 - t2 * (1.0f / 120 - t2 * (1.0f / 5040))));
        Singles cosine = 1 - t2 * (0.5f - t2 * (1.0f / 24 - t2 * (1.0f / 720 - t2 * (1.0f / 40320))));
        singles[i] = (Singles)((Words)(radius * (cosine - sine)) ^ (words[i] & INT32_MIN));
        singles[i + 1] = (Singles)((Words)(radius * (cosine + sine)) ^ (words[i + 1] & INT32_MIN));
    }
    for (size_t i = 0; i < blocks * BLOCK / LANES; i++) {
        FewSingles few = ((const FewSingles *)singles)[i];
        ((Numbers *)out)[i] = (Numbers){few[0], few[1], few[2], few[3]};
    }
}

/* Half a chi-squared of two degrees of freedom, which is cheaper than a logarithm. */
static void fill_exponential(Noise *noise, size_t count, double *out) {
    rng_normals(noise->rng, 2 * count, out);
    for (size_t i = 0; i < count; i++)
        out[i] = (out[2 * i] * out[2 * i] + out[2 * i + 1] * out[2 * i + 1]) / 2;
}

void noise_refill(Noise *noise, NoiseKind kind, size_t count) {
    NoiseBatch *batch = &noise->batches[kind];
    size_t wanted = 2 * batch->end < MOST_BATCH ? 2 * batch->end : MOST_BATCH;
    batch->next = 0;
    batch->end = wanted > count ? wanted / count * count : count;
    if (kind == NOISE_UNIFORM) fill_uniform(noise, batch->end + LANES, batch->numbers);
    if (kind == NOISE_STEP) fill_step(noise, batch->end + LANES, batch->numbers);
    if (kind == NOISE_EXPONENTIAL) fill_exponential(noise, batch->end, batch->numbers);
}
