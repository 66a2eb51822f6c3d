/* The high-precision values in values.txt. */
#pragma once

#include "runtime/support/arena.h"

#include <stdbool.h>

enum { CASE_MAX_VARIABLES = 4 };

typedef struct {
    char name[8];
    bool is_data;
    int rank;
    size_t dims[2], size;
    size_t input, slope; /* its places in a row */
} CaseVariable;

typedef struct {
    const char *kind, *expression;
    CaseVariable variables[CASE_MAX_VARIABLES];
    size_t variable_count;
    size_t value, width; /* a row has its inputs, then the value, then the slopes */
    LIST(const double *) rows;
} Case;

/* Read on first use, and kept. */
size_t case_count(void);
const Case *case_at(size_t index);

/* Fails the test, naming the row, unless `got` is within `tolerance` of the row's entry at `column`. */
void case_check(const Case *reference, const double *row, size_t column, double got, double tolerance,
                const char *route);
