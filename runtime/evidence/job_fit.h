/* Independent draws as a funnel_fit of one chain, which lives in the job's arena. */
#pragma once

#include "funnel/sample.h"
#include "runtime/evidence/job.h"

/* Room for the values of so many draws. Fails if they are too many. */
double *job_rows(Job *job, const Density *density, size_t draws);

/* `problem` is null for a fit that is trusted. Draws that were resampled from weights worth `effective` draws
 * have their errors widened to match; it is infinite for other draws. */
funnel_fit job_fit(Job *job, const Density *density, size_t draws, const double *rows, double effective,
                   const char *problem);

/* What the weights are worth in equal ones. */
double effective_count(size_t count, const double *log_weights);

/* Systematic resampling. Returns `draws` indices, in random order. */
size_t *job_resample(Job *job, size_t count, const double *log_weights, size_t draws);
