/* Finding the columns of a fit by name. */
#pragma once

#include "funnel/sample.h"

#define NO_COLUMN SIZE_MAX

/* The elements of one array are neighbours, with the same name up to the bracket. */
typedef struct {
    size_t first, end;
} ColumnRange;

ColumnRange columns_of_array(const funnel_fit *fit, size_t first);

/* A value or statistic by its name or label, or a whole array. Empty if there is none. */
ColumnRange columns_named(const funnel_fit *fit, const char *name);

/* For many look-ups among `count` names, which it borrows. */
typedef struct {
    const char *const *names;
    size_t count, *order;
} NameIndex;

NameIndex name_index_new(const char *const *names, size_t count);
size_t name_index_find(const NameIndex *index, const char *name); /* or NO_COLUMN */
void name_index_free(NameIndex *index);

/* Takes the next name from a list such as "mu a[St Louis] L[2,1]". The caller frees it. Null at the end. */
char *names_next(const char **list);
