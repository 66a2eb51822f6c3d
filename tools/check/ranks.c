#include "tools/check/ranks.h"

#include "tools/common/columns.h"
#include "tools/common/memory.h"
#include "tools/predict/fake.h"

#include <math.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { RANKED_DRAWS = RANK_STEPS - 1, NOT_RANKED = -1 };

/* The lock guards `next` and the ranks, with their simulator. */
typedef struct {
    Ranks *ranks;
    ModelText fitted; /* its data is the original */
    funnel_sample_options options;
    size_t repeats, next;
    NameIndex simulated; /* the labels of the simulator's values */
    pthread_mutex_t lock;
} Study;

typedef struct {
    size_t index;
    double *truth;
    int *ranks; /* by quantity */
    unsigned short stream[3];
    funnel_data *data;
    funnel_model *model;
    funnel_fit *fit;
    funnel_error error;
} Repeat;

/* Spread evenly over all chains. */
static const double *ranked_row(const funnel_fit *fit, size_t index) {
    size_t draw = (2 * index + 1) * fit->chains * fit->draws / (2 * (size_t)RANKED_DRAWS);
    return fit->rows[draw / fit->draws] + draw % fit->draws * fit->column_count;
}

/* Ties are broken at random. */
static int rank_among(Repeat *repeat, double truth, const double *draws) {
    int below = 0, tied = 0;
    for (size_t i = 0; i < RANKED_DRAWS; i++) {
        bool is_tied = !(fabs(draws[i] - truth) > 1e-13 * fmin(fabs(truth), fabs(draws[i])));
        tied += is_tied;
        below += !is_tied && draws[i] < truth;
    }
    return below + (int)(erand48(repeat->stream) * (tied + 1));
}

static funnel_status rank_density(const Study *study, Repeat *repeat) {
    funnel_evaluator *evaluator = funnel_evaluator_new(repeat->model, FUNNEL_MODEL_SCALE, &repeat->error);
    if (!evaluator) return repeat->error.status;
    size_t count = funnel_model_parameter_count(repeat->model);
    double *point = NEW_ARRAY(double, 2 * count), *grad = point + count, draws[RANKED_DRAWS];
    for (size_t i = 0; i < count; i++) {
        size_t value = name_index_find(&study->simulated, funnel_model_value_label(repeat->model, i));
        point[i] = value == NO_COLUMN ? NAN : repeat->truth[value];
    }
    double truth = funnel_log_density_gradient(evaluator, point, grad);
    for (size_t i = 0; i < RANKED_DRAWS; i++)
        draws[i] = funnel_log_density_gradient(evaluator, ranked_row(repeat->fit, i), grad);
    repeat->ranks[study->ranks->count - 1] = rank_among(repeat, truth, draws);
    free(point);
    funnel_evaluator_free(evaluator);
    return FUNNEL_OK;
}

static funnel_status fit_and_rank(const Study *study, Repeat *repeat) {
    ModelText source = study->fitted;
    source.data = repeat->data;
    funnel_sample_options options = study->options;
    options.seed = seed_of_repeat(options.seed, repeat->index);
    repeat->model = model_text_compile(&source, NULL, &repeat->error);
    if (repeat->model) repeat->fit = funnel_model_sample(repeat->model, &options, &repeat->error);
    if (!repeat->fit) return repeat->error.status;
    const Ranks *ranks = study->ranks;
    NameIndex index = name_index_new(repeat->fit->labels, repeat->fit->value_count);
    for (size_t q = 0; q + 1 < ranks->count; q++) {
        size_t column = name_index_find(&index, ranks->labels[q]);
        double draws[RANKED_DRAWS];
        for (size_t i = 0; column != NO_COLUMN && i < RANKED_DRAWS; i++)
            draws[i] = ranked_row(repeat->fit, i)[column];
        repeat->ranks[q] =
            column == NO_COLUMN ? NOT_RANKED : rank_among(repeat, repeat->truth[ranks->values[q]], draws);
    }
    name_index_free(&index);
    return rank_density(study, repeat);
}

static funnel_status simulate(const Study *study, Repeat *repeat) {
    Simulator *simulator = &study->ranks->simulator;
    if (simulator_run(simulator, study->options.seed, repeat->index, 0, 0, &repeat->error))
        return repeat->error.status;
    memcpy(repeat->truth, simulator->values, simulator->value_count * sizeof(double));
    repeat->data = fake_data_new(simulator, study->fitted.data, true, &repeat->error);
    return repeat->data ? FUNNEL_OK : repeat->error.status;
}

static void record(const Study *study, const Repeat *repeat, funnel_status status) {
    Ranks *ranks = study->ranks;
    if (status && (!ranks->failures++ || repeat->index < ranks->first_failed)) {
        ranks->first_failed = repeat->index;
        ranks->failure = repeat->error;
    }
    for (size_t q = 0; !status && q < ranks->count; q++)
        if (repeat->ranks[q] != NOT_RANKED) ranks->counts[q][repeat->ranks[q]]++;
    ranks->fits += !status;
    ranks->untrusted += !status && !repeat->fit->verdict.trusted;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r%zu of %zu fits", ranks->fits + ranks->failures, study->repeats);
}

static void *work(void *context) {
    Study *study = context;
    double *truth = NEW_ARRAY(double, study->ranks->simulator.value_count);
    int *ranks = NEW_ARRAY(int, study->ranks->count);
    pthread_mutex_lock(&study->lock);
    while (study->next < study->repeats) {
        Repeat repeat = {.index = study->next++, .truth = truth, .ranks = ranks};
        uint64_t bits = seed_of_repeat(seed_of_repeat(study->options.seed, repeat.index), 0) >> 16;
        memcpy(repeat.stream, &bits, sizeof repeat.stream);
        funnel_status status = simulate(study, &repeat);
        pthread_mutex_unlock(&study->lock);
        if (!status) status = fit_and_rank(study, &repeat);
        pthread_mutex_lock(&study->lock);
        record(study, &repeat, status);
        funnel_fit_free(repeat.fit);
        funnel_model_free(repeat.model);
        funnel_data_free(repeat.data);
    }
    pthread_mutex_unlock(&study->lock);
    free(ranks);
    free(truth);
    return NULL;
}

static void run_study(Study *study, size_t threads) {
    pthread_t *others = NEW_ARRAY(pthread_t, threads);
    size_t started = 0;
    while (started + 1 < threads && pthread_create(&others[started], NULL, work, study) == 0) started++;
    work(study);
    while (started) pthread_join(others[--started], NULL);
    if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
    free(others);
}

static void list_quantities(Ranks *ranks, const char **labels) {
    const funnel_model *model = ranks->simulator.model;
    ranks->values = NEW_ARRAY(size_t, ranks->simulator.value_count);
    ranks->labels = NEW_ARRAY(const char *, ranks->simulator.value_count + 1);
    for (size_t v = 0; v < funnel_model_variable_count(model); v++) {
        const funnel_variable *variable = funnel_model_variable(model, v);
        for (size_t i = variable->offset; i < variable->offset + variable->size; i++) {
            labels[i] = funnel_model_value_label(model, i);
            if (variable->observed) continue;
            ranks->values[ranks->count] = i;
            ranks->labels[ranks->count++] = labels[i];
        }
    }
    ranks->labels[ranks->count++] = "log density";
    ranks->counts = NEW_ARRAY(RankCounts, ranks->count);
}

funnel_status ranks_init(Ranks *ranks, const ModelText *source, const funnel_sample_options *options,
                         size_t repeats, funnel_error *error) {
    *ranks = (Ranks){0};
    Simulator *simulator = &ranks->simulator;
    if (simulator_init(simulator, source, NULL, error) || simulator_check(simulator, error))
        return error->status;
    if (simulator_has_bare_likelihood(simulator))
        return command_error(error,
                             "calibration simulates the data, which `loglik` terms do not say how to do");
    if (simulator_run(simulator, options->seed, 0, 0, 0, error)) return error->status;
    char *text = fake_model_text(simulator, error);
    if (!text) return error->status;
    const char **labels = NEW_ARRAY(const char *, simulator->value_count);
    list_quantities(ranks, labels);
    Study study = {.ranks = ranks,
                   .fitted = {text, source->options, source->data},
                   .options = *options,
                   .repeats = repeats,
                   .simulated = name_index_new(labels, simulator->value_count),
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    study.options.threads = 1;
    size_t threads = options->threads ?: command_core_count();
    run_study(&study, threads < repeats ? threads : repeats);
    name_index_free(&study.simulated);
    free(labels);
    free(text);
    if (!ranks->fits) *error = ranks->failure;
    return ranks->fits ? FUNNEL_OK : error->status;
}

void ranks_clear(Ranks *ranks) {
    simulator_clear(&ranks->simulator);
    free(ranks->values);
    free(ranks->labels);
    free(ranks->counts);
}
