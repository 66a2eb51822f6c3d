/* Sorting, quantiles and normal scores: the part of a summary that depends on order alone. */
#pragma once

#include "runtime/support/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Values in rising order, each with its index in the series that it came from. */
typedef struct {
    double *values;
    uint32_t *indices;
    size_t count;
} Sorted;

/* Room for sorting series of one length. */
typedef struct {
    Sorted sorted, folded;
    uint64_t *items, *spare;
} Sorter;

bool sorter_init(Sorter *sorter, size_t count, Arena *arena);

/* Fills sorter->sorted from finite values between `low` and `high`, in linear time. */
void sorter_sort(Sorter *sorter, const double *values, size_t count, double low, double high);

/* Fills sorter->folded with the distances of sorter->sorted, whose count is even, from its median. */
void sorter_fold(Sorter *sorter);

/* Interpolates linearly between order statistics (Hyndman and Fan's type 7). */
double sorted_quantile(const Sorted *sorted, double probability);

/* Drops the values whose index is `limit` or more. */
void sorted_keep_below(Sorted *sorted, size_t limit);

/* The normal score of each of `count` untied ranks; null if out of memory. */
float *normal_score_table(size_t count, Arena *arena);

/* Writes each value's normal score at its index. Ties share their mean rank. */
void sorted_normal_scores(const Sorted *sorted, const float *table, float *scores);
