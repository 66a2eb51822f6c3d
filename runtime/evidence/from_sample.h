/* Estimators of the log of the integral of a sample's density. */
#pragma once

#include "runtime/evidence/sample.h"

typedef Estimate SampleEstimator(Job *job, const Sample *sample);

SampleEstimator estimate_by_bridge, estimate_by_thames, estimate_by_importance, estimate_by_chib,
    estimate_by_lenk, estimate_by_harmonic_mean;

/* Replaces the sample with longer ones until the error is small enough, as far as that is affordable. The
 * result has a problem if the sample has one, or if too few terms carry its weight. */
Estimate estimate_from_sample(Job *job, SampleEstimator *estimator, Sample *sample, double wanted_se);
