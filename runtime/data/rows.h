/* A delimited file as a stream of rows. */
#pragma once

#include "runtime/data/cell.h"
#include "runtime/data/source.h"

/* Valid during the call that receives it. A blank line has no cells. */
typedef struct {
    const Cell *cells; /* trimmed */
    size_t count;
    size_t used; /* cells up to the last that is not empty */
    size_t line; /* where it starts */
    bool starts_quoted;
} Row;

typedef struct {
    char separator;    /* a space stands for any run of spaces */
    size_t first_line; /* earlier lines are passed over */
    bool lenient;      /* a stray quotation mark is text, not an error */
} RowFormat;

/* Returns false to stop. */
typedef bool RowHandler(void *context, const Row *row);

funnel_status rows_scan(const DataFile *file, RowFormat format, RowHandler *handle, void *context,
                        funnel_error *error);
