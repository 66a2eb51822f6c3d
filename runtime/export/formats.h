/* What each format's writer reads, whether from memory or from a run file. */
#pragma once

#include "runtime/export/output.h"
#include "runtime/store/view.h"
#include "runtime/support/text.h"

typedef struct {
    funnel_run_shape shape;
    const char *const *headings; /* the names or the labels */
    uint64_t seed;
    size_t threads;

    const double *const *rows; /* in memory, or else: */
    funnel_run *run;
    const View *view;
} DrawSource;

/* Rows in a piece, which is as much as is read or formatted at a time. */
size_t source_piece_rows(const DrawSource *source);

/* The rows, in `buffer` unless they are in memory already; null on failure. */
const double *source_rows(const DrawSource *source, size_t chain, size_t first, size_t count, double *buffer,
                          funnel_error *error);

/* "out/fit.csv" with its extension, if it has one, changed to `ending`. The caller frees it. */
char *export_sibling_path(const char *path, const char *ending);

/* Writes the text, and clears it. */
void export_write_text(Output *output, Text *text);

typedef struct {
    size_t first_chain, chain_count;
    bool numbered;       /* each row starts with its chain, iteration and draw */
    const size_t *order; /* of the columns; null: as they are */
} CsvRows;

funnel_status csv_write_rows(const DrawSource *source, CsvRows what, Output *output, funnel_error *error);

/* Adds a cell that a spreadsheet will show as text. */
void csv_add_heading(Text *line, const char *heading);

#define CSV_SIGNATURE ".chain,.iteration,.draw"

funnel_status export_csv(const DrawSource *source, const funnel_export_options *options, funnel_error *error);
funnel_status export_cmdstan(const DrawSource *source, const funnel_export_options *options,
                             funnel_error *error);
funnel_status export_npy(const DrawSource *source, const funnel_export_options *options, funnel_error *error);
