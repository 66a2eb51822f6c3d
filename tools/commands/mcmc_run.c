/* mcmc-run: from a model and its data to a summary and a verdict. */
#include "tools/commands/mcmc_run.h"

#include "funnel/evaluate.h"
#include "funnel/export.h"
#include "tools/commands/operands.h"
#include "tools/common/memory.h"
#include "tools/common/model_arguments.h"
#include "tools/common/output_json.h"
#include "tools/common/output_table.h"
#include "tools/common/progress.h"
#include "tools/common/run_arguments.h"
#include "tools/common/stored_run.h"
#include "tools/report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ModelArguments model;
    RunArguments run;
    funnel_export_options csv;
    const char *output, *resume, *report;
    bool json, all;
} Arguments;

#define FIELD(name) offsetof(Arguments, name)

static const Option output_options[] = {
    {"csv", 0, OPTION_TEXT, FIELD(csv.path), "FILE", "write a row for each draw"},
    {"output", 'o', OPTION_TEXT, FIELD(output), "FILE.run",
     "store the model, its data and the draws as they come"},
    {"resume", 0, OPTION_TEXT, FIELD(resume), "FILE.run",
     "go on with a stored run; --draws or --ess sets a new end"},
    {"report", 0, OPTION_TEXT, FIELD(report), "FILE.html", "write a report with plots, which opens offline"},
    {"overwrite", 0, OPTION_FLAG, FIELD(csv.overwrite), NULL,
     "let --csv, --output and --report replace a file"},
    {"json", 0, OPTION_FLAG, FIELD(json), NULL, "print one JSON object in place of the table"},
    {"all", 0, OPTION_FLAG, FIELD(all), NULL, "show every element of long arrays"},
    {0},
};

/* What a run holds, for one place to release. */
typedef struct {
    const RunSteps *steps;
    LoadedModel loaded;
    funnel_run *file;
    funnel_sample_options options;
    double *init;
    bool is_sharded;
    funnel_fit *fit;
} Job;

static char *folder_of(const char *path) {
    char *folder = new_text("%.*s.", (int)(basename(path) - path), path), *real = realpath(folder, NULL);
    free(folder);
    return real;
}

/* Either may be null, and neither need exist. */
static bool is_same_file(const char *a, const char *b) {
    if (!a || !b || strcmp(basename(a), basename(b)) != 0) return false;
    char *first = folder_of(a), *second = folder_of(b);
    bool is_same = first && second && !strcmp(first, second);
    free(first);
    free(second);
    return is_same;
}

static void check_usage(const Arguments *arguments, TextList operands) {
    const ModelArguments *model = &arguments->model;
    const RunArguments *run = &arguments->run;
    bool names_model = operands.count || model->expression || model->data_files.count ||
                       model->assignments.count || model->fbm || model->engine;
    bool shapes_run = run->sample.chains || run->sample.thin || run->sample.sampler || run->sample.keep ||
                      run->init || run->influence || run->seed != RUN_NOT_GIVEN ||
                      run->warmup != RUN_NOT_GIVEN || arguments->output;
    if (arguments->resume && (names_model || shapes_run))
        command_misused("--resume uses the stored model, data and settings; only --draws, --ess and "
                        "--threads can change");
    const char *csv = arguments->csv.path,
               *stored = arguments->resume ? arguments->resume : arguments->output;
    if (csv && !strcmp(csv, "-"))
        command_misused("--csv takes a file; mcmc-export writes draws to standard output");
    if (is_same_file(csv, stored)) command_misused("%s cannot be both the CSV file and the run file", csv);
    if (names_run_file(operands))
        command_misused("%s is a run file; --resume goes on with it, and mcmc-summary shows it",
                        operands.items[0]);
    const char *report = arguments->report;
    refuse_extensions(arguments->output, ".csv .json .npy .html ",
                      "--output stores the run; --csv writes the draws");
    refuse_extensions(report, NOT_HTML, "the report is HTML");
    if (is_same_file(report, csv) || is_same_file(report, stored))
        command_misused("the report needs a name of its own, not %s", report);
}

/* No draw of a continuous value takes fewer bytes than this. */
static int check_room(const Arguments *arguments, const Job *job) {
    enum { LEAST_BYTES = 16 };
    const funnel_sample_options *options = &job->options;
    if (!arguments->csv.path || options->keep) return EXIT_TRUSTED;
    double bytes = (double)(options->chains ?: FUNNEL_DEFAULT_CHAINS) *
                   (double)(options->draws ?: FUNNEL_DEFAULT_DRAWS) *
                   (double)funnel_model_dimension(job->loaded.model) * LEAST_BYTES;
    funnel_error error;
    return funnel_export_check_room(&arguments->csv, (size_t)fmin(bytes, 0x1p62), &error)
               ? command_report(&error)
               : EXIT_TRUSTED;
}

static int start_job(const Arguments *arguments, TextList operands, Job *job) {
    LoadedModel *loaded = &job->loaded;
    int status = (job->steps ? job->steps->load : model_load)(&arguments->model, operands, loaded);
    if (status) return status;
    job->options = run_sample_options(&arguments->run);
    if (arguments->run.init) job->init = model_read_point(loaded->model, arguments->run.init);
    if (arguments->run.init && !job->init) return EXIT_BAD_INPUT;
    job->options.init = job->init;
    status = check_room(arguments, job);
    if (status || !arguments->output) return status;
    funnel_error error;
    job->file = funnel_run_open(arguments->output,
                                arguments->csv.overwrite ? FUNNEL_RUN_REPLACE : FUNNEL_RUN_CREATE, &error);
    if (!job->file) return command_report(&error);
    funnel_run_set_model(job->file, loaded->model, loaded->text, loaded->length, loaded->data,
                         &loaded->options);
    return EXIT_TRUSTED;
}

static int resume_job(const Arguments *arguments, Job *job) {
    funnel_error error;
    job->file = funnel_run_open(arguments->resume, FUNNEL_RUN_UPDATE, &error);
    if (!job->file) return command_report(&error);
    if (!funnel_run_options(job->file, &job->options))
        return command_fail("%s holds no run that mcmc-run started", arguments->resume);
    job->options.draws = arguments->run.sample.draws;
    job->options.ess = arguments->run.sample.ess;
    job->options.threads = arguments->run.sample.threads;
    if (!job->steps && funnel_run_get(job->file, SHARDED_SETTING, NULL))
        return command_fail("%s was started with --shard, so mcmc-run-mpi must resume it", arguments->resume);
    job->loaded.model =
        job->steps ? job->steps->reload(job->file, &error) : funnel_run_model(job->file, NULL, &error);
    return job->loaded.model ? EXIT_TRUSTED : command_report(&error);
}

static int sample(Job *job) {
    funnel_error error;
    const funnel_density *density = job->steps
                                        ? job->steps->density(&job->loaded, job->file, &job->options, &error)
                                        : funnel_model_density_for(job->loaded.model, &job->options, &error);
    if (!density) return command_report(&error);
    job->is_sharded = job->steps && !job->options.team;
    job->options.progress = progress_show;
    progress_start();
    job->fit = job->file ? funnel_run_sample(job->file, density, &job->options, &error)
                         : funnel_sample(density, &job->options, &error);
    progress_finish();
    return job->fit ? EXIT_TRUSTED : command_report(&error);
}

static void print_json(const Job *job) {
    json_t *result = output_json_fit(job->fit), *seconds = json_object_get(result, "seconds");
    funnel_model_seconds timing = funnel_model_timing(job->loaded.model);
    json_object_update_new(seconds, json_pack("{sf sf sf}", "bind", timing.bind, "compile", timing.compile,
                                              "total", command_clock() - command_start_time));
    output_json_print(result);
}

static int write_report(const Arguments *arguments, const Job *job) {
    funnel_error cause;
    Subject subject = job->file ? subject_of_run(job->file, job->fit, &cause)
                                : (Subject){.fit = job->fit, .source = model_text_of_loaded(&job->loaded)};
    if (job->is_sharded) subject.no_data = "with --shard, no process holds all of the data";
    fflush(stdout);
    return report_write(&subject, arguments->report, arguments->csv.overwrite);
}

/* The summary is printed even if the draws cannot be written. */
static int write_results(const Arguments *arguments, const Job *job) {
    funnel_error error;
    funnel_status written = FUNNEL_OK;
    if (arguments->csv.path)
        written = job->file ? funnel_export_run(job->file, NULL, &arguments->csv, &error)
                            : funnel_export_fit(job->fit, &arguments->csv, &error);
    if (arguments->json) {
        print_json(job);
    } else {
        output_table(job->fit, arguments->all);
        output_verdict(job->fit);
    }
    if (!job->fit->complete) fputs("The run was stopped before its end.\n", stderr);
    if (job->file && !job->fit->complete)
        fprintf(stderr, "To go on: %s --resume %s\n", running_command->name,
                arguments->resume ? arguments->resume : arguments->output);
    int status = arguments->report ? write_report(arguments, job) : EXIT_TRUSTED;
    if (written) return command_report(&error);
    if (status) return status;
    return job->fit->verdict.trusted && job->fit->complete ? EXIT_TRUSTED : EXIT_NOT_TRUSTED;
}

int mcmc_run(int argc, char **argv, const RunSteps *steps) {
    Arguments arguments = {.run = RUN_ARGUMENTS_DEFAULT};
    const OptionGroup groups[] = {
        {"Model", model_options, &arguments.model},
        {"Sampling", run_options, &arguments.run},
        {"Output", output_options, &arguments},
        steps ? steps->options : (OptionGroup){0},
        {0},
    };
    TextList operands = options_parse(groups, argc, argv);
    check_usage(&arguments, operands);
    arguments.csv.threads = arguments.run.sample.threads;

    Job job = {.steps = steps};
    funnel_error error;
    int status =
        arguments.csv.path && funnel_export_check(&arguments.csv, &error) ? command_report(&error) : 0;
    if (!status && arguments.report) status = report_prepare(arguments.report, arguments.csv.overwrite);
    if (!status)
        status = arguments.resume ? resume_job(&arguments, &job) : start_job(&arguments, operands, &job);
    if (!status) status = sample(&job);
    if (!status) status = write_results(&arguments, &job);

    funnel_fit_free(job.fit);
    free(job.init);
    model_unload(&arguments.model, &job.loaded);
    funnel_run_close(job.file);
    return status;
}

static int run(int argc, char **argv) {
    return mcmc_run(argc, argv, NULL);
}

const Command mcmc_run_command = {
    .name = "mcmc-run",
    .usage = "[OPTION]... MODEL.dsl",
    .summary = "Sample a model, and print a summary and a verdict.",
    .details = "Ctrl-C stops the run and summarises the draws so far.\n\n"
               "Exit status: 0 trusted; 1 bad model, data or file; 2 bad usage; 3 not to be trusted.\n\n"
               "Examples:\n"
               "  mcmc-run model.dsl --data data.csv --csv draws.csv\n"
               "  mcmc-run -e \"v ~ Normal(0, 3^2); x ~ Normal(0, Exp(v))\"",
    .run = run,
};
