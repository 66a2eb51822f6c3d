/* The commands that write and show states: dist-initial, dist-gen, dist-mc and dist-display. */
#include "tools/common/progress.h"
#include "tools/fbm/arguments.h"
#include "tools/fbm/distribution.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCH_ROWS = 16384, MOST_JUDGED = 100000 };

static const double COMMIT_SECONDS = 1;

/* Rows on their way into the log. */
typedef struct {
    LogChain chain;
    double *rows, committed_at;
    size_t count;
} Batch;

static Batch batch_open(Log *log, const char *operations, funnel_engine engine) {
    return (Batch){.chain = log_chain_open(log, operations, engine),
                   .rows = command_need(calloc(BATCH_ROWS, log->width * sizeof(double))),
                   .committed_at = command_clock()};
}

/* The chain must be in the state of the last row. */
static void batch_commit(Batch *batch) {
    if (batch->count) log_chain_commit(&batch->chain, batch->rows, batch->count);
    batch->count = 0;
    batch->committed_at = command_clock();
}

static void batch_add(Batch *batch, long index, double minutes) {
    log_chain_observe(&batch->chain, index, minutes, batch->rows + batch->count++ * batch->chain.log->width);
    if (batch->count == BATCH_ROWS || command_clock() - batch->committed_at > COMMIT_SECONDS)
        batch_commit(batch);
}

static void batch_close(Batch *batch) {
    batch_commit(batch);
    log_chain_close(&batch->chain);
    free(batch->rows);
}

static int dist_initial(int argc, char **argv) {
    fbm_begin(argc, argv, 1, INT_MAX);
    Log *log = log_open(argv[1], FUNNEL_RUN_UPDATE);
    log_expect_no_iterations(log);
    double position[MOST_VARIABLES] = {0};
    fbm_assign(log, argv + 2, argc - 2, position);
    Batch batch = batch_open(log, "", FUNNEL_ENGINE_INTERP);
    funnel_program_place(batch.chain.program, position);
    funnel_run_write(log->run, 0, 0, (const double *[]){batch.rows}); /* drops any earlier start */
    batch_add(&batch, 0, 0);
    batch_close(&batch);
    return EXIT_TRUSTED;
}

static int dist_gen(int argc, char **argv) {
    fbm_begin(argc, argv, 1, 2);
    long last = argc > 2 ? fbm_whole(argv[2], 0, "the last index") : 0;
    Log *log = log_open(argv[1], FUNNEL_RUN_UPDATE);
    if (!log_text(log, LOG_LIKELIHOOD))
        fbm_fail("%s has no prior: its distribution is a single energy", log->path);
    Batch batch = batch_open(log, "", FUNNEL_ENGINE_INTERP);
    for (long index = log_last_index(log) + 1; index <= last; index++) {
        funnel_error error;
        fbm_expect(!funnel_program_draw_prior(batch.chain.program, &error), &error);
        batch_add(&batch, index, 0);
    }
    batch_close(&batch);
    return EXIT_TRUSTED;
}

static void print_problems(const LogChain *chain) {
    Log *log = chain->log;
    size_t total = log_row_count(log), count = total < MOST_JUDGED ? total : MOST_JUDGED;
    if (count == total && count && row_figures(log, log_row(log, 0))->index == 0) count--;
    double *rows = command_need(calloc(count + 1, log->width * sizeof *rows));
    funnel_error error;
    funnel_verdict verdict = {0};
    bool judged = !funnel_run_read(log->run, 0, total - count, count, rows, &error) &&
                  !funnel_program_judge(chain->program, rows, count, log->width, &verdict, &error);
    free(rows);
    fbm_expect(judged, &error);
    for (size_t i = 0; i < verdict.problem_count; i++)
        command_fail("%s: warning: %s", log->path, verdict.problems[i]);
    funnel_verdict_clear(&verdict);
}

/* Lets mcmc-summary and the like read the log. */
static void store_model(const LogChain *chain) {
    funnel_run_set_model(chain->log->run, chain->model, chain->text, strlen(chain->text),
                         log_data(chain->log), &(funnel_model_options){.file_name = "formula", .fbm = true});
}

/* Reading it costs more than many an iteration, so it is read at most once a millisecond. */
static double cpu_minutes(void) {
    static double minutes, read_at = -INFINITY;
    double now = command_clock();
    if (now - read_at < 1e-3) return minutes;
    read_at = now;
    return minutes = (double)clock() / CLOCKS_PER_SEC / 60;
}

typedef struct {
    long last, save_every;
    double minutes;
} Goal;

static Goal read_goal(int argc, char **argv) {
    if (!strcmp(argv[1], "-c")) fbm_refuse("-c (coupled chains)");
    for (int i = 3; i < argc; i++) {
        if (!strcmp(argv[i], "/")) fbm_refuse("/ DECAY TEMPERATURE");
        if (i > 3 || !fbm_is_whole(argv[i])) fbm_refuse("quantities for `plot` operations");
    }
    bool timed = argv[2][0] == '@';
    return (Goal){.last = timed ? LONG_MAX : fbm_whole(argv[2], 0, "the last iteration"),
                  .minutes = timed ? fbm_number(argv[2] + 1, "the time") : INFINITY,
                  .save_every = argc > 3 ? fbm_whole(argv[3], 1, "the saving interval") : 1};
}

/* Iterations after the last one saved would be lost, so the chain goes from one saved iteration to the next.
 */
static int dist_mc(int argc, char **argv) {
    fbm_begin(argc, argv, 2, INT_MAX);
    Goal goal = read_goal(argc, argv);
    Log *log = log_open(argv[1], FUNNEL_RUN_UPDATE);
    char *operations = log_recall(log, LOG_OPERATIONS, LONG_MAX);
    if (!operations) fbm_fail("%s has no operations; give them with mc-spec", log->path);
    Batch batch = batch_open(log, operations, FUNNEL_ENGINE_JIT);
    free(operations);
    long index = log_last_index(log);
    double minutes = index < 0 ? 0 : row_figures(log, log_row(log, log_row_count(log) - 1))->minutes;
    double earlier = minutes - cpu_minutes();
    if (index <= 0) index = 0, store_model(&batch.chain);
    progress_start();
    while (index < goal.last - goal.last % goal.save_every && minutes < goal.minutes &&
           !progress_interrupted()) {
        funnel_error error;
        do fbm_expect(!funnel_program_iterate(batch.chain.program, &error), &error);
        while (++index % goal.save_every);
        batch_add(&batch, index, minutes = earlier + cpu_minutes());
    }
    batch_commit(&batch);
    if (progress_interrupted())
        command_fail("stopped after iteration %ld; the same command goes on from there", index);
    print_problems(&batch.chain);
    batch_close(&batch);
    return progress_interrupted() ? EXIT_NOT_TRUSTED : EXIT_TRUSTED;
}

static int dist_display(int argc, char **argv) {
    fbm_begin(argc, argv, 1, 2);
    Log *log = log_open(argv[1], FUNNEL_RUN_READ);
    long index = argc > 2 ? fbm_whole(argv[2], 0, "the index") : log_last_index(log);
    const double *row = selection_next_row(&(Selection){log, index, index, 1, 0});
    if (!row)
        fbm_fail("%s has no state%s%s", log->path, argc > 2 ? " with index " : "", argc > 2 ? argv[2] : "");
    printf("\nState %ld of %s:\n\n", index, log->path);
    for (size_t j = 0; j < log->dim; j++) printf("%5s = %g\n", log->names[j], row[j]);
    putchar('\n');
    return EXIT_TRUSTED;
}

const Command dist_initial_command = {
    .name = "dist-initial",
    .usage = "LOG [NAME=VALUE]...",
    .summary = "FBM: set the chain's first state; other variables are 0.",
    .run = dist_initial,
};

const Command dist_gen_command = {
    .name = "dist-gen",
    .usage = "LOG [LAST-INDEX]",
    .summary = "FBM: draw states from the prior.",
    .run = dist_gen,
};

const Command dist_mc_command = {
    .name = "dist-mc",
    .usage = "LOG {LAST-ITERATION | @MINUTES} [SAVE-EVERY]",
    .summary = "FBM: run the chain on, and warn if it is not to be trusted.",
    .run = dist_mc,
};

const Command dist_display_command = {
    .name = "dist-display",
    .usage = "LOG [INDEX]",
    .summary = "FBM: show the state variables at an iteration.",
    .run = dist_display,
};
