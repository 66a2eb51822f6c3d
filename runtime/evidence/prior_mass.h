/* A model's prior need not integrate to 1 as it is written: a constraint may cut it, and `logprior` or a bare
 * energy may change it. */
#pragma once

#include "runtime/evidence/averages.h"

/* Fails the job, naming the parameter, if the prior does not fall away along some coordinate. */
void prior_refuse_improper(Job *job);

/* A problem if the prior does not fall away along an axis, which suggests an infinite mass without proving
 * it. */
const char *prior_doubt(Job *job);

/* The log of the mass. Fails the job if it cannot be found. */
Estimate prior_mass(Job *job, double wanted_se);
