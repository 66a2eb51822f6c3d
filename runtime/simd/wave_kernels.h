/* Sine and cosine from glibc's vector library, which is within 4 ulps. */
#pragma once

#include "runtime/simd/lanes.h"

#include <math.h>
#include <stdbool.h>

#if LANES == 8
TARGET Vec vec_sin(Vec x) __asm__("_ZGVeN8v_sin");
TARGET Vec vec_cos(Vec x) __asm__("_ZGVeN8v_cos");
#elif LANES == 4
TARGET Vec vec_sin(Vec x) __asm__("_ZGVdN4v_sin");
TARGET Vec vec_cos(Vec x) __asm__("_ZGVdN4v_cos");
#else
#define vec_sin(x) ((Vec){sin((x)[0]), sin((x)[1])})
#define vec_cos(x) ((Vec){cos((x)[0]), cos((x)[1])})
#endif

KERNEL void wave(size_t n, bool is_sine, double *x) {
    for (size_t i = 0; i < n; i += LANES) {
        Vec angles = vec_load(x + i);
        vec_store(x + i, is_sine ? vec_sin(angles) : vec_cos(angles));
    }
}
