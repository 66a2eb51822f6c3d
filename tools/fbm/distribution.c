#include "tools/fbm/distribution.h"

#include "tools/fbm/arguments.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static funnel_model_options model_options(funnel_engine engine) {
    return (funnel_model_options){.file_name = "formula", .fbm = true, .engine = engine};
}

funnel_model *fbm_compile(const char *text, const funnel_data *data, funnel_engine engine,
                          funnel_error *error) {
    funnel_model_options options = model_options(engine);
    return funnel_model_new(text, strlen(text), data, &options, error);
}

size_t log_case_count(const Log *log) {
    const char *cases = log_text(log, LOG_CASES);
    return cases ? strtoul(cases, NULL, 10) : 0;
}

const funnel_data *log_data(const Log *log) {
    if (!log_text(log, LOG_COLUMNS)) return NULL;
    funnel_error error;
    const funnel_data *data = funnel_run_data(log->run, &error);
    fbm_expect(data, &error);
    return data;
}

Formula formula_new(const Log *log, const char *more_names, const char *text) {
    if (strchr(text, ';')) fbm_fail("a formula cannot hold `;`");
    char *whole = new_text(";param %s%s%s; %s\n%s", log_text(log, LOG_VARIABLES), more_names ? ", " : "",
                           more_names ? more_names : "", log_text(log, LOG_CONSTANTS), text);
    funnel_error error;
    Formula formula = {.model = fbm_compile(whole, NULL, FUNNEL_ENGINE_INTERP, &error)};
    free(whole);
    fbm_expect(formula.model, &error);
    if (!more_names && funnel_model_dimension(formula.model) != log->dim)
        fbm_fail("%s is not one of the state variables: %s", funnel_model_value_name(formula.model, log->dim),
                 log_text(log, LOG_VARIABLES));
    formula.evaluator = funnel_evaluator_new(formula.model, FUNNEL_MODEL_SCALE, &error);
    fbm_expect(formula.evaluator, &error);
    return formula;
}

/* A formula is an energy. */
double formula_value(const Formula *formula, const double *point) {
    double grad[2 * MOST_VARIABLES];
    return 0 - funnel_log_density_gradient(formula->evaluator, point, grad);
}

void formula_free(Formula *formula) {
    funnel_evaluator_free(formula->evaluator);
    funnel_model_free(formula->model);
    *formula = (Formula){0};
}

/* With data, the likelihood counts once for each case even if it reads none: a column times 0 gives it that
 * shape. */
static char *model_text(const Log *log) {
    const char *likelihood = log_text(log, LOG_LIKELIHOOD), *columns = log_text(log, LOG_COLUMNS);
    bool per_case = log_text(log, LOG_PER_CASE);
    char *text = new_text(";param %s; %s\n%s\n", log_text(log, LOG_VARIABLES), log_text(log, LOG_CONSTANTS),
                          log_text(log, LOG_ENERGY));
    if (columns) fbm_append(&text, ";data %s", columns);
    if (likelihood && (columns || !per_case)) fbm_append(&text, ";loglik -(\n%s\n)", likelihood);
    if (columns && !per_case) fbm_append(&text, " + %.2s*0", columns);
    return text;
}

static char *program_text(const Log *log, const char *operations) {
    const char *schedule = log_text(log, LOG_SCHEDULE);
    char *sizes = log_recall(log, LOG_STEPSIZES, LONG_MAX);
    char *text = new_text("temp-base %s ", log_text(log, LOG_LIKELIHOOD)    ? "prior"
                                           : log_text(log, LOG_ZERO_TEMPER) ? "flat"
                                                                            : "normal");
    if (schedule) fbm_append(&text, "temp-sched %s ", schedule);
    if (sizes) fbm_append(&text, "stepsizes %s ", sizes);
    fbm_append(&text, "%s", operations);
    free(sizes);
    return text;
}

LogChain log_chain_open(Log *log, const char *operations, funnel_engine engine) {
    funnel_error error;
    LogChain chain = {.log = log, .text = model_text(log)};
    chain.model = fbm_compile(chain.text, log_data(log), engine, &error);
    fbm_expect(chain.model, &error);

    char *program = program_text(log, operations);
    unsigned needs;
    const funnel_density *density = NULL;
    if (!funnel_program_needs(program, &needs, &error))
        density = funnel_model_density(chain.model, FUNNEL_UNCONSTRAINED, needs, &error);
    if (density) chain.program = funnel_program_new(density, program, &error);
    free(program);
    fbm_expect(chain.program, &error);

    size_t size;
    const void *state = funnel_run_get(log->run, LOG_STATE, &size);
    if (state) fbm_expect(!funnel_program_restore(chain.program, state, size, &error), &error);
    return chain;
}

void log_chain_observe(const LogChain *chain, long index, double minutes, double *row) {
    RowFigures *figures = row_figures(chain->log, row);
    funnel_program_observe(chain->program, row, row_momentum(chain->log, row), &figures->iteration);
    figures->index = (double)index;
    figures->minutes = minutes;
}

void log_chain_commit(const LogChain *chain, const double *rows, size_t count) {
    size_t size;
    void *state = command_need(funnel_program_save(chain->program, &size));
    funnel_run_set(chain->log->run, LOG_STATE, state, size);
    free(state);
    log_append(chain->log, rows, count);
    log_commit(chain->log);
}

void log_chain_close(LogChain *chain) {
    funnel_program_free(chain->program);
    funnel_model_free(chain->model);
    free(chain->text);
}
