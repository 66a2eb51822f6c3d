/* The order in which to sum out the variables that share a factor with another. */
#pragma once

#include "runtime/elimination/elimination.h"
#include "runtime/support/arena.h"

#include <stdbool.h>

enum { ORDER_MAX_WIDTH = 20 }; /* log2 of ELIMINATION_MAX_TABLE */

/* Step s sums out variables[s]. That leaves a table over rest[rest_starts[s]] up to rest[rest_starts[s + 1]].
 */
typedef struct {
    size_t count;
    uint32_t *variables, *rest_starts, *rest;
    size_t width; /* the most variables in such a table; 1 in a forest */
    size_t cost;  /* joint states, over all steps */
} Order;

/* Every variable in a scope must have two states or more. False if the problem is too dear. */
bool order_find(Arena *arena, const EliminationProblem *problem, Order *order);
