/* Looking into a data set, and reading a part of a large table. */
#pragma once

#include "funnel/data.h"

/* Borrowed from the data. */
typedef struct {
    const char *name; /* null if there is no such array */
    int rank;
    size_t dims[FUNNEL_MAX_RANK], size;
    const double *values;      /* row-major; NaN where missing; codes from 1 in a text column */
    const char *const *labels; /* a text column's distinct cells, sorted; otherwise null */
    size_t label_count;
    const char *problem; /* why it cannot be used, or null */
} funnel_array;

/* Arrays count from 0, in the order in which they were added. */
FUNNEL_API funnel_array funnel_data_array(const funnel_data *data, size_t index);
FUNNEL_API funnel_array funnel_data_find(const funnel_data *data, const char *name);

/* As funnel_data_read on a CSV or TSV file's first line and the rows that start in one of `shares` equal
 * stretches of its other bytes. Nothing else is read. It fails if a stretch ends within a quoted cell. */
FUNNEL_API funnel_status funnel_data_read_share(funnel_data *data, const char *path, size_t share,
                                                size_t shares, funnel_error *error);
