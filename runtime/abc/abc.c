/* Small generations lower the tolerance, each to the median distance of the last. One more, as large as the
 * draws, gives the result. */
#include "runtime/abc/population.h"
#include "runtime/evidence/averages.h"
#include "runtime/evidence/job_fit.h"
#include "runtime/special/special.h"

#include <math.h>
#include <string.h>

enum { PARTICLES = 1000, FEWEST_GENERATIONS = 5, MOST_GENERATIONS = 200, MOST_NUMBERS = 1 << 27 };

/* Shares of a variance. The second makes a standard deviation 5% too large. */
static const double WANTED_BLUR = 0.02, MOST_BLUR = 0.1;
static const double FEWEST_EFFECTIVE = 200;

/* The default budget, and rough costs that turn it into simulations without a clock. */
static const double BUDGET_NANOSECONDS = 2e10, SIMULATION_NANOSECONDS = 300, VALUE_NANOSECONDS = 30;

typedef struct {
    const AbcModel *model;
    funnel_abc_options options;
    funnel_abc *result;
    double budget;
} Study;

static Population generate(Job *job, Study *study, const Population *last, const double *scales,
                           double tolerance, size_t wanted) {
    bool uses_parents = last && study->options.method == FUNNEL_ABC_PMC && study->model->proposed_count;
    Population population = population_new(job, study->model, uses_parents ? last : NULL, scales, tolerance,
                                           wanted, study->budget - (double)study->result->simulations);
    study->result->simulations += population.proposals;
    study->result->generations++;
    return population;
}

/* The median distance, or where distances are tied, the next below the largest. 0 if all match exactly. */
static double next_tolerance(Job *job, const AbcModel *model, const Population *population,
                             const double *scales) {
    double *distances = job_numbers(job, population->count);
    for (size_t i = 0; i < population->count; i++)
        distances[i] = abc_distance(model, scales, population->rows + i * population->width);
    double median = quantile_in_place(population->count, distances, 0.5),
           largest = distances[population->count - 1];
    for (size_t i = population->count / 2; median == largest && i-- > 0;) median = distances[i];
    return median == largest ? largest / 2 : median;
}

static bool matches_exactly(const AbcModel *model, const Population *population, size_t summary) {
    for (size_t i = 0; i < population->count; i++)
        if (population->rows[i * population->width + model->saved.count + summary] != 0) return false;
    return true;
}

static bool is_sharp(Job *job, const Study *study, const Population *population) {
    size_t worst;
    return population->tolerance == 0 ||
           (study->result->generations >= FEWEST_GENERATIONS &&
            population_blur(job, study->model, population, &worst) < WANTED_BLUR);
}

/* Leaves enough of the budget for the last generation, at the rate of acceptance that this one is to have. */
static bool can_afford(const Study *study, const Population *last) {
    double cost = 2 * (double)last->proposals * (1 + (double)study->options.draws / PARTICLES);
    return (double)study->result->simulations + cost <= study->budget &&
           study->result->generations < MOST_GENERATIONS;
}

static Population descend(Job *job, Study *study) {
    const funnel_abc_options *options = &study->options;
    double *ones = job_numbers(job, study->model->summaries.count);
    for (size_t j = 0; j < study->model->summaries.count; j++) ones[j] = 1;
    if (options->has_tolerance && options->method == FUNNEL_ABC_REJECTION)
        return generate(job, study, NULL, ones, options->tolerance, options->draws);
    Population last = generate(job, study, NULL, ones, INFINITY, PARTICLES);
    while (last.count == PARTICLES && can_afford(study, &last)) {
        const double *scales = options->has_tolerance ? ones : last.spreads;
        double tolerance = next_tolerance(job, study->model, &last, scales);
        if (options->has_tolerance ? tolerance <= options->tolerance : is_sharp(job, study, &last)) break;
        Population next = generate(job, study, &last, scales, tolerance, PARTICLES);
        if (next.count < PARTICLES) break;
        last = next;
    }
    if (last.count < PARTICLES) return last;
    Population final = generate(job, study, &last, last.scales,
                                options->has_tolerance ? options->tolerance : last.tolerance, options->draws);
    return final.count == options->draws || final.count >= last.count || options->has_tolerance ? final
                                                                                                : last;
}

static void estimate_evidence(Job *job, const Study *study, const Population *population, double effective) {
    const AbcModel *model = study->model;
    funnel_abc *result = study->result;
    funnel_abc_summary *summaries = ARENA_NEW(&job->arena, funnel_abc_summary, model->summaries.count);
    double log_volume = 0, axes = 0;
    for (size_t j = 0; j < model->summaries.count; j++) {
        bool exact = matches_exactly(model, population, j);
        const char *name = model->simulator->value_labels[model->summaries.items[j]];
        summaries[j] = (funnel_abc_summary){arena_format(&job->arena, "%s", name), model->observed[j],
                                            exact ? 0 : population->tolerance * population->scales[j]};
        axes += !exact;
        log_volume += exact ? 0 : log(summaries[j].reach);
    }
    log_volume += axes / 2 * log(M_PI) - special_lgamma(axes / 2 + 1);
    result->summaries = summaries;
    result->summary_count = model->summaries.count;
    result->log_acceptance =
        log_sum_exp(population->count, population->log_weights) - log((double)population->proposals);
    result->log_evidence = result->log_acceptance - log_volume;
    result->se = sqrt(fmax(0, 1 / effective - 1 / (double)population->proposals));
}

static const char *judge(Job *job, const Study *study, const Population *population, double effective) {
    const AbcModel *model = study->model;
    size_t worst;
    double blur = study->result->blur = population_blur(job, model, population, &worst);
    const char *remedy = study->options.has_tolerance              ? "Lower the tolerance"
                         : study->options.method == FUNNEL_ABC_PMC ? "Allow more simulations"
                                                                   : "Use pmc, allow more simulations";
    if (study->options.has_tolerance && population->tolerance > study->options.tolerance)
        return "The simulations ran out before the tolerance was reached. Allow more.";
    if (effective < FEWEST_EFFECTIVE)
        return arena_format(
            &job->arena,
            "The accepted simulations are worth only %.0f draws, and %.0f are needed. Allow more "
            "simulations and draws, or use fewer summaries.",
            floor(effective), FEWEST_EFFECTIVE);
    if (blur > MOST_BLUR)
        return arena_format(
            &job->arena,
            "The tolerance blurs the posterior: it accounts for %.0f%% of the variance of %s. %s, "
            "or use fewer summaries. If that does not help, the model cannot produce the observed "
            "summaries.",
            100 * fmin(blur, 1), model->simulator->value_labels[model->saved.items[worst]], remedy);
    if (!study->options.has_tolerance && population->tolerance > 0 &&
        study->result->generations <= FEWEST_GENERATIONS)
        return "The simulations ran out before the tolerance was low enough to be judged. Allow more.";
    return NULL;
}

static void fill_fit(Job *job, const Study *study, const Population *population, double effective,
                     const char *problem) {
    const AbcModel *model = study->model;
    size_t count = population->count, width = model->saved.count;
    const char **names = ARENA_NEW(&job->arena, const char *, 2 * width);
    for (size_t j = 0; j < width; j++) {
        names[j] = model->simulator->value_names[model->saved.items[j]];
        names[width + j] = model->simulator->value_labels[model->saved.items[j]];
    }
    Density saved = {.value_count = width, .value_names = names, .value_labels = names + width};
    double *rows = job_rows(job, &saved, count);
    const size_t *chosen = job_resample(job, count, population->log_weights, count);
    for (size_t i = 0; i < count; i++)
        memcpy(rows + i * width, population->rows + chosen[i] * population->width, width * sizeof *rows);
    bool is_even = effective > (double)count - 0.5;
    study->result->fit = job_fit(job, &saved, count, rows, is_even ? INFINITY : effective, problem);
}

static void run_study(Job *job, void *context, void *product) {
    Study *study = context;
    study->result = product;
    size_t width = study->model->saved.count + study->model->summaries.count;
    if (study->options.draws + 10 * PARTICLES > MOST_NUMBERS / width || study->options.draws > MOST_NUMBERS)
        job_fail(job, FUNNEL_BAD_USAGE,
                 "%zu saved values are too many for %zu draws; name the simulator's own variables as latent",
                 study->model->saved.count, study->options.draws);
    study->budget =
        study->options.simulations
            ? (double)study->options.simulations
            : BUDGET_NANOSECONDS / (SIMULATION_NANOSECONDS + VALUE_NANOSECONDS * (double)job->size);
    Population population = descend(job, study);
    if (!population.count)
        job_fail(job, FUNNEL_BAD_INPUT, "none of %.0f simulations gave summaries %s",
                 (double)population.proposals,
                 isinf(population.tolerance) ? "that are finite" : "within the tolerance");
    double effective = effective_count(population.count, population.log_weights);
    estimate_evidence(job, study, &population, effective);
    fill_fit(job, study, &population, effective, judge(job, study, &population, effective));
}

funnel_abc *abc_run(const AbcModel *model, const funnel_abc_options *options, funnel_error *error) {
    Study study = {.model = model, .options = *options};
    if (!study.options.draws) study.options.draws = FUNNEL_DEFAULT_CHAINS * FUNNEL_DEFAULT_DRAWS;
    Job job = {
        .density = model->simulator, .seed = options->seed, .threads = options->threads, .error = error};
    return job_produce(&job, sizeof(funnel_abc), run_study, &study);
}

void funnel_abc_free(funnel_abc *abc) {
    job_free_result(abc);
}
