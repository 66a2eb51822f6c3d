/* FBM's quantities: a string of LETTER[MODIFIER][@[LOW[:[HIGH]]]], each giving one or more numbers per
 * iteration. */
#pragma once

#include "tools/fbm/distribution.h"

typedef struct {
    char letter;
    long modifier, element; /* -1 if there is none */
    size_t column;          /* in a row, or SIZE_MAX if the value is computed */
} Quantity;

typedef struct {
    Log *log;
    Quantity *items; /* an array has one for each element */
    size_t count;
    Formula likelihood; /* of one case, if a quantity needs it */
} Quantities;

Quantities quantities_parse(Log *log, const char *text);
void quantities_free(Quantities *quantities);

double quantity_value(const Quantities *quantities, size_t index, const double *row);
void quantity_name(const Quantity *quantity, char *name, size_t size);
