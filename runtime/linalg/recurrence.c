/* A product of slopes may overflow where no element does, so a result that is not finite is found again step
 * by step. */
#include "runtime/linalg/linalg.h"
#include "runtime/simd/kernels.h"

#include <math.h>

void linalg_recur(size_t n, const double *offset, const double *slope, double *x) {
    kernels()->recur(n, offset, slope, x);
    if (isfinite(x[n])) return;
    for (size_t t = 0; t < n; t++) x[t + 1] = offset[t] + slope[t] * x[t];
}

void linalg_recur_adjoint(size_t n, const double *slope, const double *x_adjoint, double *total) {
    total[n] = x_adjoint[n];
    kernels()->recur_back(n, x_adjoint, slope, total);
    if (isfinite(total[0])) return;
    for (size_t t = n; t-- > 0;) total[t] = x_adjoint[t] + (total[t + 1] == 0 ? 0 : slope[t] * total[t + 1]);
}
