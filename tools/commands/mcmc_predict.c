/* mcmc-predict: draws of data, from a run's posterior or a model's prior. */
#include "funnel/export.h"
#include "tools/commands/operands.h"
#include "tools/common/columns.h"
#include "tools/common/memory.h"
#include "tools/common/output_json.h"
#include "tools/common/output_table.h"
#include "tools/common/run_arguments.h"
#include "tools/predict/fake.h"
#include "tools/predict/fitted_rows.h"
#include "tools/predict/predictions.h"
#include "tools/predict/replicates.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    ModelArguments model;
    const char *at, *keep, *fake, *plot;
    size_t rows, draws, seed;
    funnel_export_options csv;
    bool prior, json, all;
} Arguments;

#define FIELD(name) offsetof(Arguments, name)

static const Option predict_options[] = {
    {"prior", 0, OPTION_FLAG, FIELD(prior), NULL, "draw a run's parameters from their prior"},
    {"at", 0, OPTION_TEXT, FIELD(at), "POINT",
     "hold parameters at \"mu=0 sigma=1\", or at a JSON file's values"},
    {"rows", 0, OPTION_COUNT, FIELD(rows), "N",
     "predict N further rows, or simulate N where there is no data"},
    {"draws", 0, OPTION_COUNT, FIELD(draws), "N", "make N draws (default: as many as the run has, or 4000)"},
    {"seed", 0, OPTION_WHOLE, FIELD(seed), "N",
     "make the draws repeatable (default: a new seed, which is shown)"},
    {"keep", 0, OPTION_TEXT, FIELD(keep), "NAMES", "give only these, as in \"y mu[2]\""},
    {0},
};

static const Option output_options[] = {
    {"csv", 0, OPTION_TEXT, FIELD(csv.path), "FILE", "write a row for each draw"},
    {"fake", 0, OPTION_TEXT, FIELD(fake), "FILE", "only write one simulated data set, as CSV or FILE.json"},
    {"plot", 0, OPTION_TEXT, FIELD(plot), "FILE", "draw the predictions to FILE.svg or FILE.png"},
    {"overwrite", 0, OPTION_FLAG, FIELD(csv.overwrite), NULL, "let these replace a file"},
    {"json", 0, OPTION_FLAG, FIELD(json), NULL, "print one JSON object in place of the table"},
    {"all", 0, OPTION_FLAG, FIELD(all), NULL, "show every element of long arrays"},
    {0},
};

typedef struct {
    LoadedModel loaded; /* with a run file, only the new data */
    funnel_run *file;
    const funnel_fit *fit; /* null for the prior */
    ModelText source;
    NewRows rows;
    Simulator simulator;
    Predictions predictions;
    PictureFormat format;
    bool has_changed; /* by the new rows */
} Job;

static char changed_model[] =
    "the new rows change the likelihood of the fitted ones, so the predictions are not to be trusted\n"
    "hint: look for arithmetic on the number of rows or groups, as in `Sum(x) / Length(x)`, or a summary "
    "that "
    "uses a loop's counter; write `Mean(x)`, or give the value as data";
static char *changed_problems[] = {changed_model};

static funnel_status open_run(const Arguments *arguments, const char *path, Job *job, funnel_error *error) {
    const ModelArguments *model = &arguments->model;
    bool has_more = model->data_files.count || model->assignments.count || arguments->rows;
    if (model->expression || model->fbm) command_misused("a run file has its own model");
    if (has_more && arguments->fake)
        command_misused("--fake with other data takes the model's file, not a run");
    job->file = funnel_run_open(path, FUNNEL_RUN_READ, error);
    if (!job->file || model_text_of_run(job->file, &job->source, error)) return error->status;
    if (!arguments->prior) job->fit = funnel_run_fit(job->file, NULL, 0, error);
    if (!arguments->prior && !job->fit) return error->status;
    if (!has_more) return FUNNEL_OK;
    job->loaded.data = command_need(funnel_data_new());
    return model_read_data(model, job->loaded.data, error)
               ?: new_rows_append(&job->rows, job->source.data, job->loaded.data, arguments->rows, error);
}

static int open_model(const Arguments *arguments, TextList operands, Job *job) {
    int status = model_read(&arguments->model, operands, &job->loaded);
    if (status) return status;
    funnel_error error;
    job->source = model_text_of_loaded(&job->loaded);
    if (strlen(job->source.text) != job->loaded.length)
        return command_fail("%s is no text file", job->loaded.path);
    if (new_rows_complete(&job->rows, &job->source, arguments->rows, &error)) return command_report(&error);
    if (job->rows.data) job->source.data = job->rows.data;
    return EXIT_TRUSTED;
}

static int open_simulator(const Arguments *arguments, Job *job) {
    funnel_error error;
    Simulator *simulator = &job->simulator;
    if (simulator_init(simulator, &job->source, job->file ? job->rows.data : NULL, &error)) {
        int status = command_report(&error);
        if (*job->rows.absent)
            fprintf(stderr, "note: the data does not give %s; only what stands left of ~ may be left out\n",
                    job->rows.absent);
        if (job->rows.table_count)
            fprintf(stderr, "note: the new rows are counted from %zu\n", job->rows.tables[0].before + 1);
        return status;
    }
    if (arguments->at) {
        free(simulator->fixed);
        simulator->fixed = model_read_point(simulator->model, arguments->at);
        if (!simulator->fixed) return EXIT_BAD_INPUT;
    }
    if (job->fit && simulator_use_fit(simulator, &job->source, job->fit, job->rows.table_count, &error))
        return command_report(&error);
    if (simulator_has_bare_likelihood(simulator))
        fputs("Only data left of ~ are simulated; the loglik terms, such as censoring, play no part.\n",
              stderr);
    return EXIT_TRUSTED;
}

static void print_truth(const Simulator *simulator, const Arguments *arguments) {
    json_t *truth = command_need(json_object());
    for (size_t v = 0; v < funnel_model_variable_count(simulator->model); v++) {
        const funnel_variable *variable = funnel_model_variable(simulator->model, v);
        if (!variable->observed && variable->kind != FUNNEL_REPORTED)
            json_object_set_new(
                truth, variable->name,
                output_json_array(variable->rank, variable->dims, simulator->values + variable->offset));
    }
    if (arguments->json) {
        output_json_print(json_pack("{so sI}", "parameters", truth, "seed", (json_int_t)arguments->seed));
        return;
    }
    printf("Wrote %s, with seed %zu, from these values:\n", arguments->fake, arguments->seed);
    output_json_print(truth);
}

static int write_fake(const Arguments *arguments, Job *job) {
    Simulator *simulator = &job->simulator;
    const char *derived = fake_derived_name(simulator, 0);
    if (derived)
        return command_fail("%s is computed from the data, so a data file cannot hold its simulation\n"
                            "hint: give it as a column, or use --csv",
                            derived);
    if (!simulator_has_data(simulator)) return command_fail("the model has no data left of a ~");
    funnel_error error;
    size_t pick = seed_of_repeat(arguments->seed, 0) >> 16, draws = job->fit ? job->fit->draws : 1;
    size_t chain = job->fit ? pick / draws % job->fit->chains : 0;
    if (simulator_check(simulator, &error) ||
        simulator_run(simulator, arguments->seed, 0, chain, pick % draws, &error))
        return command_report(&error);
    funnel_data *fake = fake_data_new(simulator, job->source.data, false, &error);
    bool failed = !fake || fake_data_write(fake, arguments->fake, arguments->csv.overwrite, &error);
    funnel_data_free(fake);
    if (failed) return command_report(&error);
    print_truth(simulator, arguments);
    return EXIT_TRUSTED;
}

/* The check of the last observed variable that is kept or, with nothing to compare, intervals. */
static int write_plot(const Arguments *arguments, Job *job) {
    funnel_error error;
    ReplicateList list = {0};
    const funnel_fit *fit = &job->predictions.fit;
    bool failed = !job->rows.table_count && replicates_init(&list, &job->simulator, fit->seed, &error);
    size_t last = list.count, *columns = NEW_ARRAY(size_t, fit->value_count);
    while (last && !columns_named(fit, list.items[last - 1].name).end) last--;
    for (size_t i = 0; i < fit->value_count; i++) columns[i] = i;
    int status =
        failed
            ? command_report(&error)
            : picture_save(last ? plot_predictive(job->format, &list.items[last - 1])
                                : plot_intervals(job->format, fit, columns, fit->value_count, "Predictions"),
                           arguments->plot, arguments->csv.overwrite);
    free(columns);
    replicates_clear(&list);
    return status;
}

static int predict(const Arguments *arguments, Job *job) {
    funnel_error error;
    const funnel_fit *fit = &job->predictions.fit;
    if (predictions_init(&job->predictions, &job->simulator, &job->source, &job->rows, arguments->keep,
                         &error) ||
        predictions_draw(&job->predictions, &job->simulator, arguments->draws, arguments->seed, &error))
        return command_report(&error);
    job->has_changed = job->fit && job->rows.table_count && !arguments->at &&
                       fitted_rows_changed(&job->simulator, &job->source, &job->rows);
    if (job->has_changed) job->predictions.fit.verdict = (funnel_verdict){false, 1, changed_problems};
    if (arguments->json) {
        output_json_print(output_json_fit(fit));
    } else {
        output_table(fit, arguments->all);
        printf("%zu draws from the %s predictive distribution; seed %" PRIu64 ".\n", fit->chains * fit->draws,
               job->fit ? "posterior" : "prior", fit->seed);
    }
    if (arguments->csv.path && funnel_export_fit(fit, &arguments->csv, &error)) return command_report(&error);
    return arguments->plot ? write_plot(arguments, job) : EXIT_TRUSTED;
}

static int work(const Arguments *arguments, TextList operands, Job *job) {
    funnel_error error;
    if (arguments->csv.path && funnel_export_check(&arguments->csv, &error)) return command_report(&error);
    if (arguments->plot && picture_prepare(arguments->plot, arguments->csv.overwrite, &job->format))
        return EXIT_BAD_INPUT;
    int status;
    if (names_run_file(operands))
        status = open_run(arguments, operands.items[0], job, &error) ? command_report(&error) : EXIT_TRUSTED;
    else
        status = open_model(arguments, operands, job);
    if (!status) status = open_simulator(arguments, job);
    if (!status) status = arguments->fake ? write_fake(arguments, job) : predict(arguments, job);
    if (status || !job->fit || (job->fit->verdict.trusted && !job->has_changed)) return status;
    command_fail("%s",
                 job->has_changed
                     ? changed_model
                     : "the run is not to be trusted, so neither are its predictions; mcmc-summary says why");
    return EXIT_NOT_TRUSTED;
}

static int run(int argc, char **argv) {
    Arguments arguments = {.seed = RUN_NOT_GIVEN};
    const OptionGroup groups[] = {{"Model, or new data for a run", model_options, &arguments.model},
                                  {"Predictions", predict_options, &arguments},
                                  {"Output", output_options, &arguments},
                                  {0}};
    TextList operands = options_parse(groups, argc, argv);
    if (!operands.count && !arguments.model.expression) command_misused("give a run file or a model");
    if (arguments.fake && (arguments.csv.path || arguments.plot || arguments.keep || arguments.draws))
        command_misused("--fake makes one data set, so it takes no --csv, --plot, --keep or --draws");
    if (arguments.csv.path && !strcmp(arguments.csv.path, "-")) command_misused("--csv takes a file");
    if (arguments.seed == RUN_NOT_GIVEN) arguments.seed = run_fresh_seed();
    Job job = {0};
    int status = work(&arguments, operands, &job);
    predictions_clear(&job.predictions);
    simulator_clear(&job.simulator);
    funnel_data_free(job.rows.data);
    model_unload(&arguments.model, &job.loaded);
    funnel_run_close(job.file);
    return status;
}

const Command mcmc_predict_command = {
    .name = "mcmc-predict",
    .usage = "[OPTION]... FILE.run|MODEL.dsl",
    .summary = "Simulate data from a run's posterior or a model's prior, for new rows too.",
    .details = "Exit status: 0 done; 1 bad model, data or file; 2 bad usage; 3 not to be trusted.\n\n"
               "Examples:\n"
               "  mcmc-predict fit.run --data new.csv --csv predictions.csv\n"
               "  mcmc-predict model.dsl --data data.csv --plot prior.png\n"
               "  mcmc-predict model.dsl --data design.csv --at \"mu=1 sigma=2\" --fake fake.csv",
    .run = run,
};
