#ifdef __x86_64__
#define LANES 4
#include "runtime/simd/all_kernels.h"

const Kernels kernels_4_lanes = ALL_KERNELS;
#endif
