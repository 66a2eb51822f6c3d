/* Hand-written models whose evidence is known. */
#pragma once

#include "runtime/density.h"

enum { KNOWN_MOST_SIZE = 10 };

/* A log density. It adds its gradient to `grad`. */
typedef double KnownTerm(const double *x, double *grad);

typedef struct {
    const char *name;
    double log_evidence;
    size_t dim, discrete_count; /* a discrete parameter runs from 0 to 3 */
    KnownTerm *prior, *likelihood;
    double (*draw)(Rng *rng, double *x);
    bool exact;
    size_t observations;
    void (*pointwise)(void *workspace, const double *x, double *log_likelihood);
} Known;

extern const Known known_mean, known_outlier, known_ten_means, known_schools, known_proportion, known_choice,
    known_tilted, known_shaped, known_quartic, known_two_modes, known_flat, known_ridge;

extern const double known_outlier_data[5];

Density known_density(const Known *known);
