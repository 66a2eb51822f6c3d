/* The state of the default sampler. kernel.c moves the chains, and schedule.c tunes them between windows. */
#pragma once

#include "runtime/hamiltonian/orbits.h"
#include "runtime/warmup/climb.h"
#include "runtime/warmup/costs.h"
#include "runtime/warmup/metric_fit.h"
#include "runtime/warmup/scout.h"
#include "runtime/warmup/sites.h"

typedef enum {
    STAGE_NEW,
    STAGE_SETTLE, /* each chain finds the bulk of the posterior, with short orbits and its own metric */
    STAGE_LEARN,  /* NUTS under a shared metric, which is refitted after each window */
    STAGE_TRIAL,  /* the metric is frozen, and the step size and length of orbits are tuned */
    STAGE_SAMPLE,
} Stage;

/* Sums over a chain's transitions in the present window. */
typedef struct {
    double transitions, evaluations, steps, halved_steps, divergences, saturations;
    double roughness; /* (1 - accuracy) / step size^2, which varies little with the step size */
    double travel;    /* the angle from the start of an orbit to the point chosen */
} Tally;

typedef struct {
    _Alignas(CACHE_LINE) Orbits orbits;
    Scout scout;
    Climb climb;
    double step_size;
    Tally tally;
    double *slice_widths;
} Walker;

/* How the chains move at present, and how warm-up stands. Plain data. */
typedef struct {
    size_t stage;   /* a Stage */
    size_t caution; /* how often the run has started again */
    size_t repeats; /* transitions per iteration */
    size_t steps;   /* of a fixed orbit; 0 for NUTS */
    size_t depth;   /* the most that NUTS may reach */
    size_t observes_sites;

    size_t done;                           /* warm-up iterations of this attempt, with the present window */
    size_t windows;                        /* finished in this stage */
    size_t length;                         /* of the present window */
    size_t calm_windows, drifting_windows; /* in a row */
    Mixing nuts;                           /* in the last window that used it */
    double nuts_step_size;
    MetricQuality quality;
} Tuning;

typedef struct {
    const Density *density;
    Chain *chains;
    Walker *walkers;
    size_t chain_count;
    size_t warmup; /* as in the options */
    Costs costs;
    Tuning tuning;
    Metric metric;
    Sites sites;
    Window window;
    MetricFit fit;
} Sampler;

/* The kernel's `adapt` and `retry`. */
size_t schedule_next_window(void *sampler);
bool schedule_retry(void *sampler);
