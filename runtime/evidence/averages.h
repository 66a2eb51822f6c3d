/* Means of weights that are given as logs, with their errors. */
#pragma once

#include "runtime/evidence/job.h"

/* A log, with its standard error, and why it is not to be trusted if it is not. */
typedef struct {
    double value, se;
    const char *problem;
} Estimate;

double log_sum_exp(size_t count, const double *logs);

/* The log of the mean of independent weights. */
Estimate mean_of_independent(size_t count, const double *logs);

/* The same for `chains` equal series, end to end, allowing for autocorrelation. */
Estimate mean_of_chains(Job *job, size_t chains, size_t count, const double *logs);

/* Whether all weights are so near their mean that they have no tail to speak of. */
bool weights_are_harmless(size_t count, const double *logs, double log_mean);

/* As mean_of_independent, with a problem if the weights' tail is too heavy. It may first smooth that tail. */
Estimate mean_of_importance(Job *job, size_t count, const double *logs, bool smooth);

/* The log of a's quantity over b's. */
Estimate estimate_ratio(Estimate a, Estimate b);

/* Whether two independent estimates are within chance of each other. */
bool estimates_agree(Estimate a, Estimate b);

double quantile_in_place(size_t count, double *values, double probability);
double quantile(Job *job, size_t count, const double *values, double probability);
double variance_of(size_t count, const double *values);
