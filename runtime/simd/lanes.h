/* A vector of LANES doubles. Define LANES first: 8 means AVX-512, 4 means AVX2, and 2 runs anywhere. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef LANES
#define LANES 2
#endif

#if LANES == 8
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512dq,fma")))
#elif LANES == 4
#include <immintrin.h>
#define TARGET __attribute__((target("avx2,fma")))
#else
#define TARGET
#endif

#define KERNEL static TARGET
#define KERNEL_INLINE KERNEL inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef double Vec __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t VecMask __attribute__((vector_size(sizeof(Vec))));
typedef uint64_t VecBits __attribute__((vector_size(sizeof(Vec))));

KERNEL_INLINE Vec vec_splat(double x) {
    return x - (Vec){0};
}

KERNEL_INLINE Vec vec_load(const double *at) {
    Vec x;
    memcpy(&x, at, sizeof x);
    return x;
}

KERNEL_INLINE void vec_store(double *at, Vec x) {
    memcpy(at, &x, sizeof x);
}

KERNEL_INLINE VecMask vec_first(size_t count) {
    static const double index[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return (VecMask)(vec_load(index) < (double)(int)count);
}

KERNEL_INLINE Vec vec_select(VecMask mask, Vec yes, Vec no) {
    return (Vec)((mask & (VecMask)yes) | (~mask & (VecMask)no));
}

/* The `part` forms touch only the first `count` lanes, 1 to LANES; a load zeroes the rest. vec_max gives its
 * second argument if either is NaN. */
#if LANES == 8
KERNEL_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return _mm512_fmadd_pd(a, b, c);
}
KERNEL_INLINE Vec vec_max(Vec a, Vec b) {
    return _mm512_max_pd(a, b);
}
KERNEL_INLINE double vec_sum(Vec x) {
    return _mm512_reduce_add_pd(x);
}

KERNEL_INLINE Vec vec_load_part(const double *at, size_t count) {
    return _mm512_maskz_loadu_pd((1U << count) - 1, at);
}

KERNEL_INLINE void vec_store_part(double *at, size_t count, Vec x) {
    _mm512_mask_storeu_pd(at, (1U << count) - 1, x);
}
#elif LANES == 4
KERNEL_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return _mm256_fmadd_pd(a, b, c);
}
KERNEL_INLINE Vec vec_max(Vec a, Vec b) {
    return _mm256_max_pd(a, b);
}
KERNEL_INLINE double vec_sum(Vec x) {
    return (x[0] + x[2]) + (x[1] + x[3]);
}

KERNEL_INLINE Vec vec_load_part(const double *at, size_t count) {
    return count == LANES ? vec_load(at) : (Vec)_mm256_maskload_pd(at, (__m256i)vec_first(count));
}

KERNEL_INLINE void vec_store_part(double *at, size_t count, Vec x) {
    if (count == LANES)
        vec_store(at, x);
    else
        _mm256_maskstore_pd(at, (__m256i)vec_first(count), x);
}
#else
KERNEL_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return a * b + c;
}
KERNEL_INLINE Vec vec_max(Vec a, Vec b) {
    return vec_select((VecMask)(a > b), a, b);
}
KERNEL_INLINE double vec_sum(Vec x) {
    return x[0] + x[1];
}

KERNEL_INLINE Vec vec_load_part(const double *at, size_t count) {
    return count == LANES ? vec_load(at) : (Vec){at[0], 0};
}

KERNEL_INLINE void vec_store_part(double *at, size_t count, Vec x) {
    at[0] = x[0];
    if (count == LANES) at[1] = x[1];
}
#endif

static inline size_t at_most(size_t limit, size_t n) {
    return n < limit ? n : limit;
}
