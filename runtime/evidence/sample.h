/* Draws from the posterior or the prior, and a Gaussian fitted to them. The first halves of the chains shape
 * the estimators and the second halves feed them, since using one draw for both would bias the result. */
#pragma once

#include "runtime/evidence/averages.h"
#include "runtime/evidence/gaussian.h"
#include "runtime/evidence/stand_in.h"

/* What is known at some points. The density is unnormalised. */
typedef struct {
    size_t count;
    double *logp, *log_likelihood;
    double *distance; /* squared, from the centre of the Gaussian, in its own units */
} Measures;

typedef struct {
    double weight; /* of the likelihood: 1 or 0 */
    Positions run; /* its positions have become points, with the first halves before the second */
    Measures first, second;
    Gaussian gaussian;
    const char *problem;
} Sample;

/* Leaves the job's sites as the sample has them. With no `draws`, the sampler chooses how many. */
Sample sample_new(Job *job, double weight, size_t draws);

/* Draws per chain that should bring an error down to the wanted one, or 0 if none are needed or affordable.
 */
size_t sample_longer(const Job *job, const Sample *sample, double se, double wanted_se);

typedef enum { PROPOSE_GAUSSIAN, PROPOSE_STUDENT, PROPOSE_BALL } Proposal;

/* Measures independent draws about the Gaussian. The ball has a squared radius of size + 1. */
Measures sample_propose(Job *job, const Sample *sample, Proposal proposal);

double proposal_log_density(const Gaussian *gaussian, Proposal proposal, double distance);

/* The log of the density over the proposal's, at each point. */
double *sample_log_ratios(Job *job, const Sample *sample, const Measures *measures, Proposal proposal);
