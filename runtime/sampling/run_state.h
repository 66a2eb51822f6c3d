/* A run in progress, shared by the files of the runner. Chains advance in rounds. Where a round ends depends
 * on the clock, so nothing that affects the draws may depend on it. */
#pragma once

#include "runtime/diagnostics/diagnose.h"
#include "runtime/sampling/columns.h"
#include "runtime/sampling/run.h"
#include "runtime/sampling/trace.h"

/* What the runner keeps for one chain. */
typedef struct {
    _Alignas(CACHE_LINE) Rng reported_rng;
    double *values, *row;
    Trace rows;
    Trace points;  /* for the score identities: a position, then its gradient if the kernel keeps one */
    Trace pending; /* rows that the sink has yet to get */
    funnel_error *start_error;
} Recorder;

/* Saved with each checkpoint. */
typedef struct {
    size_t attempt;
    size_t warmup_left;               /* until the kernel next adapts; 0 while sampling */
    size_t warmup_done, warmup_total; /* in this attempt, and in all */
    size_t saved, goal;               /* draws per chain */
    double warmup_seconds, sample_seconds;
} Schedule;

typedef enum { ROUND_NONE, ROUND_START, ROUND_WARM, ROUND_SAMPLE } RoundJob;

/* The fit comes first: a finished run is handed out as its fit. */
typedef struct {
    funnel_fit fit;
    Diagnosis diagnosis;
    Arena fit_arena, work_arena;
    Columns columns;
    double **fit_rows;

    const Density *density;
    funnel_sample_options options;
    const DrawSink *sink;
    const Kernel *kernel;
    KernelPlan plan;
    Chain *chains;
    Recorder *recorders;
    const double **chain_table; /* room for DIAGNOSED_TABLES pointers per chain */

    Schedule schedule;
    size_t round;                /* iterations or draws in the present round */
    size_t committed;            /* draws per chain that the sink has */
    size_t largest_state;        /* in bytes, that it has been given */
    uint64_t search_evaluations; /* by run_seek_modes */
    RoundJob team_can_repeat;    /* the job for which the other ranks' state is current */
} Run;

enum { DIAGNOSED_TABLES = 4 };

/* run.c. One chain's part of a round. */
void run_advance_chain(Run *run, RoundJob job, size_t index);

/* team.c. A round of every chain, on this process's threads and on any other ranks. */
void run_round(Run *run, RoundJob job);

/* setup.c. Returns null on failure. */
Run *run_new(const Density *density, const funnel_sample_options *options, const DrawSink *sink,
             funnel_error *error);

/* Fills the fit, which takes over the rows. */
void run_fill_fit(Run *run, bool complete);

/* Releases all but the fit. */
void run_release_work(Run *run);

/* checkpoint.c. `fit` is null until the last commit. */
funnel_status run_commit(Run *run, const funnel_fit *fit, funnel_error *error);
funnel_status run_restore(Run *run, funnel_error *error);

/* The most draws per chain that may wait for the sink. */
size_t run_block_size(const Run *run);

/* judge.c */
funnel_status run_diagnose(Run *run, funnel_error *error);

/* After the last diagnosis: withdraws the trust if the kernel finds a mode that no chain has visited. */
funnel_status run_seek_modes(Run *run, funnel_error *error);

/* length.c */
size_t run_first_goal(const Run *run);
uint64_t run_evaluations(const Run *run);

/* How many times the work done so far an open-ended run may do in all. */
double run_affordable_growth(const Run *run);

/* After a diagnosis: whether some parameter has far fewer effective draws than the verdict needs. */
bool run_mixes_slowly(const Run *run);

/* After a diagnosis: the draws per chain to go on to, which are those saved if the run should end. */
size_t run_next_goal(const Run *run);

/* A round must end there. */
size_t run_draws_until_look(const Run *run);

/* Short of the goal: whether the run has become too dear to go on. If so, it has been diagnosed. */
funnel_status run_look(Run *run, bool *gives_up, funnel_error *error);
