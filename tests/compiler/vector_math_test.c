/* The inline vector functions against MPFR, at every width. */
#include "funnel.h"
#include "runtime/random/rng.h"
#include "tests/support/suite.h"

#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 4001 };

static int exact_softplus(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
    if (mpfr_cmp_d(x, 1000) > 0) return mpfr_set(result, x, rounding);
    mpfr_exp(result, x, rounding);
    return mpfr_log1p(result, result, rounding);
}

static const struct {
    const char *name;
    int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
    double ulps, widest; /* half the arguments are up to e^widest in size, and half near 1 */
} functions[] = {{"Exp", mpfr_exp, 1, 6.7},
                 {"Log", mpfr_log, 1, 709},
                 {"Log1p", mpfr_log1p, 2, 709},
                 {"Expm1", mpfr_expm1, 4, 6.7},
                 {"Softplus", exact_softplus, 3, 6.7}};

enum { FUNCTION_COUNT = sizeof functions / sizeof *functions };

static const double edges[] = {0,       -0.0,         1,       -1,   INFINITY, -INFINITY, NAN,
                               DBL_MIN, DBL_TRUE_MIN, DBL_MAX, -745, 709.7};

static double ulps_off(int function, double x, double got) {
    mpfr_t exact;
    mpfr_init2(exact, 128);
    mpfr_set_d(exact, x, MPFR_RNDN);
    functions[function].exact(exact, exact, MPFR_RNDN);
    double nearest = mpfr_get_d(exact, MPFR_RNDN);
    mpfr_sub_d(exact, exact, got, MPFR_RNDN);
    mpfr_div_d(exact, exact, nextafter(fabs(nearest), INFINITY) - fabs(nearest), MPFR_RNDN);
    double ulps = fabs(mpfr_get_d(exact, MPFR_RNDN));
    mpfr_clear(exact);
    return got == nearest || (isnan(got) && isnan(nearest)) ? 0 : ulps;
}

START_TEST(is_within_its_ulps) {
    int function = _i % FUNCTION_COUNT, width = 2 << _i / FUNCTION_COUNT;
    char text[100];
    snprintf(text, sizeof text, "param x[%d]; report f = %s(x)", COUNT, functions[function].name);
    funnel_error error;
    funnel_model *model =
        funnel_model_new(text, strlen(text), NULL, &(funnel_model_options){.vector_width = width}, &error);
    funnel_evaluator *evaluator = funnel_evaluator_new(model, FUNNEL_MODEL_SCALE, &error);
    static double x[COUNT], values[2 * COUNT];
    Rng rng;
    rng_init(&rng, _i, 0, RNG_CHECK);
    for (int i = 0; i < COUNT; i++)
        x[i] = i % 2 ? 4 * rng_uniform(&rng) - 2
                     : copysign(exp(functions[function].widest * (2 * rng_uniform(&rng) - 1)),
                                rng_uniform(&rng) - 0.3);
    memcpy(x, edges, sizeof edges);
    funnel_constrain(evaluator, x, values);
    for (int i = 0; i < COUNT; i++)
        if (!(ulps_off(function, x[i], values[COUNT + i]) <= functions[function].ulps))
            ck_abort_msg("%s(%a) at width %d is %a, off by %g ulps", functions[function].name, x[i], width,
                         values[COUNT + i], ulps_off(function, x[i], values[COUNT + i]));
    funnel_evaluator_free(evaluator);
    funnel_model_free(model);
    mpfr_free_cache();
}
END_TEST

SUITE(vector_math) {
    tcase_add_loop_test(tests, is_within_its_ulps, 0, 3 * FUNCTION_COUNT);
}
