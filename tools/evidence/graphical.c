#include "tools/evidence/graphical.h"

#include "funnel/evaluate.h"
#include "funnel/graphical.h"
#include "tools/common/run_arguments.h"

#include <stdlib.h>
#include <string.h>

const Option graphical_options[] = {
    {"graphical", 0, OPTION_CHOICE, offsetof(GraphicalArguments, prior), FUNNEL_GRAPHICAL_PRIORS,
     "take the reported `observations` as normal rows, with this prior on their precision"},
    {"estimator", 0, OPTION_CHOICE, offsetof(GraphicalArguments, method), FUNNEL_GRAPHICAL_METHODS,
     "how to estimate that evidence (default --se 0.05)"},
    {0},
};

bool graphical_is_wanted(const GraphicalArguments *graphical, const EvidenceArguments *arguments,
                         bool has_init) {
    if (graphical->prior < 0 && graphical->method >= 0) command_misused("--estimator needs --graphical");
    if (graphical->prior >= 0 && (arguments->method || has_init))
        command_misused("--graphical takes --estimator, and neither --method nor --init");
    return graphical->prior >= 0;
}

typedef struct {
    const funnel_model *model;
    const double *values;
    funnel_error *error;
} Reports;

static void refuse(const Reports *reports, const char *format, const char *name, const char *detail) {
    if (reports->error->status) return;
    reports->error->status = FUNNEL_BAD_INPUT;
    snprintf(reports->error->message, sizeof reports->error->message, format, name, detail);
}

static const funnel_variable *find(const Reports *reports, const char *name) {
    for (size_t i = 0; i < funnel_model_variable_count(reports->model); i++)
        if (!strcmp(funnel_model_variable(reports->model, i)->name, name))
            return funnel_model_variable(reports->model, i);
    return NULL;
}

/* A number if `size` is 0, and otherwise a square matrix. Null if there is none. */
static const double *setting(const Reports *reports, const char *name, size_t size) {
    const funnel_variable *found = find(reports, name);
    if (found && (size ? found->rank == 2 && found->dims[0] == size && found->dims[1] == size : !found->rank))
        return reports->values + found->offset;
    refuse(reports, "this prior needs the model to report `%s` as %s", name,
           size ? "a matrix with a row and a column for each variable" : "one number");
    return NULL;
}

static funnel_graphical_model read_model(const Reports *reports, funnel_graphical_prior prior) {
    funnel_graphical_model model = {.prior = prior};
    const funnel_variable *rows = find(reports, "observations");
    if (!rows || rows->rank != 2 || !rows->dims[1]) {
        refuse(reports, "--graphical needs a matrix of rows, as in `report %s = %s`", "observations",
               "Columns(a, b, c)");
        return model;
    }
    model.rows = rows->dims[0];
    model.size = rows->dims[1];
    model.observations = reports->values + rows->offset;
    bool is_wishart = prior == FUNNEL_WISHART || prior == FUNNEL_G_WISHART;
    const double *number = setting(reports, is_wishart ? "df" : "lambda", 0);
    if (number) *(is_wishart ? &model.df : &model.lambda) = *number;
    if (is_wishart && find(reports, "scale")) model.scale = setting(reports, "scale", model.size);
    if (prior == FUNNEL_G_WISHART) model.graph = setting(reports, "graph", model.size);
    return model;
}

funnel_evidence *graphical_evidence_of(const funnel_model *model, const GraphicalArguments *graphical,
                                       EvidenceArguments *arguments, funnel_error *error) {
    if (arguments->seed == SIZE_MAX) arguments->seed = run_fresh_seed();
    funnel_evaluator *evaluator = funnel_evaluator_new(model, FUNNEL_UNCONSTRAINED, error);
    if (!evaluator) return NULL;
    double *values = command_need(calloc(funnel_model_value_count(model) + 1, sizeof *values));
    Reports reports = {model, values, error};
    error->status = FUNNEL_OK;
    if (funnel_model_parameter_count(model))
        refuse(&reports, "%s supplies the parameters, so the model can have none, but it has %s",
               "--graphical", funnel_model_value_name(model, 0));
    else
        funnel_constrain(evaluator, (double[]){0}, values);
    funnel_graphical_model given = read_model(&reports, graphical->prior);
    funnel_graphical_options options = {graphical->method < 0 ? FUNNEL_GRAPHICAL_DEFAULT : graphical->method,
                                        arguments->se, arguments->seed, arguments->threads};
    funnel_evidence *evidence = error->status ? NULL : funnel_graphical_evidence(&given, &options, error);
    free(values);
    funnel_evaluator_free(evaluator);
    return evidence;
}
