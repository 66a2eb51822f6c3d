#include "tools/predict/fitted_rows.h"

#include "tools/common/columns.h"
#include "tools/common/memory.h"
#include "tools/plot/series.h"
#include "tools/predict/fake.h"

#include <math.h>

static const double TOLERANCE = 1e-7;

/* The log likelihood of each observation. Empty if the model has no such terms. */
static Series terms_at(funnel_evaluator *evaluator, const double *point) {
    funnel_error error;
    size_t count;
    const double *terms = evaluator ? funnel_pointwise(evaluator, point, &count, &error) : NULL;
    return series_new(terms, terms ? count : 0, 1);
}

/* Takes the last simulation as the data and the parameters. */
static Series terms_of_all_rows(const Simulator *simulator, const ModelText *source, const NewRows *rows) {
    funnel_error error;
    char *text = fake_model_text(simulator, &error);
    funnel_data *data = text ? fake_data_new(simulator, rows->data, false, &error) : NULL;
    ModelText whole = {text, source->options, data};
    whole.options.engine = FUNNEL_ENGINE_INTERP;
    funnel_model *model = data ? model_text_compile(&whole, NULL, &error) : NULL;
    funnel_evaluator *evaluator = model ? funnel_evaluator_new(model, FUNNEL_MODEL_SCALE, &error) : NULL;
    size_t count = model ? funnel_model_parameter_count(model) : 0;
    size_t *places = model ? model_match_values(model, simulator->model) : NULL;
    double *point = NEW_ARRAY(double, count);
    for (size_t i = 0; i < count; i++) point[i] = places[i] == NO_COLUMN ? NAN : simulator->values[places[i]];
    Series terms = terms_at(evaluator, point);
    free(point);
    free(places);
    funnel_evaluator_free(evaluator);
    funnel_model_free(model);
    funnel_data_free(data);
    free(text);
    return terms;
}

static size_t count_cells(const funnel_model *model) {
    size_t count = 0;
    for (size_t v = 0; v < funnel_model_variable_count(model); v++)
        if (funnel_model_variable(model, v)->observed) count += funnel_model_variable(model, v)->size;
    return count;
}

bool fitted_rows_changed(const Simulator *simulator, const ModelText *source, const NewRows *rows) {
    const Posterior *posterior = &simulator->posterior;
    Series before = terms_at(posterior->evaluator, posterior->point);
    Series after = terms_of_all_rows(simulator, source, rows);
    bool has_a_term_each = after.count >= count_cells(simulator->model), has_changed = false;
    for (size_t i = 0; has_a_term_each && i < before.count && !has_changed; i++) {
        double term = before.sorted[i], slack = TOLERANCE * fmax(1, fabs(term));
        has_changed = series_below(&after, term - slack) == series_up_to(&after, term + slack);
    }
    series_free(&before);
    series_free(&after);
    return has_changed;
}
