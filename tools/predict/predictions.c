#include "tools/predict/predictions.h"

#include "tools/common/columns.h"
#include "tools/common/memory.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_NUMBERS = 1 << 27 };

#define EACH_VARIABLE(variable, model) \
    for (size_t v_ = 0;                \
         v_ < funnel_model_variable_count(model) && ((variable) = funnel_model_variable(model, v_)); v_++)

/* By value: whether the model has it only thanks to the new rows. Null on failure. */
static bool *find_new_values(const Simulator *simulator, const ModelText *source, funnel_error *error) {
    Simulator fitted;
    bool *is_new = NULL;
    if (simulator_init(&fitted, source, NULL, error) == FUNNEL_OK) {
        size_t *places = model_match_values(simulator->model, fitted.model);
        is_new = NEW_ARRAY(bool, simulator->value_count);
        for (size_t i = 0; i < simulator->value_count; i++) is_new[i] = places[i] == NO_COLUMN;
        free(places);
    }
    simulator_clear(&fitted);
    return is_new;
}

/* Whether other data depend on it or, with `is_child`, whether it depends on data. */
static bool is_linked_to_data(const Simulator *simulator, const char *name, bool is_child) {
    const funnel_variable *other;
    EACH_VARIABLE(other, simulator->model) {
        if (other->observed &&
            graph_has_edge(simulator->graph, is_child ? other->name : name, is_child ? name : other->name))
            return true;
    }
    return false;
}

/* New rows that leave no gap are a test set: their responses are predicted all the same. */
static void fix_cells(Simulator *simulator, const bool *is_new) {
    const funnel_variable *variable;
    bool has_gap = false;
    EACH_VARIABLE(variable, simulator->model) {
        for (size_t i = 0; variable->observed && i < variable->size; i++)
            has_gap |= is_new[variable->offset + i] && isnan(variable->observed[i]);
    }
    EACH_VARIABLE(variable, simulator->model) {
        bool is_kept = has_gap || is_linked_to_data(simulator, variable->name, false);
        for (size_t i = 0; variable->observed && i < variable->size; i++)
            if (isnan(simulator->fixed[variable->offset + i]) && (is_kept || !is_new[variable->offset + i]))
                simulator->fixed[variable->offset + i] = variable->observed[i];
    }
}

/* Data, and reported values with an element for each row, count from the first new row. */
static char *renumber(const char *name, const funnel_variable *variable, const NewRows *rows) {
    const char *bracket = strchr(name, '[');
    char *rest = NULL;
    size_t row = bracket ? strtoul(bracket + 1, &rest, 10) : 0;
    for (const Growth *table = rows->tables; table < rows->tables + rows->table_count; table++) {
        size_t total = table->before + table->added;
        if (row > table->before && row <= total &&
            (variable->observed || (variable->kind == FUNNEL_REPORTED && variable->dims[0] == total)))
            return new_text("%.*s[%zu%s", (int)(bracket - name), name, row - table->before, rest);
    }
    return new_text("%s", name);
}

static void add_column(Predictions *predictions, const funnel_model *model, const funnel_variable *variable,
                       size_t value, const NewRows *rows) {
    size_t column = predictions->fit.value_count++;
    const char *name = funnel_model_value_name(model, value), *label = funnel_model_value_label(model, value);
    predictions->sources[column] = value;
    predictions->names[column] = renumber(name, variable, rows);
    predictions->labels[column] =
        new_text("%s", strcmp(name, label) == 0 ? predictions->names[column] : label);
}

static funnel_status keep_columns(Predictions *predictions, const char *keep, funnel_error *error) {
    funnel_fit *fit = &predictions->fit;
    bool *is_kept = NEW_ARRAY(bool, fit->value_count);
    funnel_status status = FUNNEL_OK;
    for (char *name; (name = names_next(&keep)); free(name)) {
        ColumnRange range = columns_named(fit, name);
        if (!range.end) status = command_error(error, "%s is not among the values that are predicted", name);
        for (size_t i = range.first; i < range.end; i++) is_kept[i] = true;
    }
    size_t count = 0;
    for (size_t i = 0; i < fit->value_count; i++) {
        char *name = predictions->names[i], *label = predictions->labels[i];
        predictions->sources[count] = predictions->sources[i];
        predictions->names[count] = name;
        predictions->labels[count] = label;
        count += is_kept[i];
        if (!is_kept[i]) free(name);
        if (!is_kept[i]) free(label);
    }
    fit->value_count = fit->column_count = count;
    free(is_kept);
    return status;
}

funnel_status predictions_init(Predictions *predictions, Simulator *simulator, const ModelText *source,
                               const NewRows *rows, const char *keep, funnel_error *error) {
    *predictions = (Predictions){.sources = NEW_ARRAY(size_t, simulator->value_count),
                                 .names = NEW_ARRAY(char *, simulator->value_count),
                                 .labels = NEW_ARRAY(char *, simulator->value_count)};
    bool *is_new = rows->table_count ? find_new_values(simulator, source, error) : NULL;
    if (rows->table_count && !is_new) return error->status;
    if (is_new && simulator->posterior.fit) fix_cells(simulator, is_new);
    const funnel_variable *variable;
    EACH_VARIABLE(variable, simulator->model) {
        bool is_reported = variable->kind == FUNNEL_REPORTED;
        bool follows_data = is_reported && is_linked_to_data(simulator, variable->name, true);
        for (size_t i = variable->offset; i < variable->offset + variable->size; i++) {
            bool is_wanted =
                is_new && simulator->posterior.fit
                    ? is_new[i] && (is_reported || simulator_draws(simulator, i))
                    : simulator_draws(simulator, i) || follows_data || (is_reported && rows->data);
            if (is_wanted) add_column(predictions, simulator->model, variable, i, rows);
        }
    }
    free(is_new);
    funnel_fit *fit = &predictions->fit;
    fit->column_count = fit->value_count;
    fit->names = (const char *const *)predictions->names;
    fit->labels = (const char *const *)predictions->labels;
    if (keep && keep_columns(predictions, keep, error)) return error->status;
    if (fit->value_count) return simulator_check(simulator, error);
    return command_error(error, "there is nothing to predict: %s",
                         rows->table_count
                             ? "no ~ reaches the new rows\nhint: if the data gives the number of rows, "
                               "give that of the new ones, as in --set N=5"
                             : "the model has no data left of a ~");
}

funnel_status predictions_draw(Predictions *predictions, Simulator *simulator, size_t draws, uint64_t seed,
                               funnel_error *error) {
    const funnel_fit *posterior = simulator->posterior.fit;
    funnel_fit *fit = &predictions->fit;
    size_t width = fit->value_count, chains = posterior ? posterior->chains : 1, room = MOST_NUMBERS / width;
    size_t usual =
        posterior ? chains * posterior->draws : (size_t)FUNNEL_DEFAULT_CHAINS * FUNNEL_DEFAULT_DRAWS;
    if (draws > room)
        return command_error(error,
                             "%zu draws of %zu values would pass 1 GB; use --keep, or at most %zu draws",
                             draws, width, room);
    fit->draws = draws ? (draws + chains - 1) / chains : MAX(1, MIN(usual, room) / chains);
    fit->chains = chains;
    fit->seed = seed;
    fit->stride = fit->thin = 1;
    fit->complete = true;
    fit->verdict = posterior ? posterior->verdict : (funnel_verdict){.trusted = true};
    fit->rows = (const double *const *)(predictions->rows = NEW_ARRAY(double *, chains));
    fit->summaries = predictions->summaries = NEW_ARRAY(funnel_summary, width);
    for (size_t chain = 0; chain < chains; chain++) {
        double *cell = predictions->rows[chain] = NEW_ARRAY(double, fit->draws *width);
        for (size_t draw = 0; draw < fit->draws; draw++) {
            size_t used = posterior ? draw * posterior->draws / fit->draws : 0;
            if (simulator_run(simulator, seed, chain * fit->draws + draw, chain, used, error))
                return error->status;
            for (size_t i = 0; i < width; i++) *cell++ = simulator->values[predictions->sources[i]];
        }
    }
    funnel_draws series = {fit->rows, chains, fit->draws, width, width, 1, fit->names};
    return funnel_summarise(&series, command_core_count(), predictions->summaries, error);
}

void predictions_clear(Predictions *predictions) {
    for (size_t i = 0; i < predictions->fit.value_count; i++) {
        free(predictions->names[i]);
        free(predictions->labels[i]);
    }
    for (size_t i = 0; i < predictions->fit.chains; i++) free(predictions->rows[i]);
    free(predictions->sources);
    free(predictions->names);
    free(predictions->labels);
    free(predictions->rows);
    free(predictions->summaries);
}
