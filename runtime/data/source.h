/* Between the readers and the data set: what one file or assignment holds. */
#pragma once

#include "runtime/data/column.h"

#include <stdio.h>

/* All zero is empty. */
typedef struct {
    Column *columns; /* those with no name are dropped */
    size_t column_count;
    LineMark *marks; /* of a table; otherwise null */
    size_t mark_count;
    bool from_memory;
    bool overrides; /* its names win over those of other sources */
} DataSource;

/* An open file that can be read more than once. */
typedef struct {
    const char *path;
    FILE *stream;
    long start; /* of the text, after any byte-order mark */
} DataFile;

funnel_status table_read(const DataFile *file, DataSource *source, funnel_error *error);
funnel_status json_read(const DataFile *file, DataSource *source, funnel_error *error);

/* Reads one value, not an object, into a column that has its name. */
funnel_status json_read_value(const DataFile *file, Column *column, funnel_error *error);

/* Null if out of memory. It may move the earlier columns. */
Column *source_add_column(DataSource *source);
void source_clear(DataSource *source);

/* Takes what the source holds, whether or not it succeeds. */
funnel_status dataset_adopt(funnel_data *data, const char *name, DataSource *source, funnel_error *error);
