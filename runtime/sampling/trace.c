#include "runtime/sampling/trace.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_TRACE_BYTES = 1 << 25 };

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

/* Touching small pages one by one costs as much as sampling. The advice covers the whole of the allocation's
 * first page, so that its mapping stays in one piece. */
static void ask_for_huge_pages(void *rows, size_t bytes) {
    size_t offset = (uintptr_t)rows % (size_t)getpagesize();
    if (bytes >= HUGE_TRACE_BYTES) madvise((char *)rows - offset, offset + bytes, MADV_HUGEPAGE);
}

bool trace_reserve(Trace *trace, size_t more) {
    size_t capacity = more < trace->limit - trace->count ? trace->count + more : trace->limit;
    if (capacity <= trace->capacity) return true;
    double *rows = reallocarray(trace->rows, capacity, trace->width * sizeof(double));
    if (!rows) return false;
    ask_for_huge_pages(rows, capacity * trace->width * sizeof(double));
    trace->rows = rows;
    trace->capacity = capacity;
    return true;
}

static void halve(Trace *trace) {
    trace->count /= 2;
    trace->stride *= 2;
    for (size_t i = 1; i < trace->count; i++)
        memcpy(trace->rows + i * trace->width, trace->rows + 2 * i * trace->width,
               trace->width * sizeof(double));
}

double *trace_offer(Trace *trace) {
    if (trace->offered++ & (trace->stride - 1)) return NULL;
    if (trace->count == trace->limit) halve(trace);
    return trace->rows + trace->count++ * trace->width;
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
