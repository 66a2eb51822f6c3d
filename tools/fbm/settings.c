/* The commands that say how a log's chain is to run. Each shows its setting when given only the log. */
#include "tools/fbm/arguments.h"
#include "tools/fbm/distribution.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Shows a setting that has a history, if the arguments ask for that. */
static bool shows_history(int argc, char **argv, const char *setting, const char *absent) {
    bool all = argc == 3 && !strcmp(argv[2], "all");
    if (argc > 3 || (argc == 3 && !all && !fbm_is_whole(argv[2]))) return false;
    const Log *log = log_open(argv[1], FUNNEL_RUN_READ);
    char *text = log_recall(log, setting, argc == 3 && !all ? fbm_whole(argv[2], 0, "the index") : LONG_MAX);
    if (all && text)
        fputs(log_text(log, setting), stdout);
    else
        puts(text ? text : absent);
    free(text);
    return true;
}

static void check_program(const char *text) {
    unsigned needs;
    funnel_error error;
    fbm_expect(!funnel_program_needs(text, &needs, &error), &error);
}

/* The schedule may come later, so any will do for the check. */
static int mc_spec(int argc, char **argv) {
    fbm_begin(argc, argv, 1, INT_MAX);
    if (shows_history(argc, argv, LOG_OPERATIONS, "No operations are specified.")) return EXIT_TRUSTED;
    char *operations = fbm_join(argv + 2, argc - 2), *program = new_text("temp-sched - %s", operations);
    check_program(program);
    Log *log = log_open(argv[1], FUNNEL_RUN_UPDATE);
    log_record(log, LOG_OPERATIONS, operations);
    log_commit(log);
    free(program);
    free(operations);
    return EXIT_TRUSTED;
}

static int dist_stepsizes(int argc, char **argv) {
    fbm_begin(argc, argv, 1, INT_MAX);
    if (shows_history(argc, argv, LOG_STEPSIZES, "All step sizes are 1.")) return EXIT_TRUSTED;
    if (fbm_is_whole(argv[2])) fbm_refuse("step sizes from second derivatives (INDEX DELTA)");
    Log *log = log_open(argv[1], FUNNEL_RUN_UPDATE);
    double sizes[MOST_VARIABLES];
    fbm_assign(log, argv + 2, argc - 2, sizes);
    char *text = fbm_join(argv + 2, argc - 2), *program = new_text("stepsizes %s", text);
    check_program(program);
    log_record(log, LOG_STEPSIZES, text);
    log_commit(log);
    free(program);
    free(text);
    return EXIT_TRUSTED;
}

static void show_schedule(Log *log) {
    LogChain chain = log_chain_open(log, "", FUNNEL_ENGINE_INTERP);
    puts("Index  Inv-temp     Bias  Temp");
    double beta, bias;
    for (size_t i = 0; i < funnel_program_temperature(chain.program, i, &beta, &bias); i++)
        printf("%4zu   %8.6f  @%+6.1f  /%.1f\n", i, beta, bias, 1 / beta);
    log_chain_close(&chain);
}

static int mc_temp_sched(int argc, char **argv) {
    fbm_begin(argc, argv, 1, INT_MAX);
    Log *log = log_open(argv[1], argc == 2 ? FUNNEL_RUN_READ : FUNNEL_RUN_UPDATE);
    if (argc == 2) {
        show_schedule(log);
        return EXIT_TRUSTED;
    }
    log_expect_no_iterations(log);
    for (int i = 2; i < argc; i++)
        if (argv[i][strspn(argv[i], "0123456789.eE+-/@:")])
            command_misused("%s is no inverse temperature", argv[i]);
    char *schedule = fbm_join(argv + 2, argc - 2), *program = new_text("temp-sched %s", schedule);
    check_program(program);
    funnel_run_set_text(log->run, LOG_SCHEDULE, schedule);
    log_commit(log);
    free(program);
    free(schedule);
    return EXIT_TRUSTED;
}

static int rand_seed(int argc, char **argv) {
    fbm_begin(argc, argv, 1, 2);
    Log *log = log_open(argv[1], argc == 2 ? FUNNEL_RUN_READ : FUNNEL_RUN_UPDATE);
    if (argc == 2) {
        printf("Seed: %s\n", log_text(log, LOG_SEED) ? log_text(log, LOG_SEED) : "1");
        return EXIT_TRUSTED;
    }
    long seed = fbm_whole(argv[2], 0, "the seed");
    LogChain chain = log_chain_open(log, "", FUNNEL_ENGINE_INTERP);
    funnel_program_seed(chain.program, (uint64_t)seed);
    funnel_run_set_text(log->run, LOG_SEED, argv[2]);
    log_chain_commit(&chain, NULL, 0);
    log_chain_close(&chain);
    return EXIT_TRUSTED;
}

const Command mc_spec_command = {
    .name = "mc-spec",
    .usage = "LOG [OPERATION... | INDEX | all]",
    .summary = "FBM: set the sampler program of each iteration, or show it.",
    .run = mc_spec,
};

const Command dist_stepsizes_command = {
    .name = "dist-stepsizes",
    .usage = "LOG [NAME=SIZE... | INDEX | all]",
    .summary = "FBM: set each variable's step size, or show them.",
    .run = dist_stepsizes,
};

const Command mc_temp_sched_command = {
    .name = "mc-temp-sched",
    .usage = "LOG [BETA[@BIAS][:[+]COUNT]... | -]",
    .summary = "FBM: set the tempering schedule, or show it.",
    .run = mc_temp_sched,
};

const Command rand_seed_command = {
    .name = "rand-seed",
    .usage = "LOG [SEED]",
    .summary = "FBM: seed the chain's random numbers, or show the seed.",
    .run = rand_seed,
};
