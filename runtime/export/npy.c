/* NumPy's .npy format, version 1.0. It has no place for names, so they go in a text file beside it. */
#include "runtime/export/formats.h"
#include "runtime/support/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIGNATURE "\x93NUMPY"
#define NAMES_SIGNATURE "# columns"

enum { HEADER_BYTES = 128, PREAMBLE_BYTES = 10 };

static void write_header(const funnel_run_shape *shape, Output *output) {
    char header[HEADER_BYTES] = SIGNATURE "\x01";
    header[PREAMBLE_BYTES - 2] = HEADER_BYTES - PREAMBLE_BYTES;
    int end = PREAMBLE_BYTES + snprintf(header + PREAMBLE_BYTES, HEADER_BYTES - PREAMBLE_BYTES,
                                        "{'descr': '<f8', 'fortran_order': False, 'shape': (%zu, %zu, %zu)}",
                                        shape->chains, shape->draws, shape->column_count);
    memset(header + end, ' ', HEADER_BYTES - end);
    header[HEADER_BYTES - 1] = '\n';
    output_write(output, header, sizeof header);
}

static funnel_status write_draws(const DrawSource *source, Output *output, funnel_error *error) {
    const funnel_run_shape *shape = &source->shape;
    size_t piece = source_piece_rows(source), row_size = shape->column_count * sizeof(double);
    double *buffer = calloc(piece, row_size);
    funnel_status status = buffer ? FUNNEL_OK : error_no_memory(error);
    for (size_t chain = 0; chain < shape->chains; chain++) {
        for (size_t first = 0; status == FUNNEL_OK && !output->failure && first < shape->draws;
             first += piece) {
            size_t count = MIN(piece, shape->draws - first);
            const double *rows = source_rows(source, chain, first, count, buffer, error);
            if (rows)
                output_write(output, rows, count * row_size);
            else
                status = error->status;
        }
    }
    free(buffer);
    return status;
}

static funnel_status write_names(const DrawSource *source, const funnel_export_options *options,
                                 funnel_error *error) {
    char *path = export_sibling_path(options->path, ".columns.txt");
    if (!path) return error_no_memory(error);
    Output output;
    funnel_status status = output_open(&output, path, NAMES_SIGNATURE, options, error);
    if (status == FUNNEL_OK) {
        Text names = {0};
        text_add(&names, NAMES_SIGNATURE "\n");
        for (size_t i = 0; i < source->shape.column_count; i++) {
            size_t start = names.length;
            text_add(&names, "%s", source->headings[i]);
            for (char *mark; !names.failed && (mark = strpbrk(names.chars + start, "\r\n"));) *mark = ' ';
            text_add(&names, "\n");
        }
        export_write_text(&output, &names);
        status = output_close(&output, status, error);
    }
    free(path);
    return status;
}

funnel_status export_npy(const DrawSource *source, const funnel_export_options *options,
                         funnel_error *error) {
    Output output;
    funnel_status status = output_open(&output, options->path, SIGNATURE, options, error);
    if (status != FUNNEL_OK) return status;
    write_header(&source->shape, &output);
    status = output_finish(&output, write_draws(source, &output, error), error);
    if (status == FUNNEL_OK) status = write_names(source, options, error);
    return output_close(&output, status, error);
}
