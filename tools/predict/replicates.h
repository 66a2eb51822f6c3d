/* Simulated copies of each observed variable, for predictive checks. */
#pragma once

#include "tools/plot/plots.h"
#include "tools/predict/simulator.h"

typedef struct {
    Replicates *items; /* they borrow from the simulator */
    size_t count;
} ReplicateList;

/* Clear the list either way. */
funnel_status replicates_init(ReplicateList *list, Simulator *simulator, uint64_t seed, funnel_error *error);
void replicates_clear(ReplicateList *list);
