#include "tools/predict/simulator.h"

#include "tools/common/columns.h"
#include "tools/common/memory.h"
#include "tools/predict/freeze.h"

#include <math.h>
#include <string.h>

static bool try_text(Simulator *simulator, ModelText variant, const DataSummary *summaries, size_t count,
                     funnel_error *error) {
    free(simulator->text);
    variant.text = simulator->text = freeze_summaries(variant.text, summaries, count);
    simulator->model = model_text_compile(&variant, NULL, error);
    return simulator->model;
}

/* A Max that sets the size of an array must grow with new groups. It shows itself by failing to compile. */
static void compile(Simulator *simulator, const ModelText *source, const funnel_data *more_data,
                    funnel_error *error) {
    char *text = freeze_codes(source->text, source->data, more_data ?: source->data);
    ModelText variant = {text, source->options, source->data};
    size_t count;
    DataSummary *summaries = freeze_find_summaries(&variant, &count);
    variant.data = more_data ?: source->data;
    variant.options.simulates = true;
    for (size_t i = 0; i < count; i++) summaries[i].is_free = summaries[i].is_reported && !more_data;
    if (!try_text(simulator, variant, summaries, count, error)) {
        for (size_t i = 0; i < count; i++) summaries[i].is_free |= summaries[i].may_be_size;
        bool compiles = try_text(simulator, variant, summaries, count, error);
        for (size_t i = 0; compiles && i < count; i++) {
            if (!summaries[i].may_be_size) continue;
            funnel_model_free(simulator->model);
            summaries[i].is_free = false;
            summaries[i].is_free = !try_text(simulator, variant, summaries, count, error);
            if (summaries[i].is_free) try_text(simulator, variant, summaries, count, error);
        }
    }
    free(summaries);
    free(text);
}

funnel_status simulator_init(Simulator *simulator, const ModelText *source, const funnel_data *more_data,
                             funnel_error *error) {
    *simulator = (Simulator){0};
    compile(simulator, source, more_data, error);
    if (simulator->model) simulator->graph = funnel_model_dump(simulator->model, FUNNEL_DUMP_GRAPH, error);
    if (!simulator->graph) return error->status;
    simulator->parameter_count = funnel_model_parameter_count(simulator->model);
    simulator->value_count = funnel_model_value_count(simulator->model);
    simulator->fixed = NEW_ARRAY(double, simulator->parameter_count);
    simulator->given = NEW_ARRAY(double, simulator->parameter_count);
    simulator->values = NEW_ARRAY(double, simulator->value_count);
    for (size_t i = 0; i < simulator->parameter_count; i++) simulator->fixed[i] = NAN;
    return FUNNEL_OK;
}

void simulator_clear(Simulator *simulator) {
    Posterior *posterior = &simulator->posterior;
    funnel_evaluator_free(posterior->evaluator);
    funnel_model_free(posterior->model);
    funnel_evaluator_free(simulator->evaluator);
    funnel_model_free(simulator->model);
    void *blocks[] = {posterior->columns, posterior->sources, posterior->point,
                      posterior->values,  simulator->text,    simulator->graph,
                      simulator->fixed,   simulator->given,   simulator->values};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    *simulator = (Simulator){0};
}

/* The fitted model, made to report each label that it sums out. */
static funnel_model *compile_fitted(const Simulator *simulator, const ModelText *source,
                                    funnel_error *error) {
    funnel_model *model = model_text_compile(source, NULL, error);
    char *reports = NULL;
    for (size_t i = 0; model && i < funnel_model_variable_count(simulator->model); i++) {
        const funnel_variable *variable = funnel_model_variable(simulator->model, i);
        if (variable->kind != FUNNEL_DISCRETE || variable->observed ||
            model_find_variable(model, variable->name))
            continue;
        char *longer = new_text("%sreport %s\n", reports ?: "", variable->name);
        free(reports);
        reports = longer;
    }
    if (!reports) return model;
    funnel_model_free(model);
    model = model_text_compile(source, reports, error);
    free(reports);
    return model;
}

static funnel_status find_columns(Posterior *posterior, funnel_error *error) {
    NameIndex index = name_index_new(posterior->fit->names, posterior->fit->value_count);
    const char *unsaved = NULL;
    for (size_t i = 0; !unsaved && i < funnel_model_parameter_count(posterior->model); i++) {
        posterior->columns[i] = name_index_find(&index, funnel_model_value_name(posterior->model, i));
        if (posterior->columns[i] == NO_COLUMN) unsaved = funnel_model_value_name(posterior->model, i);
    }
    name_index_free(&index);
    return unsaved ? command_error(error, "predicting needs every parameter, but --keep left out %s", unsaved)
                   : FUNNEL_OK;
}

static void find_sources(Simulator *simulator, bool with_imputed) {
    size_t *sources = simulator->posterior.sources =
        model_match_values(simulator->model, simulator->posterior.model);
    for (size_t v = 0; !with_imputed && v < funnel_model_variable_count(simulator->model); v++) {
        const funnel_variable *variable = funnel_model_variable(simulator->model, v);
        for (size_t i = 0; variable->observed && i < variable->size; i++)
            sources[variable->offset + i] = NO_COLUMN;
    }
}

funnel_status simulator_use_fit(Simulator *simulator, const ModelText *source, const funnel_fit *fit,
                                bool with_imputed, funnel_error *error) {
    if (!fit->draws) return command_error(error, "the run has no draws yet");
    Posterior *posterior = &simulator->posterior;
    posterior->model = compile_fitted(simulator, source, error);
    if (posterior->model)
        posterior->evaluator = funnel_evaluator_new(posterior->model, FUNNEL_MODEL_SCALE, error);
    if (!posterior->evaluator) return error->status;
    posterior->fit = fit;
    posterior->columns = NEW_ARRAY(size_t, funnel_model_parameter_count(posterior->model));
    posterior->point = NEW_ARRAY(double, funnel_model_parameter_count(posterior->model));
    posterior->values = NEW_ARRAY(double, funnel_model_value_count(posterior->model));
    find_sources(simulator, with_imputed);
    return find_columns(posterior, error);
}

bool simulator_draws(const Simulator *simulator, size_t value) {
    if (value < simulator->parameter_count && !isnan(simulator->fixed[value])) return false;
    return !simulator->posterior.fit || simulator->posterior.sources[value] == NO_COLUMN;
}

bool simulator_has_data(const Simulator *simulator) {
    for (size_t i = 0; i < funnel_model_variable_count(simulator->model); i++)
        if (funnel_model_variable(simulator->model, i)->observed) return true;
    return false;
}

/* The graph names the terms that have no `~` as "energy" and "loglik". */
static bool is_in_bare_term(const Simulator *simulator, const char *name, const char *term) {
    return !model_find_variable(simulator->model, term) && graph_has_edge(simulator->graph, name, term);
}

bool simulator_has_bare_likelihood(const Simulator *simulator) {
    return is_in_bare_term(simulator, NULL, "loglik");
}

funnel_status simulator_check(const Simulator *simulator, funnel_error *error) {
    if (!is_in_bare_term(simulator, NULL, "energy")) return FUNNEL_OK;
    for (size_t v = 0; v < funnel_model_variable_count(simulator->model); v++) {
        const funnel_variable *variable = funnel_model_variable(simulator->model, v);
        if (!is_in_bare_term(simulator, variable->name, "energy")) continue;
        for (size_t i = variable->offset; i < variable->offset + variable->size; i++)
            if (i < simulator->parameter_count && simulator_draws(simulator, i))
                return command_error(error,
                                     "%s cannot be drawn: a formula or `logprior` adds to its distribution\n"
                                     "hint: write all of it with `~`",
                                     funnel_model_value_label(simulator->model, i));
    }
    return FUNNEL_OK;
}

funnel_status simulator_run(Simulator *simulator, uint64_t seed, size_t index, size_t chain, size_t draw,
                            funnel_error *error) {
    if (!simulator->evaluator)
        simulator->evaluator = funnel_evaluator_new(simulator->model, FUNNEL_MODEL_SCALE, error);
    if (!simulator->evaluator) return error->status;
    memcpy(simulator->given, simulator->fixed, simulator->parameter_count * sizeof(double));
    Posterior *posterior = &simulator->posterior;
    if (posterior->fit) {
        const double *row = posterior->fit->rows[chain] + draw * posterior->fit->column_count;
        for (size_t i = 0, count = funnel_model_parameter_count(posterior->model); i < count; i++)
            posterior->point[i] = row[posterior->columns[i]];
        funnel_evaluator_seed(posterior->evaluator, ~seed_of_repeat(seed, index));
        funnel_constrain(posterior->evaluator, posterior->point, posterior->values);
        for (size_t i = 0; i < simulator->parameter_count; i++)
            if (isnan(simulator->given[i]) && posterior->sources[i] != NO_COLUMN)
                simulator->given[i] = posterior->values[posterior->sources[i]];
    }
    funnel_evaluator_seed(simulator->evaluator, seed_of_repeat(seed, index));
    return funnel_simulate(simulator->evaluator, simulator->given, simulator->values, error);
}
