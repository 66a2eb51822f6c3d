/* Rows of one chain in bounded memory. It holds rows 0, stride, 2 stride, ... of those offered, and doubles
 * the stride whenever it is full, so its contents depend on nothing but the rows. */
#pragma once

#include "runtime/sampling/archive.h"

typedef struct {
    size_t width, limit; /* numbers in a row; most rows, which is even */
    size_t offered, count, stride, capacity;
    size_t flag; /* a column, or 0. A row that is dropped passes a mark there to the held row before it. */
    double *rows;
} Trace;

Trace trace_empty(size_t width, size_t limit);
void trace_clear(Trace *trace);

/* Drops the rows and keeps their memory. */
void trace_rewind(Trace *trace);

/* Makes room for `more` offers. False if out of memory. */
bool trace_reserve(Trace *trace, size_t more);

/* Where to write the next row, or null if it is not held. */
double *trace_offer(Trace *trace);

/* Tells the trace what the row was that it did not hold. */
void trace_note_dropped(Trace *trace, const double *row);

/* Offers a copy of the row, which need not be aligned. */
void trace_add(Trace *trace, const void *row);

void trace_transfer(Trace *trace, Archive *archive);
