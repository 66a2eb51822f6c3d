#include "funnel/arrays.h"

#include "runtime/data/dataset.h"

#include <string.h>

static funnel_array view(const DataArray *array) {
    if (!array) return (funnel_array){0};
    funnel_array shown = {.name = array->name,
                          .rank = array->rank,
                          .size = array->size,
                          .values = array->values,
                          .labels = array->labels,
                          .label_count = array->label_count,
                          .problem = array->problem};
    memcpy(shown.dims, array->dims, sizeof shown.dims);
    return shown;
}

funnel_array funnel_data_array(const funnel_data *data, size_t index) {
    return view(index < dataset_count(data) ? dataset_array(data, index) : NULL);
}

funnel_array funnel_data_find(const funnel_data *data, const char *name) {
    return view(dataset_find(data, name));
}
