/* The parts of a density that samplers and estimators use, each against the whole. */
#include "runtime/linalg/linalg.h"
#include "tests/compiler/random_models/trial.h"

#include <math.h>

#define STEP 1e-6
enum { MAX_JACOBIAN = 40 };

static size_t position_size(const Density *density) {
    return density->dim + density->discrete_count;
}

static bool imputes(const funnel_model *model) {
    for (size_t i = 0; i < funnel_model_variable_count(model); i++)
        if (funnel_model_variable(model, i)->kind == FUNNEL_IMPUTED) return true;
    return false;
}

static void check_tempering(Trial *trial, Bench bench, Result expected) {
    const DensityParts *parts = &bench.density->parts;
    double likelihood, size = result_size(expected);
    Result got = {.grad = trial_numbers(trial, expected.size)};
    got.value = parts->tempered(bench.workspace, trial->position, 1, &likelihood, got.grad);
    trial_expect_same(trial, got, expected);
    double half = parts->tempered(bench.workspace, trial->position, 0.5, &likelihood, NULL);
    trial_expect_near(trial, "the density at half weight", half + likelihood / 2, expected.value, size);
    /* An imputed value under a summed-out label counts in the likelihood, but is no observation. */
    if (!parts->pointwise || imputes(trial->models[0])) return;
    double *terms = trial_numbers(trial, parts->observation_count), total = 0;
    parts->pointwise(bench.workspace, trial->position, terms);
    for (size_t i = 0; i < parts->observation_count; i++) total += terms[i];
    trial_expect_near(trial, "the sum of the pointwise terms", total, likelihood, size);
}

static void check_prior_draw(Trial *trial, Bench bench) {
    const DensityParts *parts = &bench.density->parts;
    double *position = trial_numbers(trial, position_size(bench.density)), likelihood;
    double drawn = parts->draw_prior(bench.workspace, &trial->rng, position);
    for (size_t i = 0; i < bench.density->dim; i++)
        if (!(fabs(position[i]) < 5)) return; /* far out, the way back from a value loses digits */
    double prior = parts->tempered(bench.workspace, position, 0, &likelihood, NULL);
    if (fabs(prior) < 1e4) trial_expect_near(trial, "the density of a prior draw", drawn, prior, 1e4);
}

static void check_touching(Trial *trial, Bench bench, Result expected) {
    const Density *density = bench.density;
    size_t coordinate = rng_below(&trial->rng, density->dim);
    double *direction = trial_numbers(trial, position_size(density));
    direction[coordinate] = 1;
    const double *other = trial_moved(trial, direction, 0.1);
    double change = density->logp_touching(bench.workspace, other, coordinate) -
                    density->logp_touching(bench.workspace, trial->position, coordinate);
    trial_expect_near(trial, "the change in one coordinate's terms", change,
                      density->logp_grad(bench.workspace, other, direction) - expected.value,
                      result_size(expected));
}

static double log_jacobian(Trial *trial, Bench bench) {
    size_t dim = bench.density->dim, size = position_size(bench.density);
    double *jacobian = trial_numbers(trial, dim * dim), *direction = trial_numbers(trial, size);
    double *ahead = trial_numbers(trial, size), *behind = trial_numbers(trial, size);
    for (size_t j = 0; j < dim; j++) {
        direction[j] = 1;
        bench.density->sites.to_plain(bench.workspace, trial_moved(trial, direction, STEP), ahead);
        bench.density->sites.to_plain(bench.workspace, trial_moved(trial, direction, -STEP), behind);
        direction[j] = 0;
        for (size_t i = 0; i < dim; i++) jacobian[j * dim + i] = (ahead[i] - behind[i]) / (2 * STEP);
    }
    return linalg_log_det(dim, jacobian, trial_numbers(trial, linalg_scratch_size(dim, 0)));
}

/* Any setting of the sites is a change of variables, and nothing more. */
static void check_sites(Trial *trial, Bench bench) {
    const Density *density = bench.density;
    double *precision = trial_numbers(trial, density->sites.count),
           *shift = trial_numbers(trial, density->sites.count);
    for (size_t i = 0; i < density->sites.count; i++) {
        precision[i] = rng_exponential(&trial->rng);
        shift[i] = rng_uniform(&trial->rng) - 0.5;
    }
    density->sites.set(bench.workspace, precision, shift);
    double *plain = trial_numbers(trial, position_size(density)),
           *back = trial_numbers(trial, position_size(density));
    density->sites.to_plain(bench.workspace, trial->position, plain);
    double expected = trial->reference.density->logp_grad(trial->reference.workspace, plain, back);
    if (!(fabs(expected) < 1e5)) return;
    density->sites.from_plain(bench.workspace, plain, back);
    for (size_t i = 0; i < density->dim; i++)
        trial_expect_near(trial, "a round trip", back[i], trial->position[i], 100);
    if (density->dim <= MAX_JACOBIAN)
        trial_expect_near(trial, "the density", density->logp_grad(bench.workspace, trial->position, back),
                          expected + log_jacobian(trial, bench), 1e5);
}

void check_entry_points(Trial *trial, const funnel_model *model, Result expected) {
    trial_begin(trial, "entry points", FUNNEL_UNCONSTRAINED);
    Bench bench = trial_bench(trial, model, FUNNEL_UNCONSTRAINED,
                              FUNNEL_NEEDS_GRADIENT | FUNNEL_NEEDS_VALUE | FUNNEL_NEEDS_COORDINATES |
                                  FUNNEL_NEEDS_PARTS | FUNNEL_NEEDS_POINTWISE);
    const Density *density = bench.density;
    trial_expect_near(trial, "logp", density->logp(bench.workspace, trial->position), expected.value,
                      result_size(expected));
    check_tempering(trial, bench, expected);
    if (density->parts.draw_prior && density->parts.prior_is_exact) check_prior_draw(trial, bench);
    if (density->logp_touching && density->dim) check_touching(trial, bench, expected);

    trial_begin(trial, "sites", FUNNEL_NON_CENTRED);
    bench = trial_bench(trial, model, FUNNEL_NON_CENTRED, FUNNEL_NEEDS_GRADIENT);
    if (bench.density->sites.count) check_sites(trial, bench);
}
