/* x[t + 1] = offset[t] + slope[t] x[t], a vector at a time. Within a vector the steps are composed by
 * doubling (Kogge and Stone 1973), so only one multiply-add lies between a vector and the next. */
#pragma once

#include "runtime/simd/lanes.h"

#include <stdbool.h>

#if LANES == 8
#define EACH_LANE(f, k) f(0, k), f(1, k), f(2, k), f(3, k), f(4, k), f(5, k), f(6, k), f(7, k)
#elif LANES == 4
#define EACH_LANE(f, k) f(0, k), f(1, k), f(2, k), f(3, k)
#else
#define EACH_LANE(f, k) f(0, k), f(1, k)
#endif

#define LANE_BELOW(i, k) ((i) >= (k) ? (i) - (k) : LANES)
#define LANE_ABOVE(i, k) ((i) + (k) < LANES ? (i) + (k) : LANES)

/* The lanes k steps earlier, or `fill` where there are none. */
#define EARLIER(x, fill, k)                                                           \
    (backward ? __builtin_shufflevector(x, vec_splat(fill), EACH_LANE(LANE_ABOVE, k)) \
              : __builtin_shufflevector(x, vec_splat(fill), EACH_LANE(LANE_BELOW, k)))

#define COMPOSE(k) (offset = vec_fma(slope, EARLIER(offset, 0, k), offset), slope *= EARLIER(slope, 1, k))

KERNEL_INLINE Vec recur_lanes(Vec offset, Vec slope, Vec *carried, bool backward) {
    COMPOSE(1);
#if LANES > 2
    COMPOSE(2);
#endif
#if LANES > 4
    COMPOSE(4);
#endif
    Vec x = vec_fma(slope, *carried, offset);
    *carried = vec_splat(x[backward ? 0 : LANES - 1]);
    return x;
}

KERNEL void recur(size_t n, const double *offset, const double *slope, double *x) {
    Vec carried = vec_splat(x[0]);
    size_t t = 0;
    for (; t + LANES <= n; t += LANES)
        vec_store(x + t + 1, recur_lanes(vec_load(offset + t), vec_load(slope + t), &carried, false));
    for (double last = carried[0]; t < n; t++) x[t + 1] = last = offset[t] + slope[t] * last;
}

KERNEL void recur_back(size_t n, const double *offset, const double *slope, double *x) {
    size_t t = n;
    double last = x[n];
    for (; t % LANES; t--) x[t - 1] = last = offset[t - 1] + slope[t - 1] * last;
    for (Vec carried = vec_splat(last); t; t -= LANES)
        vec_store(x + t - LANES,
                  recur_lanes(vec_load(offset + t - LANES), vec_load(slope + t - LANES), &carried, true));
}
