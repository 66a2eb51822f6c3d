#include "compiler/distributions/descriptor.h"

static void draw(Rng *rng, const double *inputs, size_t size, double *x) {
    variate_multi_normal(rng, size, inputs + 1, inputs + 1 + size, variate_student_scale(rng, inputs[0]), x);
}

#define CONSTANT " + LogRising(df / 2, n / 2) - n * Log(Pi * df) / 2"

const Distribution distribution_multi_student_t = {
    .name = "MultiStudentT",
    .summary = "`cov` is the scale matrix: the covariance is `cov * df / (df - 2)`.",
    .example = "6, Vector(1, 0, -2), Identity(3) + 2",
    .arguments = {ONLY(FINITE_POSITIVE(df)), ONLY(REAL(mean), .rank = 1), MATRIX_SPREAD},
    .rank = 1,
    .size = "n",
    .log_density = DISTANCE "-(df + n) / 2 * Log1p(distance / df) - half_log_det" CONSTANT,
    .location_scale = {.location = "mean",
                       .scale = "chol",
                       .standard = "-(df + n) / 2 * Log1p(Sum(x^2) / df)" CONSTANT},
    .draw_inputs = {"df", "mean + Fill(0, n)", "chol"},
    .draw = draw,
};
