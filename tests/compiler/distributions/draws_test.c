/* Each generator against its own density and tails, and each density's total. The tests loop over the
 * registry's examples, then over arguments that take the generators' other branches. */
#include "compiler/distributions/distribution.h"
#include "runtime/density.h"
#include "runtime/random/rng.h"
#include "runtime/support/arena.h"
#include "runtime/support/text.h"
#include "tests/compiler/distributions/probe.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>

enum { DRAWS = 4000, MAX_SIZE = 16 };
#define Z_LIMIT 4.5
#define KOLMOGOROV_LIMIT 2.2 /* passed by all but 1 in 8,000 true samples */

static const char *const others[][2] = {
    {"Normal", "1, prec=9"},
    {"Gamma", "0.05, 2"},
    {"Gamma", "1e6, 2"},
    {"ExpGamma", "0.01, 1"},
    {"Beta", "0.2, 0.9"},
    {"Beta", "2e5, 1e6"},
    {"StudentT", "0.7, 0, 1"},
    {"VonMises", "0, 0"},
    {"VonMises", "3, 1e8"},
    {"Binomial", "60, 0.9"},
    {"Binomial", "1e9, 2e-8"},
    {"Binomial", "1e6, 0.4"},
    {"Poisson", "17"},
    {"Poisson", "2e5"},
    {"NegBinomial", "30, 0.4"},
    {"Categorical", "Vector(0.5, 0, 0.5, 0)"},
    {"Dirichlet", "Vector(0.6, 0.9)"},
    {"MultiNormal", "Vector(1, 2), prec=Identity(2) + 3"},
    {"LKJCholesky", "3, 0.8"},
    {"Wishart", "1.9, Identity(2) + 1"},
};

typedef struct {
    const Distribution *law;
    const char *arguments, *call;
    Arena arena;
    Rng rng;
    size_t dim;
    double positions[DRAWS][MAX_SIZE], values[DRAWS][MAX_SIZE];
} Sample;

static Probe probe_of(const char *text, funnel_scale scale) {
    return probe_new(text, NULL, FUNNEL_ENGINE_INTERP, scale);
}

static const Density *density_of(Probe probe, unsigned needs) {
    funnel_error error;
    const Density *density = funnel_model_density(probe.model, FUNNEL_UNCONSTRAINED, needs, &error);
    if (!density) ck_abort_msg("%s", error.message);
    return density;
}

static void draw_from_prior(Sample *sample, Probe prior) {
    const Density *density = density_of(prior, FUNNEL_NEEDS_GRADIENT | FUNNEL_NEEDS_PARTS);
    void *workspace = density->workspace_new(density);
    sample->dim = density->dim;
    for (size_t i = 0; i < DRAWS; i++) {
        density->parts.draw_prior(workspace, &sample->rng, sample->positions[i]);
        density->values(workspace, sample->positions[i], &sample->rng, sample->values[i]);
    }
    density->workspace_free(workspace);
}

/* A whole-number parameter would be summed out, so a model works out the inputs and the generator is called
 * here. */
static void draw_whole_numbers(Sample *sample, size_t size) {
    const Distribution *law = sample->law;
    Text text = {0};
    for (int k = 0; k < DISTRIBUTION_MAX_ARGUMENTS && law->arguments[k].spellings[0].name; k++)
        text_add(&text, "%s%s", k ? ", " : "fn Inputs(", law->arguments[k].spellings[0].name);
    text_add(&text, ") = Concat(x");
    for (int k = 0; k < DISTRIBUTION_MAX_ARGUMENTS && law->draw_inputs[k]; k++)
        text_add(&text, ", %s", law->draw_inputs[k]);
    Probe probe = probe_of(arena_format(&sample->arena, "param x\n%s)\nreport inputs = Inputs(%s)",
                                        text.chars, sample->arguments),
                           FUNNEL_UNCONSTRAINED);
    const Density *density = density_of(probe, FUNNEL_NEEDS_GRADIENT);
    void *workspace = density->workspace_new(density);
    double values[MAX_SIZE];
    density->values(workspace, &(double){0}, &sample->rng, values);
    for (size_t i = 0; i < DRAWS; i++)
        law->draw(&sample->rng, values + probe_offset(probe, "inputs") + 1, size, sample->values[i]);
    density->workspace_free(workspace);
    probe_free(probe);
    text_clear(&text);
}

static void expect_near(const Sample *sample, const char *what, double got, double expected,
                        double tolerance) {
    if (!(fabs(got - expected) <= tolerance))
        ck_abort_msg("%s: %s is %.12g, not %.12g", sample->call, what, got, expected);
}

static void expect_mean(const Sample *sample, const char *what, const double terms[DRAWS], double expected) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < DRAWS; i++) {
        sum += terms[i] - expected;
        squares += pow(terms[i] - expected, 2);
    }
    expect_near(sample, what, expected + sum / DRAWS, expected, Z_LIMIT * sqrt(squares) / DRAWS);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double exp_at(Probe probe, double x) {
    return exp(funnel_log_density_gradient(probe.evaluator, &x, &(double){0}));
}

/* The distribution function makes the draws uniform, and its slope or its steps are the density. */
static void check_against_tails(Sample *sample) {
    Probe pdf = probe_of(arena_format(&sample->arena, "param x; loglik LogPdf(x, %s)", sample->call),
                         FUNNEL_MODEL_SCALE);
    Probe cdf = probe_of(arena_format(&sample->arena, "param x; loglik LogCdf(x, %s)", sample->call),
                         FUNNEL_MODEL_SCALE);
    Probe ccdf = probe_of(arena_format(&sample->arena, "param x; loglik LogCcdf(x, %s)", sample->call),
                          FUNNEL_MODEL_SCALE);
    bool whole = sample->law->support == SUPPORT_WHOLE;
    double uniforms[DRAWS], least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < DRAWS; i++) {
        double x = sample->values[i][0], slope,
               below = exp(funnel_log_density_gradient(cdf.evaluator, &x, &slope)), density = exp_at(pdf, x);
        uniforms[i] = below - (whole ? density * rng_uniform(&sample->rng) : 0);
        least = fmin(least, x);
        most = fmax(most, x);
        if (i % 40) continue;
        expect_near(sample, "the sum of the tails", below + exp_at(ccdf, x), 1, 1e-12);
        expect_near(sample, "the rise of the tail", whole ? below - exp_at(cdf, x - 1) : below * slope,
                    density, 1e-7 * density);
    }
    qsort(uniforms, DRAWS, sizeof *uniforms, ascending);
    for (size_t i = 0; i < DRAWS; i++)
        expect_near(sample, "a rank", uniforms[i], ((double)i + 0.5) / DRAWS, KOLMOGOROV_LIMIT / sqrt(DRAWS));
    if (whole) {
        double total = exp_at(cdf, least - 1) + exp_at(ccdf, most);
        for (long x = lround(least); x <= lround(most); x++) total += exp_at(pdf, (double)x);
        expect_near(sample, "the total", total, 1, 1e-9);
    }
    probe_free(pdf);
    probe_free(cdf);
    probe_free(ccdf);
}

/* The median and the interquartile range of one coordinate. */
static void locate(const Sample *sample, size_t coordinate, double *centre, double *width) {
    double sorted[DRAWS];
    for (size_t i = 0; i < DRAWS; i++) sorted[i] = sample->positions[i][coordinate];
    qsort(sorted, DRAWS, sizeof *sorted, ascending);
    *centre = sorted[DRAWS / 2];
    *width = sorted[3 * DRAWS / 4] - sorted[DRAWS / 4];
}

/* By the trapezoid rule in t, where the position is centre + width * sinh(t). */
static void check_integral(const Sample *sample, Probe prior) {
    const double step = 0.005;
    double centre, width, total = 0;
    locate(sample, 0, &centre, &width);
    for (int node = -4000; node <= 4000; node++)
        total +=
            fmax(0, exp_at(prior, centre + width * sinh(node * step))) * width * cosh(node * step) * step;
    expect_near(sample, "the total", total, 1, 2e-5);
}

/* Stein's identities hold only if the draws follow the density with its Jacobian. The mean of q / p, for a
 * density q on a box, is 1 only if p is normalised. */
static void check_joint(Sample *sample, Probe prior) {
    double(*grads)[MAX_SIZE] = arena_alloc(&sample->arena, DRAWS, sizeof *grads), terms[DRAWS], ratios[DRAWS];
    for (size_t i = 0; i < DRAWS; i++)
        ratios[i] = exp(-funnel_log_density_gradient(prior.evaluator, sample->positions[i], grads[i]));
    for (size_t j = 0; j < sample->dim; j++) {
        double centre, width;
        locate(sample, j, &centre, &width);
        for (size_t i = 0; i < DRAWS; i++) {
            terms[i] = grads[i][j];
            ratios[i] *= (fabs(sample->positions[i][j] - centre) < 0.6 * width) / (1.2 * width);
        }
        expect_mean(sample, "the mean gradient", terms, 0);
        for (size_t k = 0; k < sample->dim; k++) {
            for (size_t i = 0; i < DRAWS; i++) terms[i] = (sample->positions[i][j] - centre) * grads[i][k];
            expect_mean(sample, "the mean of position times gradient", terms, j == k ? -1 : 0);
        }
    }
    expect_mean(sample, "the reciprocal of the total", ratios, 1);
}

/* Every vector of three counts up to MAX_SIZE. */
static void check_counts(Sample *sample) {
    draw_whole_numbers(sample, 3);
    Probe pdf = probe_of(arena_format(&sample->arena, "param x[3]; loglik LogPdf(x, %s)", sample->call),
                         FUNNEL_MODEL_SCALE);
    double total = 0;
    for (int code = 0; code < MAX_SIZE * MAX_SIZE * MAX_SIZE; code++) {
        div_t low = div(code, MAX_SIZE), high = div(low.quot, MAX_SIZE);
        double x[] = {low.rem, high.rem, high.quot}, grad[3], seen = 0;
        double mass = exp(funnel_log_density_gradient(pdf.evaluator, x, grad));
        for (size_t i = 0; mass > 0 && i < DRAWS; i++)
            seen +=
                sample->values[i][0] == x[0] && sample->values[i][1] == x[1] && sample->values[i][2] == x[2];
        expect_near(sample, "a frequency", seen, mass * DRAWS, Z_LIMIT * sqrt(mass * DRAWS));
        total += mass;
    }
    expect_near(sample, "the total", total, 1, 1e-12);
    probe_free(pdf);
}

static void check_continuous(Sample *sample) {
    Probe prior = probe_of(arena_format(&sample->arena, "x ~ %s", sample->call), FUNNEL_UNCONSTRAINED);
    draw_from_prior(sample, prior);
    if (sample->law->rank) {
        check_joint(sample, prior);
    } else {
        check_against_tails(sample);
        check_integral(sample, prior);
    }
    probe_free(prior);
}

START_TEST(draws_follow_the_density_and_it_sums_to_one) {
    Sample *sample = calloc(1, sizeof *sample);
    int other = _i - (int)distribution_count();
    sample->law = other < 0 ? distribution_at(_i) : distribution_find(others[other][0]);
    sample->arguments = other < 0 ? sample->law->example : others[other][1];
    sample->call = arena_format(&sample->arena, "%s(%s)", sample->law->name, sample->arguments);
    rng_init(&sample->rng, 1, _i, RNG_CHECK);
    if (sample->law->support != SUPPORT_WHOLE) {
        check_continuous(sample);
    } else if (sample->law->rank) {
        check_counts(sample);
    } else {
        draw_whole_numbers(sample, 1);
        check_against_tails(sample);
    }
    arena_clear(&sample->arena);
    free(sample);
}
END_TEST

SUITE(distribution_draws) {
    tcase_add_loop_test(tests, draws_follow_the_density_and_it_sums_to_one, 0,
                        (int)(distribution_count() + sizeof others / sizeof *others));
}
