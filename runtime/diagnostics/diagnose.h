/* Summaries and the verdict for the kept draws of any sampler. */
#pragma once

#include "funnel/summary.h"
#include "runtime/density.h"

enum { DIAGNOSIS_ESS_GOAL = 400 }; /* of an open-ended run, however few its chains */

/* Only `values` is required. A table with no columns is absent, and the checks that need it are skipped. */
typedef struct {
    funnel_draws values;        /* with names */
    const bool *value_is_fixed; /* constant by construction; may be null */

    /* The first `continuous_count` values are continuous parameters, which must move. The rest are discrete
     * or reported, and may rightly be constant or change rarely. */
    size_t continuous_count;

    /* As many draws as `values`, with names. These are read if present, and others are ignored:
     *   lp__           the log density
     *   energy__       the Hamiltonian, for E-BFMI
     *   divergent__    not 0 if the transition diverged or ran out of step halvings
     *   saturated__    not 0 if it stopped at the depth limit
     *   rejection__    the share of the transition's proposals that were rejected
     *   violations__   how often an event rate was found above its bound, among `flips__` events
     *   inner_drift__  what the second half of an inner chain changed, which has mean 0 if it is long enough
     *   log_weight__   the draw's log importance weight, if draws are weighted */
    funnel_draws statistics;

    /* For the score identities. Positions may be an evenly thinned subset of the draws; about 1,000 a chain
     * are enough. A sampler that has gradients gives `positions` (named by coordinate) and `scores`, in
     * whatever coordinates each chain ran in. One that has none gives whole positions in the model's own
     * unconstrained coordinates, and the model's FUNNEL_NON_CENTRED `density` (or any density, if it has no
     * sites). */
    funnel_draws positions, scores;
    const Density *density;

    bool written_program; /* the user chose the sampler, so advice may be to use the default one */
    double wanted_ess;    /* the least bulk and tail ESS of any variable, if more than the verdict needs */
    size_t threads;
} DiagnosisInput;

typedef struct {
    funnel_summary *summaries; /* one per value */
    funnel_verdict verdict;

    /* Every problem found, or the lack of `wanted_ess`, is of a kind that a longer run may cure. Then
     * `length_factor` (over 1) estimates how many times the present length it needs. */
    bool more_draws_help;
    double length_factor;

    bool caution_helps; /* smaller steps or a fresh warm-up may cure a problem: divergences, a stuck chain */
} Diagnosis;

/* Deterministic, whatever the number of threads. Fails only for lack of memory. */
funnel_status diagnose(const DiagnosisInput *input, Diagnosis *diagnosis, funnel_error *error);
void diagnosis_clear(Diagnosis *diagnosis);

/* Adds to the verdict that there is a mode which this coordinate parts from all the draws. */
funnel_status diagnosis_add_missed_mode(Diagnosis *diagnosis, const char *coordinate, funnel_error *error);
