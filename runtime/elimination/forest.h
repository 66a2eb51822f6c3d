/* Chains and trees, summed with probabilities in place of their logs: one vector exp for each distinct entry,
 * and one log in all.
 *
 * A node is a variable with the edge to its parent; a root has an edge of ones to a parent of one state. A
 * path is a sequence of nodes with equally many states, each the only child of the next, so that its message
 * can stay in registers. Messages from the ends of paths are multiplied in the inbox of the path that they
 * lead to. */
#pragma once

#include "runtime/elimination/unary.h"

/* A table over an edge, with the parent fastest. Edges that have the same factor share one. */
typedef struct {
    uint32_t start, states, parent_states, part_count, uses;
} ForestBlock;

typedef struct {
    size_t base, stride, parent_stride;
} ForestPart;

typedef struct {
    uint32_t weights, block; /* offsets among the weights and the blocks */
} ForestNode;

typedef struct {
    uint32_t first, count, states, pitch;
    uint32_t inbox, parent_inbox, parent_states, parent_variable; /* a root's parent is NO_STEP */
    uint32_t trail; /* for each node: the weights times the message in, then the message out */
} ForestPath;

typedef struct {
    Unary unary;
    LIST(ForestBlock) blocks;
    LIST(ForestPart) parts; /* block by block */
    LIST(ForestPath) paths; /* children first */
    ForestNode *nodes;
    const uint32_t *variables; /* of each node */
    size_t block_size, inbox_size, trail_size, most_states;
    size_t weights, marginals, entries, entry_adjoints, inboxes, trail, work; /* in the scratch */
} Forest;

/* The planner's order must have a width of 1. */
void forest_plan(Planner *planner, Forest *forest);

/* False if underflow could make the result wrong. */
bool forest_sum(const Forest *forest, const double *table, double *scratch, double *log_sum);
void forest_adjoint(const Forest *forest, double seed, double *table_adjoint, double *scratch);
void forest_draw(const Forest *forest, Rng *rng, double *states, double *scratch);
