/* A set of named arrays, from files, text or memory. */
#pragma once

#include "funnel/error.h"

enum { FUNNEL_MAX_RANK = 8 };

typedef struct funnel_data funnel_data;

FUNNEL_API funnel_data *funnel_data_new(void);
FUNNEL_API void funnel_data_free(funnel_data *data);

/* Adds the columns of a CSV or TSV file, or the members of a Stan-style JSON file. A call that fails adds
 * nothing. A name that two files give differently is an error only once a model uses it. */
FUNNEL_API funnel_status funnel_data_read(funnel_data *data, const char *path, funnel_error *error);

/* Adds "NAME=VALUE", where VALUE is a number or a JSON array. It overrides a file's NAME. */
FUNNEL_API funnel_status funnel_data_set(funnel_data *data, const char *assignment, funnel_error *error);

/* Adds a copy of a row-major array, in which NaN marks a missing value. */
FUNNEL_API funnel_status funnel_data_add(funnel_data *data, const char *name, int rank, const size_t *dims,
                                         const double *values, funnel_error *error);

/* Adds a text column of UTF-8 strings, in which null marks a missing value. */
FUNNEL_API funnel_status funnel_data_add_text(funnel_data *data, const char *name, size_t count,
                                              const char *const *cells, funnel_error *error);

/* An array's row-major values, borrowed from the data; null if it has no usable one. `size` may be null. */
FUNNEL_API const double *funnel_data_values(const funnel_data *data, const char *name, size_t *size);
