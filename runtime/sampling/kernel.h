/* How the runner drives a sampler. A kernel's `shared` state serves all chains of a run, and is read-only
 * during `step`, which runs on many threads at once. All other calls are made while no chain moves. */
#pragma once

#include "funnel/sample.h"
#include "runtime/sampling/chain.h"

/* What a kernel's setup tells the runner. */
typedef struct {
    void *shared;
    size_t statistic_count;
    const char *const *statistic_names; /* each ends in "__"; the runner adds lp__ before them */
    size_t warmup;                      /* iterations, if the options leave it to the sampler */
    bool has_own_target; /* draws are not of the density, so its score identities do not hold */
} KernelPlan;

typedef enum {
    RETRY_DIVERGED, /* or a chain was stuck */
    RETRY_SLOW,     /* the first draws have too small an ESS */
} RetryReason;

typedef struct {
    size_t coordinate; /* that parts it best from the draws */
    double gap;        /* along that, in standard deviations and with its sign; 0 if there is no such mode */
} MissedMode;

typedef struct {
    funnel_draws positions, scores; /* of some of the draws, by rows */
    double mean_logp;
    size_t draws, threads; /* the first is of each chain */
    uint64_t seed;

    /* The outcome, which starts at zero. */
    MissedMode found;
    uint64_t evaluations;
} ModeSearch;

typedef struct {
    /* Checks the options' sampler program, and says which density it wants. */
    funnel_status (*needs)(const funnel_sample_options *options, funnel_scale *scale, unsigned *needs,
                           funnel_error *error);

    /* Makes the state of all options->chains chains, which stay at their addresses but have no position yet.
     * The options have no zero left but `draws`, `ess` and `warmup`. The arena lasts as long as the run; if
     * it runs out during setup, it jumps out of the call. */
    funnel_status (*setup)(const funnel_sample_options *options, Chain *chains, Arena *arena,
                           KernelPlan *plan, funnel_error *error);

    /* One iteration of chains[chain->index]. Writes every statistic. Does not allocate. */
    void (*step)(void *shared, Chain *chain, bool warming_up, double *statistics);

    /* Saves or restores all that changes after setup, apart from the Chains, which are restored first. */
    void (*transfer)(void *shared, Archive *archive);

    /* The rest may be null. */

    /* Saves or restores all that `start` and `step` change for one chain, apart from its Chain. */
    void (*transfer_chain)(void *shared, size_t index, Archive *archive);

    /* Called once for each chain of a new run, on its thread, when it has a position. */
    void (*start)(void *shared, Chain *chain);

    /* Called before warm-up, and again whenever all chains have made as many warm-up iterations as it last
     * returned. Returns 0 to end warm-up. A kernel that has this must itself obey options->warmup. */
    size_t (*adapt)(void *shared);

    /* Asked when an open-ended run has gone badly. True: its draws are dropped, and `adapt` is called again.
     */
    bool (*retry)(void *shared, RetryReason reason);

    /* After warm-up: whether the target is so far from normal that iterations may grow much dearer. */
    bool (*is_rough)(const void *shared);

    /* Asked before a run ends as trusted. Changes nothing that later draws depend on. */
    funnel_status (*seek_modes)(void *shared, ModeSearch *search, funnel_error *error);

    /* Releases what is not in the arena. */
    void (*teardown)(void *shared);
} Kernel;

/* Runs when the options name no program. */
extern const Kernel default_kernel;

/* Runs options->sampler. */
extern const Kernel program_kernel;
