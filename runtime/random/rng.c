/* Normals come from Marsaglia and Tsang's ziggurat, with separate bits for the layer and the abscissa. */
#include "runtime/random/rng.h"

#include <Random123/threefry.h>
#include <math.h>

enum { LAYERS = 1024 };

/* Where the tail starts if LAYERS strips of equal area are to end at the mode; found by bisection. */
static const double TAIL_START = 4.038849846109505;

/* Layer i spans |x| < edge[i], between the heights height[i] and height[i + 1]. Written once, at load. */
static double edge[LAYERS + 1], height[LAYERS + 1];

__attribute__((constructor)) static void build_ziggurat(void) {
    edge[1] = TAIL_START;
    height[1] = exp(-TAIL_START * TAIL_START / 2);
    double area = TAIL_START * height[1] + sqrt(M_PI / 2) * erfc(TAIL_START / M_SQRT2);
    edge[0] = area / height[1];
    for (int i = 2; i < LAYERS; i++) {
        height[i] = height[i - 1] + area / edge[i - 1];
        edge[i] = sqrt(-2 * log(height[i]));
    }
    height[LAYERS] = 1;
}

void rng_init(Rng *rng, uint64_t seed, uint64_t chain, RngPurpose purpose) {
    threefry4x64_ctr_t counter = {{chain, purpose}};
    threefry4x64_key_t key = {{seed}};
    threefry4x64_ctr_t hash = threefry4x64(counter, key);
    for (int i = 0; i < 4; i++) rng->state[i] = hash.v[i];
}

/* Lemire's multiply and reject. */
uint64_t rng_below(Rng *rng, uint64_t bound) {
    for (;;) {
        unsigned __int128 product = (unsigned __int128)rng_bits(rng) * bound;
        if ((uint64_t)product >= bound || (uint64_t)product >= -bound % bound) return product >> 64;
    }
}

double rng_exponential(Rng *rng) {
    return -log(rng_uniform(rng));
}

/* Finishes a draw whose point x lies beyond the part of its layer that is wholly under the curve. */
__attribute__((noinline)) static double normal_at_edge(Rng *rng, size_t layer, double x) {
    if (layer > 0) {
        double y = height[layer] + rng_uniform(rng) * (height[layer + 1] - height[layer]);
        return y < exp(-x * x / 2) ? x : rng_normal(rng);
    }
    double excess;
    do excess = rng_exponential(rng) / TAIL_START;
    while (2 * rng_exponential(rng) < excess * excess);
    return copysign(TAIL_START + excess, x);
}

void rng_normals(Rng *rng, size_t count, double *out) {
    Rng local = *rng; /* stays in registers */
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = rng_bits(&local);
        size_t layer = bits % LAYERS;
        double x = (double)((int64_t)bits >> 11) * 0x1p-52 * edge[layer];
        if (__builtin_expect(fabs(x) >= edge[layer + 1], 0)) {
            *rng = local;
            x = normal_at_edge(rng, layer, x);
            local = *rng;
        }
        out[i] = x;
    }
    *rng = local;
}

double rng_normal(Rng *rng) {
    double x;
    rng_normals(rng, 1, &x);
    return x;
}
