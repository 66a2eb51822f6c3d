/* Building a data set from the rows of others. */
#pragma once

#include "funnel/arrays.h"

/* Rows of an array, along its first dimension. With no array, so many rows of missing cells. */
typedef struct {
    const funnel_array *array;
    size_t count;
    const size_t *picked; /* null: the first `count` */
} Rows;

static inline size_t row_count(const funnel_array *array) {
    return array->rank ? array->dims[0] : 1;
}

/* Adds the parts end to end, under the name of the first, which has an array. The result is text if that is.
 */
funnel_status rows_add(funnel_data *data, const Rows *parts, size_t count, funnel_error *error);
funnel_status rows_add_whole(funnel_data *data, const funnel_array *array, funnel_error *error);
