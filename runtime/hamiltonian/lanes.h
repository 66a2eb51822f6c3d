/* Vector loops for the sampler. Arrays are aligned, and padded with zeros to a whole number of Lanes. */
#pragma once

#include "runtime/sampling/chain.h"
#include "runtime/support/processor.h"

enum { LANE_COUNT = 4 };

typedef double Lanes __attribute__((vector_size(LANE_COUNT * sizeof(double)), may_alias));

#define LANES_SUM(lanes) (((lanes)[0] + (lanes)[2]) + ((lanes)[1] + (lanes)[3]))

static inline size_t lanes_for(size_t count) {
    return (count + LANE_COUNT - 1) / LANE_COUNT;
}

/* `count` zeros and their padding, on cache lines of their own. */
static inline Lanes *lanes_new(Arena *arena, size_t count) {
    return arena_alloc(arena, count / CACHE_LINE_DOUBLES + 1, CACHE_LINE);
}
