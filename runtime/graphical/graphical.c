/* Checks a graphical model, and turns it into the integrals of its prior and its posterior. */
#include "funnel/graphical.h"

#include "runtime/graphical/integral.h"
#include "runtime/linalg/linalg.h"
#include "runtime/special/special.h"

#include <math.h>

enum { MOST_SIZE = 300 };

static const double DEFAULT_SE = 0.05;

static const Shrinkage *const shrinkages[] = {
    [FUNNEL_GRAPHICAL_LASSO] = &laplace_shrinkage,
    [FUNNEL_GRAPHICAL_HORSESHOE] = &horseshoe_shrinkage,
};

typedef struct {
    const funnel_graphical_model *model;
    funnel_graphical_options options;
    Integral prior, posterior;
    funnel_evidence *result;
} Study;

static const bool *read_edges(Job *job, const funnel_graphical_model *model) {
    size_t p = model->size;
    const double *graph = model->prior == FUNNEL_G_WISHART ? model->graph : NULL;
    if (model->prior == FUNNEL_G_WISHART && !graph)
        job_fail(job, FUNNEL_BAD_INPUT, "a G-Wishart prior needs a graph");
    bool *edges = ARENA_NEW(&job->arena, bool, p *p);
    for (size_t i = 0; i < p; i++)
        for (size_t j = 0; j < i; j++) {
            double edge = graph ? graph[i * p + j] : 1;
            if (graph && ((edge != 0 && edge != 1) || edge != graph[j * p + i]))
                job_fail(job, FUNNEL_BAD_INPUT,
                         "graph[%zu,%zu] and graph[%zu,%zu] must be both 0 or both 1, not %g and %g", j + 1,
                         i + 1, i + 1, j + 1, graph[j * p + i], edge);
            edges[i * p + j] = edges[j * p + i] = edge == 1;
        }
    return edges;
}

static Integral read_prior(Job *job, const funnel_graphical_model *model) {
    size_t p = model->size;
    double *rate = job_numbers(job, p * p);
    Integral prior = {p, 0, rate, read_edges(job, model), shrinkages[model->prior], model->lambda};
    for (size_t i = 0; i < p; i++) rate[i * p + i] = prior.shrinkage ? model->lambda : 1;
    if (prior.shrinkage) {
        if (!(model->lambda > 0 && isfinite(model->lambda)))
            job_fail(job, FUNNEL_BAD_INPUT, "lambda must be positive, not %g", model->lambda);
        return prior;
    }
    double least = model->prior == FUNNEL_WISHART ? (double)p - 1 : 0;
    if (!(model->df > least && isfinite(model->df)))
        job_fail(job, FUNNEL_BAD_INPUT, "df must be above %g, not %g", least, model->df);
    prior.power = (model->df - least) / 2 - 1;
    if (model->scale &&
        !isfinite(invert_definite(p, model->scale, rate, job_numbers(job, inversion_scratch_size(p)))))
        job_fail(job, FUNNEL_BAD_INPUT, "scale must be symmetric and positive definite");
    return prior;
}

static Integral add_data(Job *job, const funnel_graphical_model *model, Integral integral) {
    size_t p = model->size;
    for (size_t i = 0; i < model->rows * p; i++)
        if (!isfinite(model->observations[i]))
            job_fail(job, FUNNEL_BAD_INPUT, "observations[%zu,%zu] is %g", i / p + 1, i % p + 1,
                     model->observations[i]);
    double *rate = arena_copy(&job->arena, integral.rate, p * p, sizeof *rate);
    linalg_add_transposed_product(p, model->rows, p, model->observations, model->observations, rate);
    if (!isfinite(
            invert_definite(p, rate, job_numbers(job, p * p), job_numbers(job, inversion_scratch_size(p)))))
        job_fail(job, FUNNEL_BAD_INPUT, "the observations are too large for the prior's scale; rescale them");
    integral.rate = rate;
    integral.power += (double)model->rows / 2;
    return integral;
}

static funnel_estimate estimate_by(Job *job, Study *study, const char *name, Integrator *integrate) {
    const funnel_graphical_model *model = study->model;
    funnel_evidence *result = study->result;
    double each = study->options.wanted_se / (model->prior == FUNNEL_WISHART ? 1 : M_SQRT2);
    Estimate prior =
        (model->prior == FUNNEL_WISHART ? integral_of_wishart : integrate)(job, &study->prior, each);
    Estimate ratio = estimate_ratio(integrate(job, &study->posterior, each), prior);
    if (study->prior.shrinkage) {
        result->log_prior_mass = prior.value + (double)model->size * log(model->lambda / 2);
        result->prior_mass_se = prior.se;
    }
    double value = ratio.value - (double)(model->rows * model->size) * LOG_TWO_PI / 2;
    return result->estimates[result->estimate_count++] =
               (funnel_estimate){name, value, ratio.se, ratio.problem};
}

/* The most precise estimate that is trusted, if the others that are agree with it. */
static funnel_estimate conclude(Job *job, const funnel_evidence *evidence) {
    const funnel_estimate *first = evidence->estimates, *last = first + evidence->estimate_count - 1;
    funnel_estimate best = first->problem || (!last->problem && last->se < first->se) ? *last : *first;
    double rounding = 1e-9 * (1 + fabs(best.log_evidence));
    if (!first->problem && !last->problem &&
        !estimates_agree((Estimate){first->log_evidence, first->se + rounding, NULL},
                         (Estimate){last->log_evidence, last->se, NULL}))
        best.problem =
            arena_format(&job->arena, "The estimates by %s and %s disagree.", first->method, last->method);
    return best;
}

static void run_study(Job *job, void *context, void *product) {
    Study *study = context;
    const funnel_graphical_model *model = study->model;
    funnel_graphical_method method = study->options.method;
    if ((unsigned)model->prior > FUNNEL_GRAPHICAL_HORSESHOE || (unsigned)method > FUNNEL_GRAPHICAL_ALL ||
        !(study->options.wanted_se > 0))
        job_fail(job, FUNNEL_BAD_USAGE,
                 "there is no such prior or method, or the wanted error is not positive");
    bool shrinks = shrinkages[model->prior],
         starts_directly = !shrinks && method != FUNNEL_GRAPHICAL_TELESCOPING;
    if (shrinks && method == FUNNEL_GRAPHICAL_ATAY_KAYIS)
        job_fail(job, FUNNEL_BAD_USAGE, "atay-kayis is for the Wishart and G-Wishart priors only");
    size_t most = starts_directly && method != FUNNEL_GRAPHICAL_ALL ? MOST_SIZE : TELESCOPING_MOST_SIZE;
    if (!model->size || model->size > most)
        job_fail(job, FUNNEL_BAD_INPUT, "this method takes from 1 to %zu variables, not %zu", most,
                 model->size);
    study->result = product;
    study->result->has_likelihood = true;
    study->prior = read_prior(job, model);
    study->posterior = add_data(job, model, study->prior);

    bool is_done = false;
    if (starts_directly) {
        funnel_estimate direct = model->prior == FUNNEL_WISHART
                                     ? estimate_by(job, study, "exact", integral_of_wishart)
                                     : estimate_by(job, study, "atay-kayis", integral_by_atay_kayis);
        is_done =
            method == FUNNEL_GRAPHICAL_ATAY_KAYIS || model->size > TELESCOPING_MOST_SIZE ||
            (method == FUNNEL_GRAPHICAL_DEFAULT && !direct.problem && direct.se <= study->options.wanted_se);
    }
    if (!is_done) estimate_by(job, study, "telescoping", integral_by_telescoping);
    study->result->result = conclude(job, study->result);
}

static void *no_workspace(const Density *density) {
    return (void *)density;
}

static void free_nothing(void *workspace) {
    (void)workspace;
}

funnel_evidence *funnel_graphical_evidence(const funnel_graphical_model *model,
                                           const funnel_graphical_options *options, funnel_error *error) {
    static const Density none = {.workspace_new = no_workspace, .workspace_free = free_nothing};
    Study study = {model, .options = options ? *options : (funnel_graphical_options){0}};
    if (study.options.wanted_se == 0) study.options.wanted_se = DEFAULT_SE;
    Job job = {
        .density = &none, .seed = study.options.seed, .threads = study.options.threads, .error = error};
    return job_produce(&job, sizeof(funnel_evidence), run_study, &study);
}
