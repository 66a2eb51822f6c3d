#include "compiler/distributions/descriptor.h"

static void draw(Rng *rng, const double *inputs, size_t size, double *x) {
    (void)size;
    double scale = inputs[2] * variate_student_scale(rng, inputs[0]);
    *x = inputs[1] + scale * rng_normal(rng);
}

#define CONSTANT " + LogRising(df / 2, 0.5) - Log(Pi * df) / 2"

const Distribution distribution_student_t = {
    .name = "StudentT",
    .summary = "Student's t with `df` degrees of freedom, shifted and scaled.",
    .example = "4, 1, 2",
    .arguments = {ONLY(FINITE_POSITIVE(df)), ONLY(REAL(loc)), ONLY(POSITIVE(scale))},
    .log_density = STANDARD "-(df + 1) / 2 * Log1p(z^2 / df) - Log(scale)" CONSTANT,
    .log_cdf = STANDARD "LogStudentCdf(df, z)",
    .log_ccdf = STANDARD "LogStudentCdf(df, -z)",
    .location_scale = {.location = "loc",
                       .scale = "scale",
                       .standard = "-(df + 1) / 2 * Log1p(x^2 / df)" CONSTANT},
    .draw_inputs = {"df", "loc", "scale"},
    .draw = draw,
};
