/* mcmc-run-mpi: rank 0 runs mcmc-run, and the other ranks serve it with chains or with shares of the rows. */
#include "tools/commands/mcmc_run.h"
#include "tools/common/memory.h"
#include "tools/common/stored_run.h"
#include "tools/mpi/jobs.h"
#include "tools/mpi/world.h"

#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

typedef enum { NO_JOB, CHAINS_JOB, ROWS_JOB } JobKind;

static const char FINGERPRINT_SETTING[] = "shard.fingerprint";

/* What the leader has told the others so far. They are dismissed at exit, however that comes about. */
static struct {
    bool shard;
    JobKind announced;
    bool is_served;
    TeamJob job;
} leader;

static const Option team_options[] = {
    {"shard", 0, OPTION_FLAG, 0, NULL, "share out the rows of the largest --data file, not the chains"},
    {0},
};

static void announce(JobKind kind) {
    leader.announced = kind;
    world.broadcast(&kind, sizeof kind);
}

/* The model that the leader reads names and starting values from is that of the anchors. */
static funnel_model *share_rows(const ModelText *rest, const char *path, funnel_error *error) {
    announce(ROWS_JOB);
    leader.is_served = job_share_rows(&leader.job, rest, path, error) == FUNNEL_OK;
    ModelText anchors = {rest->text, rest->options, leader.job.common_data};
    return leader.is_served ? model_text_compile(&anchors, NULL, error) : NULL;
}

static size_t largest_file(TextList files) {
    size_t largest = 0;
    off_t size = -1;
    for (size_t i = 0; i < files.count; i++) {
        struct stat about;
        if (stat(files.items[i], &about) != 0 || about.st_size <= size) continue;
        size = about.st_size;
        largest = i;
    }
    return largest;
}

static int load(const ModelArguments *arguments, TextList operands, LoadedModel *loaded) {
    if (!leader.shard) return model_load(arguments, operands, loaded);
    ModelArguments others = *arguments;
    if (!others.data_files.count) command_misused("--shard needs a table to share out, after --data");
    const char **table = &others.data_files.items[largest_file(others.data_files)];
    char *path = realpath(*table, NULL) ?: new_text("%s", *table);
    *table = others.data_files.items[--others.data_files.count];
    int status = model_read(&others, operands, loaded);
    if (!status && !strcasecmp(strrchr(path, '.') ?: "", ".json"))
        status = command_fail("--shard takes a CSV or TSV file, not %s", path);
    funnel_error error;
    ModelText rest = model_text_of_loaded(loaded);
    if (!status) loaded->model = share_rows(&rest, path, &error);
    if (!status && !loaded->model) status = command_report(&error);
    free(path);
    if (status) return status;
    funnel_data_free(loaded->data);
    loaded->data = leader.job.common_data; /* which outlives the run */
    leader.job.common_data = NULL;
    return EXIT_TRUSTED;
}

static funnel_model *reload(funnel_run *file, funnel_error *error) {
    const char *path = funnel_run_get(file, SHARDED_SETTING, NULL);
    if (!path && leader.shard) command_misused("this run was not started with --shard");
    if (!path) return funnel_run_model(file, NULL, error);
    ModelText rest;
    funnel_model *model = model_text_of_stored(file, &rest, error) ? NULL : share_rows(&rest, path, error);
    if (!model ||
        strtod(funnel_run_get(file, FINGERPRINT_SETTING, NULL) ?: "", NULL) == leader.job.fingerprint)
        return model;
    funnel_model_free(model);
    command_error(error, "%s has changed since the run started", path);
    return NULL;
}

/* The anchors must not stay in the file, where they would pass for the data. */
static const funnel_density *density_of_rows(funnel_run *file, funnel_sample_options *options,
                                             funnel_error *error) {
    if (options->sampler) {
        command_error(error, "--shard works with the default sampler only");
        return NULL;
    }
    options->threads = 1;
    if (file && !funnel_run_get(file, SHARDED_SETTING, NULL)) {
        char *fingerprint = new_text("%.17g", leader.job.fingerprint);
        funnel_run_set_data(file, leader.job.given, NULL, 0);
        funnel_run_set_text(file, SHARDED_SETTING, leader.job.path);
        funnel_run_set_text(file, FINGERPRINT_SETTING, fingerprint);
        free(fingerprint);
    }
    return leader.job.density;
}

static const funnel_density *density(const LoadedModel *loaded, funnel_run *file,
                                     funnel_sample_options *options, funnel_error *error) {
    if (leader.announced == ROWS_JOB) return density_of_rows(file, options, error);
    ModelText source = model_text_of_loaded(loaded);
    if (!source.text && model_text_of_run(file, &source, error)) return NULL;
    if (!options->chains && !(file && funnel_run_options(file, &(funnel_sample_options){0})))
        options->chains = world.size < FUNNEL_DEFAULT_CHAINS ? 0 : MIN(world.size, (size_t)FUNNEL_MAX_CHAINS);
    size_t chains = options->chains ?: FUNNEL_DEFAULT_CHAINS;
    if (chains < world.size)
        command_fail("with %zu chains, %zu ranks will be idle", chains, world.size - chains);
    options->team = &world;
    announce(CHAINS_JOB);
    leader.is_served = job_share_chains(&leader.job, &source, loaded->model, options, error) == FUNNEL_OK;
    return leader.is_served ? leader.job.density : NULL;
}

static void dismiss(void) {
    if (!leader.announced) announce(NO_JOB);
    if (leader.is_served && leader.announced == CHAINS_JOB) funnel_dismiss_chains(&world);
    if (leader.is_served && leader.announced == ROWS_JOB) funnel_dismiss_shards(leader.job.shards);
    job_clear(&leader.job);
    world_end();
}

/* A request to stop is the leader's to act on, after the round in hand. */
static int serve(void) {
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    JobKind kind = NO_JOB;
    TeamJob job = {0};
    funnel_error error = {0};
    world.broadcast(&kind, sizeof kind);
    if (kind == CHAINS_JOB && !job_share_chains(&job, NULL, NULL, NULL, &error))
        funnel_serve_chains(job.density, &job.options);
    if (kind == ROWS_JOB && !job_share_rows(&job, NULL, NULL, &error)) funnel_serve_shards(job.shards);
    job_clear(&job);
    world_end();
    return EXIT_TRUSTED;
}

static int lead(int argc, char **argv) {
    atexit(dismiss);
    return mcmc_run(argc, argv, &(RunSteps){{"Ranks", team_options, &leader.shard}, load, reload, density});
}

static const Command command = {
    .name = "mcmc-run-mpi",
    .usage = "[OPTION]... MODEL.dsl",
    .summary = "Run mcmc-run under mpirun, with the chains or the rows spread over the ranks.",
    .details = "With more than 4 ranks, there is a chain for each unless --chains or --shard is given.\n\n"
               "Examples:\n"
               "  mpirun -n 8 mcmc-run-mpi model.dsl --data data.csv --output fit.run\n"
               "  mpirun -n 8 mcmc-run-mpi model.dsl --data large.csv --shard",
    .run = lead,
};

int main(int argc, char **argv) {
    command_start_time = command_clock();
    running_command = &command;
    world_start(&argc, &argv);
    return world.rank ? serve() : command_run(argc, argv);
}
