/* mcmc-evidence: the log marginal likelihood of a model, with its standard error. */
#include "funnel/run.h"
#include "tools/commands/operands.h"
#include "tools/common/model_arguments.h"
#include "tools/common/output_json.h"
#include "tools/common/output_table.h"
#include "tools/evidence/graphical.h"
#include "tools/predict/model_text.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ModelArguments model;
    EvidenceArguments evidence;
    GraphicalArguments graphical;
    const char *init;
    bool json;
} Arguments;

static const Option other_options[] = {
    {"init", 0, OPTION_TEXT, offsetof(Arguments, init), "POINT",
     "start the chains at \"v=0 x1=1\", or at the values in a JSON file"},
    {"json", 0, OPTION_FLAG, offsetof(Arguments, json), NULL, "print one JSON object"},
    {0},
};

static void print_json(const funnel_evidence *evidence, size_t seed) {
    json_t *result = estimate_json(&evidence->result), *methods = json_object();
    for (size_t i = 0; i < evidence->estimate_count; i++)
        json_object_set_new(methods, evidence->estimates[i].method, estimate_json(evidence->estimates + i));
    json_object_update_new(result,
                           json_pack("{so so sI sI sf}", "methods", methods, "log_prior_mass",
                                     output_json_number(evidence->log_prior_mass), "seed", (json_int_t)seed,
                                     "evaluations", (json_int_t)evidence->evaluations, "seconds",
                                     command_clock() - command_start_time));
    output_json_print(result);
}

static void print_problem(const funnel_estimate *estimate) {
    char bullet[32];
    snprintf(bullet, sizeof bullet, "- %s: ", estimate->method);
    output_paragraph(bullet, estimate->problem);
}

static void print_table(const funnel_evidence *evidence, size_t seed) {
    const char *quantity = evidence->has_likelihood ? "log evidence" : "log integral";
    printf("%-12s%16s%12s\n", "method", quantity, "se");
    for (size_t i = 0; i < evidence->estimate_count; i++) {
        const funnel_estimate *estimate = evidence->estimates + i;
        int decimals = decimals_for(estimate->se);
        printf("%-12s%16.*f%12.*f%s\n", estimate->method, decimals, estimate->log_evidence, decimals,
               estimate->se, estimate->problem ? "  not trusted" : "");
    }
    putchar('\n');
    for (size_t i = 0, earlier; i < evidence->estimate_count; i++) {
        const char *problem = evidence->estimates[i].problem;
        for (earlier = 0; earlier < i && evidence->estimates[earlier].problem != problem;) earlier++;
        if (problem && earlier == i) print_problem(evidence->estimates + i);
    }
    if (evidence->log_prior_mass != 0)
        printf("The prior as written has a log mass of %.4f (se %.4f), which has been divided out.\n",
               evidence->log_prior_mass, evidence->prior_mass_se);
    const funnel_estimate *result = &evidence->result;
    int decimals = decimals_for(result->se);
    printf("%s: the %s is %.*f (se %.*f), by %s. Seed %zu.\n",
           result->problem ? "NOT TO BE TRUSTED" : "Trusted", quantity, decimals, result->log_evidence,
           decimals, result->se, result->method, seed);
}

static int estimate(const funnel_model *model, Arguments *arguments) {
    double *init = arguments->init ? model_read_point(model, arguments->init) : NULL;
    if (arguments->init && !init) return EXIT_BAD_INPUT;
    funnel_error error;
    funnel_evidence *evidence =
        graphical_is_wanted(&arguments->graphical, &arguments->evidence, init)
            ? graphical_evidence_of(model, &arguments->graphical, &arguments->evidence, &error)
            : evidence_of(model, &arguments->evidence, init, &error);
    free(init);
    if (!evidence) return command_report(&error);
    (arguments->json ? print_json : print_table)(evidence, arguments->evidence.seed);
    int status = evidence->result.problem ? EXIT_NOT_TRUSTED : EXIT_TRUSTED;
    funnel_evidence_free(evidence);
    return status;
}

static int estimate_stored(const char *path, Arguments *arguments) {
    const ModelArguments *given = &arguments->model;
    if (given->expression || given->data_files.count || given->assignments.count || given->fbm ||
        given->engine)
        command_misused("%s holds its own model and data", path);
    funnel_error error;
    funnel_run *file = funnel_run_open(path, FUNNEL_RUN_READ, &error);
    funnel_model *model = file ? model_of_run(file, &error) : NULL;
    int status = model ? estimate(model, arguments) : command_report(&error);
    funnel_model_free(model);
    funnel_run_close(file);
    return status;
}

static int run(int argc, char **argv) {
    Arguments arguments = {.evidence = EVIDENCE_ARGUMENTS_DEFAULT, .graphical = GRAPHICAL_ARGUMENTS_DEFAULT};
    const OptionGroup groups[] = {{"Model", model_options, &arguments.model},
                                  {"Evidence", evidence_options, &arguments.evidence},
                                  {"Gaussian graphical models", graphical_options, &arguments.graphical},
                                  {"Other", other_options, &arguments},
                                  {0}};
    TextList operands = options_parse(groups, argc, argv);
    if (names_run_file(operands)) return estimate_stored(operands.items[0], &arguments);
    LoadedModel loaded;
    int status = model_load(&arguments.model, operands, &loaded);
    if (!status) status = estimate(loaded.model, &arguments);
    model_unload(&arguments.model, &loaded);
    return status;
}

const Command mcmc_evidence_command = {
    .name = "mcmc-evidence",
    .usage = "[OPTION]... MODEL.dsl|FILE.run",
    .summary = "Estimate the log marginal likelihood of a model, with its standard error.",
    .details = "With no data, the result is the log of the density's integral.\n\n"
               "Exit status: 0 trusted; 1 bad model, data or file, or an improper prior; 2 bad usage; 3 not "
               "to be trusted.\n\n"
               "Examples:\n"
               "  mcmc-evidence model.dsl --data data.csv\n"
               "  mcmc-evidence -e \"x^4\" --method all",
    .run = run,
};
