/* What the passes promise beyond agreeing with the unoptimised interpreter. */
#include "funnel.h"
#include "runtime/density.h"
#include "runtime/random/rng.h"
#include "tests/compiler/distributions/probe.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GROUPS = 50 };

static void add(funnel_data *data, const char *name, size_t rows, double *values) {
    ck_assert_int_eq(funnel_data_add(data, name, 1, &rows, values, NULL), FUNNEL_OK);
}

/* Columns x and y about `centre`, a coin k, and a group g. */
static funnel_data *table(size_t rows, double centre, double **kept) {
    double *values = malloc(4 * rows * sizeof *values);
    Rng rng;
    rng_init(&rng, 1, 0, RNG_CHECK);
    for (size_t i = 0; i < rows; i++) {
        values[i] = (centre ? 2000 : 0) + rng_normal(&rng);
        values[rows + i] = centre + values[i] + rng_normal(&rng);
        values[2 * rows + i] = (double)rng_below(&rng, 2);
        values[3 * rows + i] = 1 + (double)(i < GROUPS ? i : rng_below(&rng, GROUPS));
    }
    funnel_data *data = funnel_data_new();
    static const char *const names[] = {"x", "y", "k", "g"};
    for (size_t i = 0; i < 4; i++) add(data, names[i], rows, values + i * rows);
    if (kept)
        *kept = values;
    else
        free(values);
    return data;
}

typedef struct {
    size_t lines;
    double cost;
} Size;

static Size size_with(const char *text, size_t rows) {
    funnel_data *data = table(rows, 0, NULL);
    Probe probe = probe_new(text, data, FUNNEL_ENGINE_INTERP, FUNNEL_UNCONSTRAINED);
    char *listing = funnel_model_dump(probe.model, FUNNEL_DUMP_IR, NULL);
    Size size = {
        0,
        funnel_model_density(probe.model, FUNNEL_UNCONSTRAINED, FUNNEL_NEEDS_GRADIENT, NULL)->gradient_cost};
    for (const char *c = listing; *c; c++) size.lines += *c == '\n';
    free(listing);
    probe_free(probe);
    funnel_data_free(data);
    return size;
}

static const struct {
    const char *text;
    bool is_summarised; /* its cost does not grow with the rows */
} models[] = {
    {"data k, x; param a, b; for i in 1:Length(k) { k[i] ~ Bernoulli(Logistic(a + b*x[i])) }", false},
    {"data y; param m[2]; z[1] ~ Bernoulli(0.5); for t in 2:Length(y) { z[t] ~ Bernoulli(0.1 + 0.8*z[t-1]) "
     "}\ny ~ Normal(m[z + 1], 1)",
     false},
    {"data y, x; param a, b; s ~ HalfNormal(1); y ~ Normal(a + b*x, sd=s)", true},
    {"data y, x, g; param a[50], b[50]; s[1:50] ~ HalfNormal(1); y ~ Normal(a[g] + b[g]*x, sd=s[g])", true},
    {"data k, g; param a[50]; k ~ Bernoulli(logit=a[g])", true},
    {"data y; s ~ HalfNormal(1); r ~ HalfNormal(1); t = Exp(y); t ~ Gamma(s, r)", false},
};

START_TEST(code_does_not_grow_with_the_rows) {
    Size small = size_with(models[_i].text, 2003), large = size_with(models[_i].text, 20011);
    ck_assert_uint_le(large.lines, small.lines + 3); /* a size may happen to equal another constant */
    ck_assert_int_eq(large.cost < 1.1 * small.cost, models[_i].is_summarised);
}
END_TEST

/* Years against a response near 1e9 with an sd of 1, where the normal equations would keep no digit. */
START_TEST(the_triangle_keeps_its_digits) {
    enum { ROWS = 5000 };
    double *columns, grad[2];
    funnel_data *data = table(ROWS, 1e9, &columns);
    Probe probe = probe_new("data y, x; param a, b; y ~ Normal(a + b*x, 1)", data, FUNNEL_ENGINE_JIT,
                            FUNNEL_MODEL_SCALE);
    long double exact = 0, slope = 0;
    for (size_t i = 0; i < ROWS; i++) {
        long double residual = (long double)columns[ROWS + i] - 1e9L - columns[i];
        exact -= residual * residual / 2 + logl(2 * M_PIl) / 2;
        slope += residual;
    }
    ck_assert_double_eq_tol(funnel_log_density_gradient(probe.evaluator, (double[]){1e9, 1}, grad), exact,
                            1e-3);
    ck_assert_double_eq_tol(grad[0], slope, 1e-2);
    probe_free(probe);
    funnel_data_free(data);
    free(columns);
}
END_TEST

static const char *const rewritten[] = {
    /* Only the guard of an unswitched loop reads the array. */
    "data y; r[1:10] ~ Exponential(1); param a; loglik If(r[7] > 0.1, -Exp(a*y), -Exp(-a*y))",
    /* Weights that are summed as rows merge, and a gather from registers. */
    "data x, k, g; param a[50]; loglik x*Exp(a[g]) + k*x*Sin(a[g]) - Softplus(a[g])",
    /* Linear recurrences: with one slope, with one a step, and with products of slopes that overflow. */
    "data y; param a, b; h[1] = a; for t in 2:Length(y) { h[t] = b*h[t-1] + a*y[t] }\ny ~ Normal(h, 1)",
    "data y; param a, b; h[1] = 1; for t in 2:Length(y) { h[t] = Tanh(b*y[t])*h[t-1] + a }\ny ~ Normal(h, 1)",
    "data y; param a; h[1] = 0; for t in 2:Length(y) { h[t] = If(t < 99, 1e60, a)*h[t-1] + (t > 99)*y[t] "
    "}\ny ~ Normal(h, 1)",
    /* A product of logs whose multiplier is unknown: huge with small factors, and small with huge ones. */
    "data y; param a, b; y ~ StudentT(1e12*Exp(a), b, 1)",
    "data y; param a, b; y ~ StudentT(Exp(a), b, 1e-50)",
    /* A choice that nearly always goes one way: when it does, and when it does not. */
    "data x; param a, b; p = Logistic(x); p ~ Beta(Exp(a + x), Exp(b))",
    "data x; param a, b; p = Logistic(x / 1000); p ~ Beta(Exp(11 + a + x / 5), Exp(12 + b))",
    /* Statements that are rolled into a loop, one of them with an element out of step. */
    "v ~ Normal(0, 1); param u[9]; loglik -(u[1] - v)^4 - (u[2] - 3)^2\nu[1] ~ Normal(v, 2); u[2] ~ "
    "Normal(v, 3); u[4] ~ Normal(v, 5)\n"
    "u[3] ~ Normal(v, 7); u[9] ~ Normal(v, 9); u[6] ~ Normal(v, 11); u[7] ~ Normal(v, 13); u[8] ~ Normal(v, "
    "15)",
    "data y; param m[12, 9], b[9]; y[1:12] ~ Normal(m @ b, 1)",
    /* Elements a few places apart, and a nest that is flattened. */
    "data y; param m[21, 3]; for j in 1:21 { y[j] ~ Cauchy(m[j, 1] * m[j, 3], Exp(m[j, 2])) }",
    "data x, y; param a; for i in 1:13 { for j in 1:13 { c[i, j] = Exp(-Exp(a) * (x[i] - x[j])^2) + (i == j) "
    "} }\n"
    "y[1:13] ~ MultiNormal(Fill(0, 13), c)",
    /* Panels: one that is read through the data, one with two arrays, and one whose subjects are not apart.
     */
    "data y, g; param a[19]; for i in 1:19 { h[i, 1] = a[i]; for t in 2:50 { h[i, t] = Sin(h[i, t-1]) + y[t] "
    "* a[i] } }\n"
    "for n in 1:999 { y[n] ~ Normal(h[1 + Mod(n, 19), g[n]], 1) }\nloglik -Sum(h^2)",
    "data y; param a; for i in 1:9 { p[i, 1] = y[i]; q[i, 1] = a; for t in 2:7 { p[i, t] = a * q[i, t-1]; "
    "q[i, t] = Cos(p[i, t] - p[i, t-1]) } }\n"
    "loglik -Sum(p * q)",
    "data y; param a; for i in 1:9 { h[i, 1] = y[i]; for t in 2:7 { h[i, t] = a * h[i, t-1] + Sin(h[Max(i - "
    "1, 1), t-1]) } }\nloglik -Sum(h^2)",
    /* A row at a time, and a window of three elements. */
    "data y; param a[11]; h[1] = a; for t in 2:40 { h[t] = Tanh(h[t-1]) * a + y[t] }\nloglik -Sum(h^2)",
    "data y; param a, b; h[1] = a; h[2] = b; h[3] = 0; for t in 4:999 { h[t] = Log1p(Exp(a * h[t-1])) / 2 + "
    "b * h[t-3] / 2 }\ny[1:999] ~ Normal(h, 1)",
};

START_TEST(a_rewrite_agrees_with_the_unoptimised_interpreter) {
    enum { ROWS = 1003, MOST = ROWS + 200 };
    const char *text = rewritten[_i / 3];
    funnel_data *data = table(ROWS, 0, NULL);
    funnel_model_options options[] = {{.engine = FUNNEL_ENGINE_INTERP, .unoptimised = true},
                                      {.vector_width = 2 << _i % 3}};
    double position[MOST], grad[2][MOST] = {0}, logp[2];
    for (int i = 0; i < MOST; i++) position[i] = 0.7 * sin(i + 1);
    for (int route = 0; route < 2; route++) {
        funnel_error error;
        funnel_model *model = funnel_model_new(text, strlen(text), data, &options[route], &error);
        ck_assert_msg(model, "%s", error.message);
        funnel_evaluator *evaluator = funnel_evaluator_new(model, FUNNEL_UNCONSTRAINED, &error);
        ck_assert_msg(evaluator, "%s", error.message);
        logp[route] = funnel_log_density_gradient(evaluator, position, grad[route]);
        funnel_evaluator_free(evaluator);
        funnel_model_free(model);
    }
    ck_assert_double_eq_tol(logp[1], logp[0], 1e-11 * (1 + fabs(logp[0])));
    for (int i = 0; i < MOST; i++)
        ck_assert_double_eq_tol(grad[1][i], grad[0][i], 1e-9 * (1 + fabs(grad[0][i])));
    funnel_data_free(data);
}
END_TEST

/* At t = 1 the arm that is not taken reads h[1] before it is written, and the same element is then read in
 * earnest. */
START_TEST(an_element_that_was_read_too_early_is_read_again) {
    static const char *const texts[] = {"param a; for t in 1:30 { h[t] = If(t == 1, a, (Log(b[Max(t-1, 1)]) "
                                        "+ h[Max(t-1, 1)]) / 2); b[t] = Exp(h[Max(t-1, 1)]) }\nloglik Sum(b)",
                                        "param a; for t in 1:30 { h[t] = If(t == 1, a, Log1p(Exp(h[Max(t-1, "
                                        "1)]) - 1)) }\nfor t in 1:30 { loglik Exp(h[Max(t-1, 1)]) }"};
    Probe probe = probe_new(texts[_i / 2], NULL, _i % 2 ? FUNNEL_ENGINE_JIT : FUNNEL_ENGINE_INTERP,
                            FUNNEL_UNCONSTRAINED);
    for (int k = 1; k <= 3; k++) {
        double a = 0.3 * k, slope;
        ck_assert_double_eq_tol(funnel_log_density_gradient(probe.evaluator, &a, &slope), 30 * exp(a), 1e-10);
        ck_assert_double_eq_tol(slope, 30 * exp(a), 1e-10);
    }
    probe_free(probe);
}
END_TEST

static const char *const shared_by_threads[] = {
    "data k, x, g; param a[50], b; k ~ Bernoulli(logit=a[g] + b*x)",
    "data y, x; param a, b; param s in (1, 9); y ~ StudentT(s, a + b*x, Exp(b*x)); y[2:Length(y)] ~ "
    "Gumbel(a*x[2:Length(y)], s)",
    /* Neighbouring passes add to one element; a loop under a guard; a nest. */
    "data y; param h[Length(y)]; for t in 2:Length(y) { loglik -LGamma(2 + h[t] * h[t-1]) }",
    "data y, x; param a; param s in (1, 9); t = Exp(y); t ~ Gamma(s, Exp(a*x))",
    "data y; param a[400], b[300]; for i in 1:400 { for j in 1:300 { y[250*i + j] ~ SkewNormal(a[i] * b[j], "
    "1, a[i]) } }",
};

START_TEST(threads_change_no_bit_of_a_long_loop) {
    enum { ROWS = 120011, ROUTES = 4 };
    funnel_data *data = table(ROWS, 0, NULL);
    double *position = calloc((size_t)(ROUTES + 1) * ROWS, sizeof *position), *grad = position + ROWS,
           logp[ROUTES];
    for (int i = 0; i < ROWS; i++) position[i] = 0.7 * sin(i + 1);
    for (size_t threads = 0; threads < ROUTES; threads++) {
        Probe probe = probe_new(shared_by_threads[_i], data,
                                threads ? FUNNEL_ENGINE_JIT : FUNNEL_ENGINE_INTERP, FUNNEL_UNCONSTRAINED);
        char *code = threads == 1 ? funnel_model_dump(probe.model, FUNNEL_DUMP_LLVM, NULL) : NULL;
        ck_assert(!code || strstr(code, "@part"));
        free(code);
        const Density *density =
            funnel_model_density(probe.model, FUNNEL_UNCONSTRAINED, FUNNEL_NEEDS_GRADIENT, NULL);
        void *workspace = density->workspace_new(density);
        if (threads) density->use_threads(workspace, threads);
        for (int repeat = 0; repeat < (threads ? 5 : 1); repeat++)
            logp[threads] = density->logp_grad(workspace, position, grad + threads * ROWS);
        density->workspace_free(workspace);
        probe_free(probe);
    }
    ck_assert_double_eq_tol(logp[1], logp[0], 1e-11 * fabs(logp[0]));
    double worst = 0;
    for (int i = 0; i < ROWS; i++) worst += fabs(grad[ROWS + i] - grad[i]) / (1 + fabs(grad[i]));
    ck_assert_double_lt(worst, 1e-9);
    for (size_t threads = 2; threads < ROUTES; threads++) {
        ck_assert_double_eq(logp[threads], logp[1]);
        ck_assert_mem_eq(grad + threads * ROWS, grad + ROWS, ROWS * sizeof *grad);
    }
    free(position);
    funnel_data_free(data);
}
END_TEST

START_TEST(the_terms_of_a_coordinate_change_as_the_whole_does) {
    funnel_data *data = table(500, 0, NULL);
    const char *text = "data y, x, k, g; s ~ HalfNormal(1); a[1:50] ~ Normal(0, sd=s); c[1:50] ~ Gamma(2, "
                       "s); h[1] ~ Normal(0, 1)\n"
                       "for t in 2:500 { h[t] ~ Normal(h[t-1], 1); if k[t] { y[t] ~ StudentT(4, a[g[t]]*x[t] "
                       "+ h[t], c[g[t]]) } }";
    Probe probe = probe_new(text, data, _i, FUNNEL_UNCONSTRAINED);
    const Density *density =
        funnel_model_density(probe.model, FUNNEL_UNCONSTRAINED, FUNNEL_NEEDS_COORDINATES, NULL);
    void *workspace = density->workspace_new(density);
    double position[601];
    ck_assert_uint_eq(density->dim, 601);
    for (size_t i = 0; i < density->dim; i++) position[i] = sin((double)i);
    for (size_t i = 0; i < density->dim; i++) {
        double whole = density->logp(workspace, position),
               part = density->logp_touching(workspace, position, i);
        ck_assert(i == 0 || fabs(part) < fabs(whole) / 10);
        position[i] += 0.1;
        ck_assert_double_eq_tol(density->logp_touching(workspace, position, i) - part,
                                density->logp(workspace, position) - whole, 1e-9);
    }
    density->workspace_free(workspace);
    probe_free(probe);
    funnel_data_free(data);
}
END_TEST

SUITE(passes) {
    tcase_add_loop_test(tests, code_does_not_grow_with_the_rows, 0, sizeof models / sizeof *models);
    tcase_add_test(tests, the_triangle_keeps_its_digits);
    tcase_add_loop_test(tests, an_element_that_was_read_too_early_is_read_again, 0, 4);
    tcase_add_loop_test(tests, threads_change_no_bit_of_a_long_loop, 0,
                        sizeof shared_by_threads / sizeof *shared_by_threads);
    tcase_add_loop_test(tests, a_rewrite_agrees_with_the_unoptimised_interpreter, 0,
                        3 * (sizeof rewritten / sizeof *rewritten));
    tcase_add_loop_test(tests, the_terms_of_a_coordinate_change_as_the_whole_does, FUNNEL_ENGINE_JIT,
                        FUNNEL_ENGINE_INTERP + 1);
}
