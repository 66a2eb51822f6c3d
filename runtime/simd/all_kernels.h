/* The initialiser of a Kernels, for the width that LANES names. */
#pragma once

#include "runtime/simd/matrix_kernels.h"
#include "runtime/simd/recurrence_kernels.h"
#include "runtime/simd/wave_kernels.h"
#include "runtime/simd/weight_kernels.h"

#define ALL_KERNELS                  \
    {.dot = dot,                     \
     .axpy = axpy,                   \
     .add_products = add_products,   \
     .recur = recur,                 \
     .recur_back = recur_back,       \
     .rotate = rotate,               \
     .product = product,             \
     .solve_tile = solve_tile,       \
     .cholesky_tile = cholesky_tile, \
     .exp = exp_all,                 \
     .wave = wave,                   \
     .normalize = normalize,         \
     .exponentiate = exponentiate,   \
     .gather = gather,               \
     .scatter = scatter}
