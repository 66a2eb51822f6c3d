#include "runtime/linalg/householder.h"

#include "runtime/simd/kernels.h"

#include <math.h>

static double reflect(double *head, double squares, size_t length, double *tail) {
    double image = -copysign(sqrt(*head * *head + squares), *head), inverse = 1 / (*head - image);
    double tau = (image - *head) / image;
    for (size_t i = 0; i < length; i++) tail[i] *= inverse;
    *head = image;
    return tau;
}

double householder_make(double *head, size_t length, double *tail) {
    double squares = kernels()->dot(length, tail, tail);
    if (isnan(squares) || (squares > 1e-280 && squares + *head * *head < 1e280))
        return reflect(head, squares, length, tail);

    /* The squares are out of range: work in units of the largest element. */
    double unit = 0;
    for (size_t i = 0; i < length; i++) unit = fmax(unit, fabs(tail[i]));
    if (unit == 0) return 0;
    unit = fmax(unit, fabs(*head));
    for (size_t i = 0; i < length; i++) tail[i] /= unit;
    *head /= unit;
    double tau = reflect(head, kernels()->dot(length, tail, tail), length, tail);
    *head *= unit;
    return tau;
}

void householder_apply(double tau, const double *u, double *head, size_t length, double *tail) {
    const Kernels *kernel = kernels();
    double along = tau * (*head + kernel->dot(length, u, tail));
    *head -= along;
    kernel->axpy(length, -along, u, tail);
}
