/* A rank's share of a table, and the few rows that every rank has. These anchors hold each column's least and
 * greatest cell and every label, so Max(group) and the codes of a text column are the same everywhere. */
#pragma once

#include "tools/common/rows.h"
#include "tools/predict/model_text.h"

/* All zero is empty. */
typedef struct {
    funnel_data *share, *anchors; /* the second has only the columns that the model reads */
    size_t *own_rows, own_count;  /* of the share, without its anchors */
    double fingerprint;           /* the leader's is of the whole table, however it is shared out */
} SharedTable;

/* Every rank calls this together. Clear the table either way. */
funnel_status shared_table_init(SharedTable *table, const char *path, const char *model_text,
                                funnel_error *error);
void shared_table_clear(SharedTable *table);

/* The `rest` of the data, and a table of the anchors and some rows of the share. Null on failure. */
funnel_data *shared_table_data(const SharedTable *table, const funnel_data *rest, const size_t *rows,
                               size_t count, bool anchors_last, funnel_error *error);
