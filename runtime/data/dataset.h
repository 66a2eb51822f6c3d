/* The arrays of a funnel_data, as the compiler reads them. */
#pragma once

#include "funnel/data.h"
#include "runtime/support/text.h"

typedef struct {
    const char *name;
    size_t source;    /* index of the file or assignment that gave it */
    bool from_memory; /* given by funnel_data_add or funnel_data_add_text */
    int rank;
    size_t dims[FUNNEL_MAX_RANK], size;
    const double *values; /* row-major; NaN where missing; codes from 1 in a text column */
    size_t missing_count;
    const char *const *labels; /* a text column's distinct cells, sorted; otherwise null */
    size_t label_count;
    size_t first_text;   /* in a text column, the first element that is no number */
    const char *problem; /* why it cannot be used, with the place and a fix; reported only if it is used */
} DataArray;

size_t dataset_count(const funnel_data *data);
const DataArray *dataset_array(const funnel_data *data, size_t index);
const DataArray *dataset_find(const funnel_data *data, const char *name);

size_t dataset_source_count(const funnel_data *data);
const char *dataset_source_name(const funnel_data *data, size_t source); /* a path, or "--set N=3" */

/* Where an element was read: `data.csv, line 12, column "y"`, or `data.json, y[3,1]`. */
void dataset_describe_cell(const funnel_data *data, const DataArray *array, size_t element, Text *out);
