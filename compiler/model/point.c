/* Parameter values from named arrays. */
#include "compiler/model/model.h"
#include "runtime/support/error.h"

#include <string.h>

static bool has_shape(const DataArray *array, const funnel_variable *variable) {
    return array->size == variable->size &&
           (array->size <= 1 || (array->rank == variable->rank &&
                                 !memcmp(array->dims, variable->dims, array->rank * sizeof(size_t))));
}

static funnel_status read_variable(const DataArray *array, const funnel_variable *variable, double *values,
                                   funnel_error *error) {
    if (!has_shape(array, variable))
        return error_set(error, FUNNEL_BAD_INPUT,
                         "`%s` has %zu element%s in %d dimension%s, but is given %zu in %d", variable->name,
                         variable->size, variable->size == 1 ? "" : "s", variable->rank,
                         variable->rank == 1 ? "" : "s", array->size, array->rank);
    for (size_t i = 0; i < array->size; i++) values[variable->offset + i] = array->values[i];
    return FUNNEL_OK;
}

static funnel_status read_array(const funnel_model *model, const DataArray *array, double *values,
                                funnel_error *error) {
    if (array->problem || array->labels)
        return error_set(error, FUNNEL_BAD_INPUT, "%s: %s", array->name,
                         array->problem ? array->problem : "a value must be a number");
    for (size_t i = 0; i < model->shown_count; i++) {
        const funnel_variable *variable = &model->placements.items[i].shown;
        if (variable->kind != FUNNEL_REPORTED && !strcmp(variable->name, array->name))
            return read_variable(array, variable, values, error);
    }
    for (size_t i = 0; i < model->parameter_count; i++)
        if (!strcmp(model->value_names[i], array->name) || !strcmp(model->value_labels[i], array->name))
            return read_variable(array, &(funnel_variable){.name = array->name, .offset = i, .size = 1},
                                 values, error);
    const char *nearest = spelling_nearest(array->name, model->value_names, model->parameter_count);
    return error_set(error, FUNNEL_BAD_INPUT, "`%s` is not a parameter that is sampled%s%s%s", array->name,
                     nearest ? "; did you mean `" : "", nearest ? nearest : "", nearest ? "`?" : "");
}

funnel_status funnel_model_read_point(const funnel_model *model, const funnel_data *point, double *values,
                                      funnel_error *error) {
    for (size_t i = 0; i < model->parameter_count; i++) values[i] = NAN;
    funnel_status status = FUNNEL_OK;
    for (size_t i = 0; i < dataset_count(point) && status == FUNNEL_OK; i++)
        status = read_array(model, dataset_array(point, i), values, error);
    return status;
}
