/* The expression becomes a `report` line. It is first compiled after bare declarations of the saved
 * variables, which serves reported variables and runs that kept only some. If it needs the model's data or
 * definitions, it is compiled after the model itself. */
#include "tools/summary/expectation.h"

#include "funnel/evaluate.h"
#include "tools/common/columns.h"
#include "tools/common/command.h"

#include <stdlib.h>
#include <string.h>

#define RESULT "expected_value_"

typedef struct {
    const funnel_fit *draws;
    NameIndex names; /* of its value columns */
} ColumnIndex;

/* The first of the model's values in a range that was not saved, or null. */
static const char *first_unsaved(const ColumnIndex *index, const funnel_model *model, size_t first,
                                 size_t count) {
    for (size_t i = first; i < first + count; i++)
        if (name_index_find(&index->names, funnel_model_value_name(model, i)) == NO_COLUMN)
            return funnel_model_value_name(model, i);
    return NULL;
}

/* Only the stored model knows whether all of an array was saved. */
static void declare_saved(FILE *text, const ColumnIndex *index, const funnel_model *stored) {
    for (size_t i = 0; i < index->draws->value_count; i++)
        if (!strchr(index->draws->names[i], '[')) fprintf(text, "param %s\n", index->draws->names[i]);
    for (size_t i = 0; stored && i < funnel_model_variable_count(stored); i++) {
        const funnel_variable *variable = funnel_model_variable(stored, i);
        if (!variable->rank || !variable->size || variable->kind == FUNNEL_IMPUTED ||
            first_unsaved(index, stored, variable->offset, variable->size))
            continue;
        fprintf(text, "param %s\n", funnel_model_value_name(stored, variable->offset + variable->size - 1));
    }
}

static funnel_model *compile(funnel_run *run, const ColumnIndex *index, const char *expression,
                             funnel_error *error) {
    char *text;
    size_t length;
    FILE *stream = command_need(open_memstream(&text, &length));
    funnel_model *stored = funnel_run_model(run, NULL, error);
    bool can_extend = stored && strcmp(funnel_run_get(run, "funnel.fbm", NULL) ?: "", "1") != 0;
    declare_saved(stream, index, stored);
    funnel_model_free(stored);
    long report = ftell(stream);
    fprintf(stream, "report " RESULT " = %s", expression);
    if (fclose(stream) != 0) command_need(NULL);
    funnel_model *model =
        funnel_model_new(text, length, NULL, &(funnel_model_options){.file_name = "--expect"}, error);
    if (can_extend && (!model || first_unsaved(index, model, 0, funnel_model_parameter_count(model)))) {
        funnel_model_free(model);
        model = funnel_run_model(run, text + report, error);
    }
    free(text);
    return model;
}

static const funnel_variable *find_result(const funnel_model *model) {
    const funnel_variable *variable = funnel_model_variable(model, 0);
    for (size_t i = 1; strcmp(variable->name, RESULT) != 0; i++) variable = funnel_model_variable(model, i);
    return variable;
}

static void name_elements(Expectation *expectation, const funnel_model *model, const char *expression) {
    const funnel_variable *result = find_result(model);
    expectation->names = command_need(calloc(result->size + 1, sizeof(char *)));
    for (size_t i = 0; i < result->size; i++) {
        const char *indices = funnel_model_value_name(model, result->offset + i) + strlen(RESULT);
        if (asprintf(&expectation->names[i], *indices ? "(%s)%s" : "%s%s", expression, indices) < 0)
            command_need(NULL);
    }
    expectation->fit.value_count = expectation->fit.column_count = result->size;
    expectation->fit.names = expectation->fit.labels = (const char *const *)expectation->names;
}

static void evaluate(Expectation *expectation, const ColumnIndex *index, const funnel_model *model,
                     funnel_evaluator *evaluator) {
    const funnel_fit *draws = index->draws;
    const funnel_variable *result = find_result(model);
    size_t inputs = funnel_model_parameter_count(model);
    size_t *columns = command_need(calloc(inputs + 1, sizeof *columns));
    double *point = command_need(calloc(inputs + 1, sizeof *point));
    double *values = command_need(calloc(funnel_model_value_count(model) + 1, sizeof *values));
    for (size_t i = 0; i < inputs; i++)
        columns[i] = name_index_find(&index->names, funnel_model_value_name(model, i));
    expectation->rows = command_need(calloc(draws->chains, sizeof(double *)));
    for (size_t chain = 0; chain < draws->chains; chain++) {
        expectation->rows[chain] = command_need(calloc(draws->draws * result->size + 1, sizeof(double)));
        for (size_t draw = 0; draw < draws->draws; draw++) {
            const double *row = draws->rows[chain] + draw * draws->column_count;
            for (size_t i = 0; i < inputs; i++) point[i] = row[columns[i]];
            funnel_constrain(evaluator, point, values);
            memcpy(expectation->rows[chain] + draw * result->size, values + result->offset,
                   result->size * sizeof *values);
        }
    }
    expectation->fit.chains = draws->chains;
    expectation->fit.draws = draws->draws;
    expectation->fit.rows = (const double *const *)expectation->rows;
    free(values);
    free(point);
    free(columns);
}

static int estimate(Expectation *expectation, const ColumnIndex *index, const funnel_model *model,
                    const char *expression) {
    const char *unsaved = first_unsaved(index, model, 0, funnel_model_parameter_count(model));
    if (unsaved)
        return command_fail("\"%s\" needs %s, which is not among the saved variables", expression, unsaved);
    funnel_error error;
    funnel_evaluator *evaluator = funnel_evaluator_new(model, FUNNEL_MODEL_SCALE, &error);
    if (!evaluator) return command_report(&error);
    funnel_evaluator_seed(evaluator, index->draws->seed);
    name_elements(expectation, model, expression);
    evaluate(expectation, index, model, evaluator);
    funnel_evaluator_free(evaluator);
    funnel_fit *fit = &expectation->fit;
    fit->summaries = expectation->summaries =
        command_need(calloc(fit->value_count + 1, sizeof(funnel_summary)));
    funnel_draws series = {fit->rows,        fit->chains, fit->draws, fit->value_count,
                           fit->value_count, 1,           fit->names};
    return funnel_summarise(&series, 0, expectation->summaries, &error) ? command_report(&error)
                                                                        : EXIT_TRUSTED;
}

/* The `report` line is in no file of the user's, so a mistake in it is shown without its place. */
static int report_mistake(const funnel_error *error, const char *expression) {
    static const char lead[] = ": error: ";
    const char *cause = strstr(error->message, lead);
    if (!cause) return command_report(error);
    cause += strlen(lead);
    return command_fail("in \"%s\": %.*s", expression, (int)strcspn(cause, "\n"), cause);
}

int expectation_init(Expectation *expectation, funnel_run *run, const funnel_fit *draws,
                     const char *expression) {
    funnel_error error;
    ColumnIndex index = {draws, name_index_new(draws->names, draws->value_count)};
    funnel_model *model = compile(run, &index, expression, &error);
    int status =
        model ? estimate(expectation, &index, model, expression) : report_mistake(&error, expression);
    funnel_model_free(model);
    name_index_free(&index.names);
    return status;
}

void expectation_clear(Expectation *expectation) {
    for (size_t i = 0; i < expectation->fit.value_count; i++) free(expectation->names[i]);
    for (size_t i = 0; i < expectation->fit.chains; i++) free(expectation->rows[i]);
    free(expectation->names);
    free(expectation->rows);
    free(expectation->summaries);
}
