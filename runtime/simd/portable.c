#define LANES 2
#include "runtime/simd/all_kernels.h"

const Kernels kernels_2_lanes = ALL_KERNELS;
