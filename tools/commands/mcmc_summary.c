/* mcmc-summary: the summary and the verdict of a run file, and estimates of expressions. */
#include "tools/common/output_json.h"
#include "tools/common/output_table.h"
#include "tools/common/stored_run.h"
#include "tools/summary/expectation.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    TextList expressions;
    bool json, all, model;
} Arguments;

#define FIELD(name) offsetof(Arguments, name)

static const Option output_options[] = {
    {"expect", 0, OPTION_LIST, FIELD(expressions), "EXPRESSION",
     "estimate its mean, with its error; may be repeated"},
    {"json", 0, OPTION_FLAG, FIELD(json), NULL, "print one JSON object in place of the table"},
    {"all", 0, OPTION_FLAG, FIELD(all), NULL, "show every element of long arrays"},
    {"model", 0, OPTION_FLAG, FIELD(model), NULL, "print the stored model's text, and nothing else"},
    {0},
};

static int print_model(const funnel_run *file, const char *path) {
    const char *text = funnel_run_get(file, "funnel.model", NULL);
    if (!text) return command_fail("%s holds no model", path);
    printf("%s%s", text, *text && text[strlen(text) - 1] == '\n' ? "" : "\n");
    return EXIT_TRUSTED;
}

static void print_json(const funnel_fit *fit, const Expectation *expectations, size_t count) {
    json_t *result = output_json_fit(fit), *estimates = command_need(json_object());
    for (size_t i = 0; i < count; i++) {
        json_t *part = output_json_fit(&expectations[i].fit);
        json_object_update(estimates, json_object_get(part, "variables"));
        json_decref(part);
    }
    json_object_set_new(result, "expectations", estimates);
    output_json_print(result);
}

static int summarise(funnel_run *file, const funnel_selection *selection, const Arguments *arguments) {
    funnel_error error;
    const funnel_fit *fit = funnel_run_fit(file, selection, 0, &error);
    if (!fit) return command_report(&error);
    if (fit->stride > 1)
        fprintf(stderr, "One draw in %zu is used, to fit in memory; --keep makes room for more.\n",
                fit->stride);
    size_t count = arguments->expressions.count;
    Expectation *expectations = command_need(calloc(count + 1, sizeof *expectations));
    int status = EXIT_TRUSTED;
    for (size_t i = 0; i < count && !status; i++)
        status = expectation_init(&expectations[i], file, fit, arguments->expressions.items[i]);
    if (!status && arguments->json) {
        print_json(fit, expectations, count);
    } else if (!status) {
        if (!count) output_table(fit, arguments->all);
        for (size_t i = 0; i < count; i++) output_table(&expectations[i].fit, arguments->all);
        output_verdict(fit);
    }
    for (size_t i = 0; i < count; i++) expectation_clear(&expectations[i]);
    free(expectations);
    return status ? status : fit->verdict.trusted ? EXIT_TRUSTED : EXIT_NOT_TRUSTED;
}

static int run(int argc, char **argv) {
    Arguments arguments = {0};
    funnel_selection selection = {0};
    const OptionGroup groups[] = {
        {"Output", output_options, &arguments}, {"Draws", selection_options, &selection}, {0}};
    TextList operands = options_parse(groups, argc, argv);
    funnel_run *file = stored_run_open(operands);
    int status = EXIT_BAD_INPUT;
    if (file)
        status =
            arguments.model ? print_model(file, operands.items[0]) : summarise(file, &selection, &arguments);
    funnel_run_close(file);
    free(arguments.expressions.items);
    return status;
}

const Command mcmc_summary_command = {
    .name = "mcmc-summary",
    .usage = "[OPTION]... FILE.run",
    .summary = "Summarise and judge a run file, even while it is being written.",
    .details = "Exit status: 0 trusted; 1 bad file or expression; 2 bad usage; 3 not to be trusted.\n\n"
               "Example:\n"
               "  mcmc-summary fit.run --from 501 --expect \"v < -4\"",
    .run = run,
};
