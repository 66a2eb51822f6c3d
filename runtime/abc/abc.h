/* What approximate Bayesian computation knows of a model. */
#pragma once

#include "funnel/abc.h"
#include "runtime/density.h"

typedef struct {
    const size_t *items;
    size_t count;
} ValueIndices;

typedef struct {
    /* On the model's scale. Its `parts.simulate` draws everything, and its `logp` is the prior of the
     * proposed values alone. */
    const Density *simulator;

    /* Among the simulator's values. The first `proposed_count` of those saved are the ones that PMC proposes.
     */
    ValueIndices saved, summaries;
    size_t proposed_count;
    const double *observed; /* of each summary */
} AbcModel;

funnel_abc *abc_run(const AbcModel *model, const funnel_abc_options *options, funnel_error *error);
