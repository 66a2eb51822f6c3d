/* Data to predict for. New rows go after those that were fitted, so a known group keeps its parameters, a new
 * one gets its own, and a series goes on from where it ended. */
#pragma once

#include "tools/predict/model_text.h"

enum { MOST_TABLES = 16 };

/* Arrays with the same number of rows are taken to be one table. */
typedef struct {
    size_t before, added;
} Growth;

/* All zero is empty. */
typedef struct {
    funnel_data *data;
    Growth tables[MOST_TABLES];
    size_t table_count;
    char absent[512]; /* the arrays that were not given, and so have missing cells */
} NewRows;

/* Adds the rows of `more` to the fitted data, or `empty_rows` to its longest arrays. A single number in
 * `more` replaces the fitted one, unless both count the rows. */
funnel_status new_rows_append(NewRows *rows, const funnel_data *fitted, const funnel_data *more,
                              size_t empty_rows, funnel_error *error);

/* Copies the data, with missing cells for each array that the model declares and the data lacks: `empty_rows`
 * of them, or else as many as the longest array has rows. Leaves `data` null if nothing is lacking. */
funnel_status new_rows_complete(NewRows *rows, const ModelText *source, size_t empty_rows,
                                funnel_error *error);
