/* Simulation-based calibration (Talts and others, 2018): draw parameters and data from the model, fit the
 * data, and rank each true value among the draws. The ranks do not depend on the threads. */
#pragma once

#include "tools/check/uniformity.h"
#include "tools/predict/simulator.h"

typedef size_t RankCounts[RANK_STEPS];

/* The quantities are the simulator's values that are no data, and last the log density. That one depends on
 * the data, and so catches a sampler that ignores them. All zero is empty. */
typedef struct {
    Simulator simulator;
    size_t count;
    size_t *values; /* by quantity: the simulator's */
    const char **labels;
    RankCounts *counts;
    size_t fits, untrusted, failures; /* a fit that is not trusted is ranked like any other */
    size_t first_failed;
    funnel_error failure; /* of that repeat */
} Ranks;

/* Clear the ranks either way. */
funnel_status ranks_init(Ranks *ranks, const ModelText *source, const funnel_sample_options *options,
                         size_t repeats, funnel_error *error);
void ranks_clear(Ranks *ranks);
