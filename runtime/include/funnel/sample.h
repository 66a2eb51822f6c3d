/* Drawing from a density. The same seed gives the same draws on one build and machine, whatever the number of
 * threads. No thread outlives a call. */
#pragma once

#include "funnel/model.h"
#include "funnel/summary.h"

/* A log density, up to a constant, over all of R^dim. It fills `grad`, and returns NaN or -Inf at an
 * impossible position. Chains call it from several threads at once unless the run has `threads = 1`. */
typedef double funnel_log_density_fn(void *context, const double *position, double *grad);

/* Copies the names; null gives x[1], x[2], ... Free only densities made by this call. */
FUNNEL_API funnel_density *funnel_density_new(size_t dim, const char *const *names,
                                              funnel_log_density_fn *log_density, void *context,
                                              funnel_error *error);
FUNNEL_API void funnel_density_free(funnel_density *density);

/* Chains advance together, so the counts are those of each chain. */
typedef struct {
    bool warming_up;
    size_t done, planned; /* iterations of this phase; `planned` grows when a run is extended */
    unsigned attempt;     /* 0, or how often the sampler has started again more cautiously */
} funnel_progress;

/* Called on the caller's thread, about ten times a second and between the stages of a run. Returning false
 * stops the run. */
typedef bool funnel_progress_fn(void *context, const funnel_progress *progress);

enum {
    FUNNEL_DEFAULT_CHAINS = 4,
    FUNNEL_DEFAULT_DRAWS = 1000,
    FUNNEL_MAX_CHAINS = 1024,
};

#define FUNNEL_NO_WARMUP SIZE_MAX

/* All zero gives the defaults. Everything is borrowed for the call. */
typedef struct {
    size_t chains;
    size_t
        draws; /* saved per chain; 0: at least FUNNEL_DEFAULT_DRAWS, and more until the run can be trusted */
    size_t warmup; /* iterations per chain, or FUNNEL_NO_WARMUP; 0: the sampler decides */
    size_t thin;   /* iterations per saved draw */
    double ess;    /* go on until each bulk and tail ESS reaches this; not with `draws` */
    uint64_t seed;
    size_t threads; /* 0: one per available core */

    const char *sampler; /* a sampler program; null: adaptive NUTS */
    const double *init;  /* from funnel_model_read_point, or a position for a callback; NaN: choose one */
    const char *keep;    /* the variables or elements to save, as "mu tau theta[2]"; null: all */

    funnel_progress_fn *progress;
    void *progress_context;

    const struct funnel_team *team; /* null, or the processes that share the chains: see funnel/team.h */
} funnel_sample_options;

/* Checks the options, and tells which density they want from funnel_model_density. */
FUNNEL_API funnel_status funnel_sample_needs(const funnel_sample_options *options, funnel_scale *scale,
                                             unsigned *needs, funnel_error *error);

/* The result of a run. It owns all that it points to, and outlives the density. */
typedef struct funnel_fit {
    size_t chains, draws; /* draws per chain */

    /* A row holds the saved values and then the sampler's statistics, whose names end in "__". */
    size_t value_count, column_count;
    const char *const *names, *const *labels; /* of each column */
    const double *const *rows;                /* rows[chain][draw * column_count + column] */

    /* 1, unless a run that streams to a file outgrew memory: the rows are then saved draws 0, stride, ... */
    size_t stride;

    const funnel_summary *summaries; /* of each saved value */
    funnel_verdict verdict;
    bool complete; /* false if the progress callback stopped the run */
    uint64_t seed;
    size_t warmup, thin; /* warm-up iterations per chain, with those of abandoned attempts */
    uint64_t gradients;  /* evaluations of the density by all chains, warm-up included */
    struct {
        double warmup, sample;
    } seconds;
} funnel_fit;

/* Returns null on failure. A run that is stopped, or not to be trusted, still returns its fit. */
FUNNEL_API funnel_fit *funnel_sample(const funnel_density *density, const funnel_sample_options *options,
                                     funnel_error *error);
FUNNEL_API void funnel_fit_free(funnel_fit *fit);
