/* R-hat and effective sample size of split chains (Vehtari, Gelman, Simpson, Carpenter and Buerkner, 2021).
 * Series are in single precision and of about unit scale, which doubles the speed and leaves five digits. */
#pragma once

#include "runtime/support/arena.h"

#include <stdbool.h>

/* A series is `count` half chains of `length` draws, end to end. */
typedef struct {
    size_t count, length;
    float *centred; /* each half less its mean, and followed by zeros */
    size_t padded_length;
    double within, pooled; /* the variances W and V of the series last loaded */
    double *autocovariances;
    struct Spectrum *spectrum; /* made for the first series that needs it */
    Arena *arena;
} Halves;

/* The length must be at least 2. The arena must outlast the halves. */
bool halves_init(Halves *halves, size_t count, size_t length, Arena *arena);

void halves_load(Halves *halves, const float *series);

/* Of the series last loaded. R-hat is NaN if it is constant, and infinite if only each half is. */
double halves_rhat(const Halves *halves);

/* Positive, and at most S log10 S for S draws; S for a constant series. */
double halves_ess(Halves *halves);
