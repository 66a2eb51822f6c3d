#include "tools/mpi/separable.h"

#include "funnel/evaluate.h"
#include "tools/common/memory.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_ROWS = 64, POINTS = 8 };
enum { NEITHER, FIRST, SECOND, BOTH, REVERSED, TRIAL_COUNT };
static const double TOLERANCE = 1e-10;

typedef struct {
    funnel_data *data;
    funnel_model *model;
    funnel_evaluator *evaluator;
    double *values, log_density;
} Trial;

static funnel_status refuse(funnel_error *error, const char *cause, const char *name) {
    return command_error(
        error,
        "--shard needs a model whose rows are independent given its parameters, but %s%s\n"
        "hint: each rank sees only some rows, so it cannot use Mean(x), Sd(x), a neighbouring row or "
        "a row's number; work such things out in the file",
        cause, name);
}

static funnel_status open_trials(Trial *trials, const SharedTable *table, const ModelText *rest,
                                 funnel_error *error) {
    size_t count = MIN(MOST_ROWS, table->own_count), half = count / 2, rows[MOST_ROWS], reversed[MOST_ROWS];
    for (size_t i = 0; i < count; i++)
        reversed[count - 1 - i] = rows[i] = table->own_rows[i * table->own_count / count];
    const Rows picks[] = {[NEITHER] = {.count = 0, .picked = rows},
                          [FIRST] = {.count = half, .picked = rows},
                          [SECOND] = {.count = count - half, .picked = rows + half},
                          [BOTH] = {.count = count, .picked = rows},
                          [REVERSED] = {.count = count, .picked = reversed}};
    for (int i = 0; i < TRIAL_COUNT; i++) {
        Trial *trial = &trials[i];
        ModelText source = *rest;
        source.options.engine = FUNNEL_ENGINE_INTERP;
        source.data = trial->data =
            shared_table_data(table, rest->data, picks[i].picked, picks[i].count, i == REVERSED, error);
        if (trial->data) trial->model = model_text_compile(&source, NULL, error);
        if (trial->model) trial->evaluator = funnel_evaluator_new(trial->model, FUNNEL_UNCONSTRAINED, error);
        if (!trial->evaluator) return error->status;
        trial->values = NEW_ARRAY(double, funnel_model_value_count(trial->model));
        for (size_t v = 0; v < funnel_model_variable_count(trial->model); v++) {
            const funnel_variable *variable = funnel_model_variable(trial->model, v);
            const funnel_variable *first = model_find_variable(trials->model, variable->name);
            if (!first || first->size != variable->size)
                return refuse(error, "the rows decide the size of ", variable->name);
        }
        if (funnel_model_place_sum(trial->model) != funnel_model_place_sum(trials->model))
            return refuse(error,
                          "a row's place in the table matters, or a rule depends on the number of rows", "");
        if (funnel_model_position_size(trial->model) != funnel_model_dimension(trials->model))
            return command_error(error, "--shard cannot sample discrete parameters that are not summed out");
    }
    return FUNNEL_OK;
}

static bool differ(double a, double b, double scale) {
    return fabs(a - b) > TOLERANCE * scale;
}

/* Counts the point in `*judged` if the density is finite there. */
static funnel_status compare_at(Trial *trials, const double *point, double *grad, int *judged,
                                funnel_error *error) {
    double scale = 0;
    for (Trial *trial = trials; trial < trials + TRIAL_COUNT; trial++) {
        trial->log_density = funnel_log_density_gradient(trial->evaluator, point, grad);
        scale += fabs(trial->log_density);
        funnel_evaluator_seed(trial->evaluator, 1);
        funnel_constrain(trial->evaluator, point, trial->values);
    }
    if (!isfinite(scale)) return FUNNEL_OK;
    ++*judged;
    if (differ(trials[BOTH].log_density + trials[NEITHER].log_density,
               trials[FIRST].log_density + trials[SECOND].log_density, scale))
        return refuse(error, "its log density is no sum over them", "");
    if (differ(trials[BOTH].log_density, trials[REVERSED].log_density, scale))
        return refuse(error, "their order matters", "");
    for (const Trial *trial = trials; trial < trials + TRIAL_COUNT; trial++)
        for (size_t i = 0; i < funnel_model_value_count(trials->model); i++)
            if (differ(trial->values[i], trials->values[i], fabs(trials->values[i])))
                return refuse(error, "the rows decide the value of ",
                              funnel_model_value_label(trials->model, i));
    return FUNNEL_OK;
}

static funnel_status compare(Trial *trials, funnel_error *error) {
    size_t size = funnel_model_dimension(trials->model);
    double *point = NEW_ARRAY(double, 2 * size);
    unsigned short stream[3] = {1, 2, 3};
    funnel_status status = FUNNEL_OK;
    int judged = 0;
    for (int tries = 0; !status && judged < POINTS && tries < 25 * POINTS; tries++) {
        for (size_t i = 0; i < size; i++) point[i] = ldexp(2 * erand48(stream) - 1, 3 - 3 * (tries % 5));
        status = compare_at(trials, point, point + size, &judged, error);
    }
    free(point);
    if (status || judged) return status;
    return command_error(error, "--shard found no point of finite density at which to check the model");
}

funnel_status separable_check(const SharedTable *table, const ModelText *rest, funnel_error *error) {
    Trial trials[TRIAL_COUNT] = {0};
    funnel_status status = open_trials(trials, table, rest, error) ?: compare(trials, error);
    for (Trial *trial = trials; trial < trials + TRIAL_COUNT; trial++) {
        free(trial->values);
        funnel_evaluator_free(trial->evaluator);
        funnel_model_free(trial->model);
        funnel_data_free(trial->data);
    }
    return status;
}
