/* FBM's way to pick numbers out of a text file: [FILE][@[-]FIRST[:[LAST]]][,ITEM]..., or "." for the
 * defaults. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MOST_ITEMS = 10 };

typedef struct {
    char file[4096];
    long first, last;                  /* lines, from 1 */
    bool inverted;                     /* all lines but those */
    long items[MOST_ITEMS], next_item; /* from 1; item 0 is the number 0 */
    size_t item_count;
} Numin;

#define NUMIN_DEFAULT ((Numin){.file = "data", .first = 1, .last = LONG_MAX, .next_item = 1})

/* What the text leaves out is taken from `before`, whose items it follows on from. */
Numin numin_parse(const char *text, size_t item_count, const Numin *before);

/* Gives a row of MOST_ITEMS numbers for each line, which the caller frees. */
double *numin_read(const Numin *numin, size_t *row_count);
