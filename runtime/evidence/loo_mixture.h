/* Leave-one-out prediction from a run on a mixture of the posteriors that leave observations out (Silva and
 * Zanella, arXiv 2209.09190). Its weights are bounded, so it serves where Pareto smoothing fails. The mixture
 * also has the posterior itself, and parts that leave a fraction of an observation out: those join an
 * outlier's posterior to the rest. */
#pragma once

#include "runtime/evidence/job.h"

enum { MIXTURE_STEPS = 4 };

typedef struct {
    size_t index;

    /* Of the posterior mean of the observation's likelihood to the power -(step + 1) / MIXTURE_STEPS. The
     * last is minus its elpd. */
    double log_means[MIXTURE_STEPS];
} LeftOut;

/* Gives rough log means, from the observation's log likelihood at posterior draws. Needs as many of scratch.
 */
void left_out_start(LeftOut *left_out, size_t count, const double *log_likelihoods, double *scratch);

/* Makes the log means precise. Returns null, or why it could not, as the end of a sentence. */
const char *left_out_refine(Job *job, size_t count, LeftOut *left_out);
