#include "runtime/elimination/forest.h"
#include "runtime/elimination/key_set.h"

#include <string.h>

typedef struct {
    size_t block, first_part;
} KnownBlock;

typedef struct {
    Planner *planner;
    Forest *forest;
    KeySet hashes;
    LIST(KnownBlock) known; /* by hash */
} Builder;

static uint32_t parent_of(const Order *order, size_t step) {
    return order->rest_starts[step] < order->rest_starts[step + 1] ? order->rest[order->rest_starts[step]]
                                                                   : NO_STEP;
}

static uint64_t mix(uint64_t hash, uint64_t value) {
    return (hash ^ hash >> 29 ^ value) * 0xbf58476d1ce4e5b9U;
}

static bool same_block(const Forest *forest, KnownBlock known, ForestBlock block, size_t first_part) {
    ForestBlock old = forest->blocks.items[known.block];
    return old.states == block.states && old.parent_states == block.parent_states &&
           old.part_count == block.part_count &&
           (!block.part_count ||
            !memcmp(forest->parts.items + known.first_part, forest->parts.items + first_part,
                    block.part_count * sizeof(ForestPart)));
}

/* Returns the offset of the edge's block. */
static uint32_t find_block(Builder *builder, uint32_t variable, uint32_t parent) {
    Planner *planner = builder->planner;
    Forest *forest = builder->forest;
    const size_t *states = planner->problem.state_counts;
    ForestBlock block = {forest->block_size, states[variable], parent == NO_STEP ? 1 : states[parent], 0, 1};
    KnownBlock fresh = {forest->blocks.count, forest->parts.count};
    uint64_t hash = mix(mix(0, block.states), block.parent_states);
    const EliminationFactor *factor;
    EACH_OWNED(factor, planner, variable) {
        if (factor->term_count != 2) continue;
        ForestPart part = {factor->base, planner_stride(planner, factor, variable),
                           planner_stride(planner, factor, parent)};
        LIST_PUSH(planner->kept, forest->parts, part);
        hash = mix(mix(mix(hash, part.base), part.stride), part.parent_stride);
        block.part_count++;
    }
    size_t number = key_set_add(planner->temporary, &builder->hashes, hash);
    if (number == builder->known.count) {
        LIST_PUSH(planner->temporary, builder->known, fresh);
    } else if (same_block(forest, builder->known.items[number], block, fresh.first_part)) {
        size_t shared = builder->known.items[number].block;
        forest->parts.count = fresh.first_part;
        forest->blocks.items[shared].uses++;
        return forest->blocks.items[shared].start;
    }
    LIST_PUSH(planner->kept, forest->blocks, block);
    forest->block_size += (size_t)block.states * block.parent_states;
    return block.start;
}

static void form_paths(Planner *planner, const UnaryPlace *places, Forest *forest) {
    const Order *order = &planner->order;
    const size_t *states = planner->problem.state_counts;
    uint32_t *children = ARENA_NEW(planner->temporary, uint32_t, planner->problem.variable_count);
    uint32_t *inboxes = ARENA_NEW(planner->temporary, uint32_t, planner->problem.variable_count);
    for (size_t s = 0; s < order->count; s++)
        if (parent_of(order, s) != NO_STEP) children[parent_of(order, s)]++;
    forest->inbox_size = 1; /* the roots send to the first */
    for (size_t s = 0; s < order->count; s++) {
        uint32_t v = order->variables[s], parent = parent_of(order, s);
        if (!s || parent_of(order, s - 1) != v || children[v] != 1 ||
            states[order->variables[s - 1]] != states[v]) {
            inboxes[v] = forest->inbox_size;
            forest->inbox_size += states[v];
            LIST_PUSH(planner->kept, forest->paths,
                      (ForestPath){.first = s,
                                   .states = states[v],
                                   .pitch = places[v].pitch,
                                   .inbox = inboxes[v],
                                   .trail = forest->trail_size});
        }
        ForestPath *path = forest->paths.items + forest->paths.count - 1;
        path->count++;
        path->parent_variable = parent;
        path->parent_states = parent == NO_STEP ? 1 : states[parent];
        forest->trail_size += path->states + path->parent_states;
        if (states[v] > forest->most_states) forest->most_states = states[v];
    }
    LIST_EACH (path, forest->paths) {
        if (path->parent_variable != NO_STEP) path->parent_inbox = inboxes[path->parent_variable];
    }
}

void forest_plan(Planner *planner, Forest *forest) {
    const Order *order = &planner->order;
    UnaryPlace *places = ARENA_NEW(planner->temporary, UnaryPlace, planner->problem.variable_count);
    unary_plan(planner, true, &forest->unary, places);
    forest->variables = arena_copy(planner->kept, order->variables, order->count, sizeof *order->variables);
    forest->nodes = ARENA_NEW(planner->kept, ForestNode, order->count);
    Builder builder = {.planner = planner, .forest = forest};
    for (size_t s = 0; s < order->count; s++) {
        uint32_t v = order->variables[s];
        forest->nodes[s] = (ForestNode){places[v].start, find_block(&builder, v, parent_of(order, s))};
    }
    form_paths(planner, places, forest);
    forest->weights = planner_reserve(planner, forest->unary.size);
    forest->marginals = planner_reserve(planner, forest->unary.size);
    forest->entries = planner_reserve(planner, forest->block_size);
    forest->entry_adjoints = planner_reserve(planner, forest->block_size);
    forest->inboxes = planner_reserve(planner, forest->inbox_size);
    forest->trail = planner_reserve(planner, forest->trail_size);
    forest->work = planner_reserve(planner, 2 * forest->most_states);
}
