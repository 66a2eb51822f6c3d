/* The distinct cells of a text column. All zero is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t hash, number; /* the number is the code plus 1, and 0 in a free slot */
} LabelSlot;

typedef struct {
    size_t count;
    char *chars; /* the labels end to end, each with its terminator */
    size_t size, capacity;
    size_t *starts;   /* by code */
    LabelSlot *slots; /* a hash table that is at most half full */
    size_t slot_count;
    const char **sorted;
} LabelSet;

/* Codes count from 0 in order of arrival. The text has no zero byte. Negative if memory ran out. */
int64_t labels_code(LabelSet *labels, const char *text, size_t length);

/* Sets `sorted`, and turns each code, but for NaN, into its label's place there, from 1. No label may be
 * added afterwards. False if memory ran out. */
bool labels_sort(LabelSet *labels, double *codes, size_t count);

void labels_clear(LabelSet *labels);
