#include "runtime/programs/noise.h"

#include "runtime/support/processor.h"

enum { MOST_BATCH = 512, PADDING = 8, STREAMS = 4, FEWEST_FOR_STREAMS = 64 };

typedef uint64_t Bits __attribute__((vector_size(STREAMS * sizeof(uint64_t))));
typedef double Numbers __attribute__((vector_size(STREAMS * sizeof(double)), may_alias));

void noise_init(Noise *noise, Rng *rng, size_t most, Arena *arena) {
    *noise = (Noise){.rng = rng};
    for (int kind = 0; kind < NOISE_KIND_COUNT; kind++)
        noise->batches[kind].numbers = ARENA_NEW(arena, double, 2 * (MOST_BATCH + most) + PADDING);
}

void noise_drop(Noise *noise) {
    for (int kind = 0; kind < NOISE_KIND_COUNT; kind++)
        noise->batches[kind].next = noise->batches[kind].end = 0;
}

/* The generator of rng.h in each lane of a vector, seeded afresh from the chain's. */
FOR_EACH_PROCESSOR static void fill_from_streams(Rng *rng, size_t count, Numbers *out) {
    Bits seeds[4];
    for (int i = 0; i < 4 * STREAMS; i++) seeds[i / STREAMS][i % STREAMS] = rng_bits(rng);
    Bits a = seeds[0], b = seeds[1], c = seeds[2], d = seeds[3];
    for (size_t i = 0; i * STREAMS < count; i++) {
        Bits sum = a + d, bits = (sum << 23 | sum >> 41) + a, shifted = b << 17;
        c ^= a;
        d ^= b;
        b ^= c;
        a ^= d;
        c ^= shifted;
        d = d << 45 | d >> 19;
        out[i] = (Numbers)(bits >> 12 | 0x3FF0000000000000u) - (1 - 0x1p-53);
    }
}

static void fill_uniform(Rng *rng, size_t count, double *out) {
    if (count >= FEWEST_FOR_STREAMS)
        fill_from_streams(rng, count, (Numbers *)out);
    else
        for (size_t i = 0; i < count; i++) out[i] = rng_uniform(rng);
}

/* Half a chi-squared of two degrees of freedom, which is cheaper than a logarithm. */
static void fill_exponential(Rng *rng, size_t count, double *out) {
    rng_normals(rng, 2 * count, out);
    for (size_t i = 0; i < count; i++)
        out[i] = (out[2 * i] * out[2 * i] + out[2 * i + 1] * out[2 * i + 1]) / 2;
}

void noise_refill(Noise *noise, NoiseKind kind, size_t count) {
    static void (*const fill[])(Rng *, size_t, double *) = {
        [NOISE_UNIFORM] = fill_uniform, [NOISE_NORMAL] = rng_normals, [NOISE_EXPONENTIAL] = fill_exponential};
    NoiseBatch *batch = &noise->batches[kind];
    size_t wanted = 2 * batch->end < MOST_BATCH ? 2 * batch->end : MOST_BATCH;
    batch->next = 0;
    batch->end = wanted > count ? wanted / count * count : count;
    fill[kind](noise->rng, batch->end, batch->numbers);
}
