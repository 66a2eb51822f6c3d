/* The chain runner, for callers that store a run as it goes and take it up again. */
#pragma once

#include "funnel/sample.h"

/* A consistent moment of a run. All of it is borrowed for the call. */
typedef struct {
    size_t chains, value_count, column_count; /* as in funnel_fit, and the same throughout the run */
    const char *const *names, *const *labels;
    size_t continuous_count; /* the leading values, which are continuous parameters */
    const bool *is_fixed;    /* of each value: constant by construction */

    /* Saved draws first .. first + count - 1 of every chain. Stored draws from `first` on are void: `first`
     * goes back to 0 when the sampler starts again. In warm-up `count` is 0. */
    size_t first, count;
    const double *const *rows; /* rows[chain][(draw - first) * column_count + column] */

    size_t warmup; /* these four are as in funnel_fit, so far */
    uint64_t gradients;
    double warmup_seconds, sample_seconds;

    const void *state; /* all else that the run needs to go on; its size does not grow with the draws */
    size_t state_size;
    const funnel_fit *fit; /* set in the last checkpoint of a call only; fit->complete: the run has ended */
} Checkpoint;

typedef struct {
    void *context;

    /* Stores draws and state together, or neither. Called on the caller's thread: at the start, about once a
     * second, whenever some megabytes of draws are waiting, and at the end. A failure ends the run. */
    funnel_status (*commit)(void *context, const Checkpoint *checkpoint, funnel_error *error);

    /* To resume: the last state committed, and a way to read rows back, which is done once, in order. */
    const void *state;
    size_t state_size;
    funnel_status (*read)(void *context, size_t chain, size_t first, size_t count, double *rows,
                          funnel_error *error);
} DrawSink;

/* As funnel_sample; the sink may be null. With one, memory for draws is bounded (see funnel_fit.stride).
 * To resume, pass the same density and options as before. Only `threads` and `progress` may differ, and
 * `draws` or `ess`, which then set a new end, for a finished run too. */
funnel_fit *run_chains(const funnel_density *density, const funnel_sample_options *options,
                       const DrawSink *sink, funnel_error *error);
