/* The state of the default sampler. kernel.c moves the chains, and schedule.c tunes them between windows. */
#pragma once

#include "runtime/hamiltonian/orbits.h"
#include "runtime/sampling/kernel.h"
#include "runtime/warmup/climb.h"
#include "runtime/warmup/costs.h"
#include "runtime/warmup/metric_fit.h"
#include "runtime/warmup/sites.h"

typedef enum {
    STAGE_NEW,
    STAGE_SETTLE, /* each chain leaves its start behind, with short orbits and a metric of its own */
    STAGE_LEARN,  /* NUTS under a shared metric, which is refitted after each window */
    STAGE_TUNE,   /* the metric is frozen, and NUTS finds its step size */
    STAGE_TRIAL,  /* orbits of a fixed length are tried against NUTS */
    STAGE_SAMPLE,
} Stage;

enum { MOST_CAUTION = 2 };
static const double FIRST_STEP_SIZE = 0.5;

/* Sums over transitions in the present window. */
typedef struct {
    double transitions, evaluations, divergences, saturations;
    double roughness; /* (1 - accuracy) / step size^2, which varies little with the step size */
    double travel;    /* the angle from the start of an orbit to the point chosen */
} Tally;

/* What the sampler keeps for one chain. */
typedef struct {
    _Alignas(CACHE_LINE) Orbits orbits;
    Scout scout;
    Climb climb;
    double step_size;
    Tally tally;
    double *slice_widths;
} Walker;

/* How the chains move at present, and how warm-up stands. Plain data, with no padding. */
typedef struct {
    size_t stage;   /* a Stage */
    size_t attempt; /* how often the run has started again */
    size_t caution; /* how often that was for divergences */
    size_t repeats; /* transitions per iteration */
    size_t steps;   /* of a fixed orbit; 0 for NUTS */
    size_t centred; /* whether the sites are */
    size_t rank;    /* the most that the metric has been allowed */
    size_t depth;   /* the most that NUTS may reach */

    size_t done;                           /* warm-up iterations of this attempt, with the present window */
    size_t length;                         /* that the present window should have */
    size_t windows;                        /* finished in this stage */
    size_t calm_windows, drifting_windows; /* in a row */
    double lengthening;                    /* of the orbit on trial, over the first that was tried */
    size_t diverges_often;
    MetricQuality quality;

    /* NUTS in the last window that used it, and then the best kind of orbit on trial. */
    struct {
        Mixing mixing;
        size_t steps;
        double step_size;
    } best;
} Tuning;

typedef struct {
    const Density *density;
    Chain *chains;
    Walker *walkers;
    size_t chain_count;
    size_t warmup; /* as in the options */
    Costs costs;
    Tuning tuning;
    Metric metric, spare_metric;
    Sites sites;
    Window window;
    MetricFit fit;
} Sampler;

/* schedule.c: the kernel's `adapt` and `retry`. */
size_t schedule_next_window(void *shared);
bool schedule_retry(void *shared, RetryReason reason);

/* coordinates.c */

void coordinates_refit_metric(Sampler *sampler);

/* Refits the sites unless they are centred. Returns whether they changed. */
bool coordinates_refit_sites(Sampler *sampler);

/* Centres the sites, with a new metric, if that fits the window far better. Spoils the window's positions. */
bool coordinates_try_centring(Sampler *sampler);

/* modes.c: the kernel's `seek_modes`. */
funnel_status modes_seek(void *shared, ModeSearch *request, funnel_error *error);

/* settle.c */

/* The step size for the next transition of a chain that is still settling. */
double settle_step_size(double step_size, double acceptance);

/* Whether some chain's log density rose over the window by more than it wanders at equilibrium. */
bool settle_is_climbing(const Sampler *sampler);

/* Moves any chain that is caught where there is next to no mass to the best chain. Returns whether it did. */
bool settle_rescue_strays(Sampler *sampler);

/* Refits the sites, and restarts the chains' own metrics in the new coordinates. */
void settle_fit_sites(Sampler *sampler);

/* mixing.c */

Tally mixing_tally(const Sampler *sampler);
Mixing mixing_measure(const Sampler *sampler);

/* Of one transition, as far as the window shows it; mixing_measure also allows for the tails. */
double mixing_seen_correlation(const Sampler *sampler);
double mixing_step_cost(const Sampler *sampler);
double mixing_transition_cost(const Sampler *sampler);

/* The geometric mean over the chains. */
double mixing_step_size(const Sampler *sampler);
void mixing_set_step_size(Sampler *sampler, double step_size);

/* Sets the steps and step size of fixed orbits, from a window of NUTS under the final metric. */
void mixing_plan_fixed_orbits(Sampler *sampler);
