/* An array while it is being read: numbers, or the codes of text cells. All zero is empty. */
#pragma once

#include "runtime/data/dataset.h"
#include "runtime/data/labels.h"

typedef struct {
    size_t row, line; /* from this row on, each row is one line */
} LineMark;

typedef struct {
    char *name, *problem;
    int rank;
    size_t dims[FUNNEL_MAX_RANK];
    double *values;
    size_t size, capacity;

    LabelSet labels;
    size_t first_text;
    bool has_words; /* some label is no number; the first is at `first_text` */
    bool not_utf8;  /* some label was dropped for that reason */
    bool failed;    /* out of memory */
} Column;

bool column_grow(Column *column);

static inline void column_add(Column *column, double value) {
    if (column->size < column->capacity || column_grow(column)) column->values[column->size++] = value;
}

/* A column takes either numbers or labels, and NaN with both. */
void column_add_label(Column *column, const char *text, size_t length);

/* Keeps the first problem only. */
void column_refuse(Column *column, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sorts the labels and renumbers their codes. False if memory ran out at any point. */
bool column_finish(Column *column);

void column_clear(Column *column);

/* A terminated copy in composed form (NFC), so that names which look the same are the same. Null if the
 * text is not UTF-8, or for want of memory. */
char *column_compose(const char *text, size_t length);
