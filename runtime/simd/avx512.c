#ifdef __x86_64__
#define LANES 8
#include "runtime/simd/all_kernels.h"

const Kernels kernels_8_lanes = ALL_KERNELS;
#endif
