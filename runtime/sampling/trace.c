#include "runtime/sampling/trace.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

Trace trace_empty(size_t width, size_t limit) {
    return (Trace){.width = width, .limit = limit - limit % 2, .stride = 1};
}

void trace_clear(Trace *trace) {
    free(trace->rows);
    *trace = trace_empty(trace->width, trace->limit);
}

void trace_rewind(Trace *trace) {
    trace->offered = trace->count = 0;
    trace->stride = 1;
}

bool trace_reserve(Trace *trace, size_t more) {
    size_t capacity = more < trace->limit - trace->count ? trace->count + more : trace->limit;
    if (capacity <= trace->capacity) return true;
    double *rows = reallocarray(trace->rows, capacity, trace->width * sizeof(double));
    if (!rows) return false;
    trace->rows = rows;
    trace->capacity = capacity;
    return true;
}

static void pass_mark(const Trace *trace, const void *dropped, size_t held) {
    double mark;
    memcpy(&mark, (const char *)dropped + trace->flag * sizeof mark, sizeof mark);
    if (trace->flag && mark != 0) trace->rows[held * trace->width + trace->flag] = mark;
}

static void halve(Trace *trace) {
    for (size_t i = 1; i < trace->count; i += 2) pass_mark(trace, trace->rows + i * trace->width, i - 1);
    trace->count /= 2;
    trace->stride *= 2;
    for (size_t i = 1; i < trace->count; i++)
        memcpy(trace->rows + i * trace->width, trace->rows + 2 * i * trace->width,
               trace->width * sizeof(double));
}

static bool takes_offer(Trace *trace) {
    return !(trace->offered++ & (trace->stride - 1));
}

static double *new_row(Trace *trace) {
    if (trace->count == trace->limit) halve(trace);
    return trace->rows + trace->count++ * trace->width;
}

double *trace_offer(Trace *trace) {
    return takes_offer(trace) ? new_row(trace) : NULL;
}

void trace_note_dropped(Trace *trace, const double *row) {
    pass_mark(trace, row, trace->count - 1);
}

void trace_add(Trace *trace, const void *row) {
    if (takes_offer(trace))
        memcpy(new_row(trace), row, trace->width * sizeof(double));
    else
        pass_mark(trace, row, trace->count - 1);
}

void trace_transfer(Trace *trace, Archive *archive) {
    archive_count(archive, &trace->offered, SIZE_MAX / 4);
    if (archive_is_restoring(archive)) {
        trace->count = 0;
        if (!trace_reserve(trace, trace->offered)) archive->failed = true;
        if (archive->failed) return;
        for (trace->stride = 1; (trace->offered + trace->stride - 1) / trace->stride > trace->limit;)
            trace->stride *= 2;
        trace->count = (trace->offered + trace->stride - 1) / trace->stride;
    }
    ARCHIVE_ARRAY(archive, trace->rows, trace->count * trace->width);
}
