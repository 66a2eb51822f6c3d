/* mcmc-draw: independent draws from a prior, or from a posterior by importance or rejection sampling. */
#include "funnel/export.h"
#include "funnel/independent.h"
#include "tools/common/model_arguments.h"
#include "tools/common/output_json.h"
#include "tools/common/output_table.h"
#include "tools/common/run_arguments.h"
#include "tools/evidence/estimates.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ModelArguments model;
    const char *proposal, *envelope;
    funnel_independent_options options;
    size_t seed;
    funnel_export_options csv;
    bool json, all;
} Arguments;

#define FIELD(name) offsetof(Arguments, name)

static const Option draw_options[] = {
    {"proposal", 0, OPTION_TEXT, FIELD(proposal), "TEXT", "sample the posterior from these `~` statements"},
    {"envelope", 0, OPTION_TEXT, FIELD(envelope), "X",
     "use rejection; X bounds the model's log density less the proposal's"},
    {"draws", 0, OPTION_COUNT, FIELD(options.draws), "N", "make N draws (default 4000)"},
    {"seed", 0, OPTION_WHOLE, FIELD(seed), "N",
     "make the draws repeatable (default: a new seed, which is shown)"},
    {"threads", 0, OPTION_COUNT, FIELD(options.threads), "N",
     "use at most N threads; the draws do not depend on it"},
    {"csv", 0, OPTION_TEXT, FIELD(csv.path), "FILE", "write a row for each draw"},
    {"overwrite", 0, OPTION_FLAG, FIELD(csv.overwrite), NULL, "let --csv replace a file"},
    {"json", 0, OPTION_FLAG, FIELD(json), NULL, "print one JSON object in place of the table"},
    {"all", 0, OPTION_FLAG, FIELD(all), NULL, "show every element of long arrays"},
    {0},
};

static void read_envelope(Arguments *arguments) {
    if (!arguments->envelope) return;
    if (!arguments->proposal) command_misused("--envelope needs a --proposal");
    char *end;
    arguments->options.has_envelope = true;
    arguments->options.log_envelope = strtod(arguments->envelope, &end);
    if (end == arguments->envelope || *end || !isfinite(arguments->options.log_envelope))
        command_misused("--envelope takes a number, not '%s'", arguments->envelope);
}

static void print_json(const funnel_independent *result) {
    json_t *object = output_json_fit(&result->fit);
    if (result->proposals)
        json_object_update_new(
            object,
            json_pack("{sI so so so so}", "proposals", (json_int_t)result->proposals, "effective_proposals",
                      output_json_number(result->effective_proposals), "largest_log_ratio",
                      output_json_number(result->largest_log_ratio), "log_integral",
                      output_json_number(result->log_integral), "se", output_json_number(result->se)));
    output_json_print(object);
}

static void print_table(const funnel_independent *result, bool all) {
    const funnel_fit *fit = &result->fit;
    output_table(fit, all);
    printf("%zu independent draws from the %s; seed %" PRIu64 ".\n", fit->draws,
           result->proposals ? "posterior" : "prior", fit->seed);
    int decimals = decimals_for(result->se);
    if (result->proposals)
        printf("%" PRIu64 " proposals, worth %.0f; largest log ratio %.6g; log integral %.*f (se %.*f).\n",
               result->proposals, result->effective_proposals, result->largest_log_ratio, decimals,
               result->log_integral, decimals, result->se);
    if (!fit->verdict.trusted) output_paragraph("NOT TO BE TRUSTED: ", fit->verdict.problems[0]);
}

static int draw(const funnel_model *model, const funnel_model *proposal, Arguments *arguments) {
    funnel_error error;
    if (proposal)
        arguments->options.proposal =
            funnel_model_density(proposal, FUNNEL_UNCONSTRAINED, FUNNEL_NEEDS_PARTS, &error);
    if (proposal && !arguments->options.proposal) return command_report(&error);
    const funnel_density *density =
        proposal ? funnel_model_density(model, FUNNEL_MODEL_SCALE, FUNNEL_NEEDS_VALUE, &error)
                 : funnel_model_density(model, FUNNEL_UNCONSTRAINED, FUNNEL_NEEDS_PARTS, &error);
    funnel_independent *result =
        density ? funnel_independent_new(density, &arguments->options, &error) : NULL;
    if (!result) return command_report(&error);
    if (arguments->json)
        print_json(result);
    else
        print_table(result, arguments->all);
    int status = result->fit.verdict.trusted ? EXIT_TRUSTED : EXIT_NOT_TRUSTED;
    if (arguments->csv.path && funnel_export_fit(&result->fit, &arguments->csv, &error))
        status = command_report(&error);
    funnel_independent_free(result);
    return status;
}

static int draw_with_proposal(const funnel_model *model, Arguments *arguments) {
    funnel_error error;
    funnel_model_options options = {
        .file_name = "--proposal", .fbm = arguments->model.fbm, .engine = arguments->model.engine};
    funnel_model *proposal =
        funnel_model_new(arguments->proposal, strlen(arguments->proposal), NULL, &options, &error);
    int status = proposal ? draw(model, proposal, arguments) : command_report(&error);
    funnel_model_free(proposal);
    return status;
}

static int run(int argc, char **argv) {
    Arguments arguments = {.seed = RUN_NOT_GIVEN};
    const OptionGroup groups[] = {
        {"Model", model_options, &arguments.model}, {"Draws", draw_options, &arguments}, {0}};
    TextList operands = options_parse(groups, argc, argv);
    read_envelope(&arguments);
    if (arguments.csv.path && !strcmp(arguments.csv.path, "-")) command_misused("--csv takes a file");
    arguments.options.seed = arguments.seed == RUN_NOT_GIVEN ? run_fresh_seed() : arguments.seed;
    LoadedModel loaded;
    funnel_error error;
    int status = model_load(&arguments.model, operands, &loaded);
    if (!status && arguments.csv.path && funnel_export_check(&arguments.csv, &error))
        status = command_report(&error);
    if (!status)
        status = arguments.proposal ? draw_with_proposal(loaded.model, &arguments)
                                    : draw(loaded.model, NULL, &arguments);
    model_unload(&arguments.model, &loaded);
    return status;
}

const Command mcmc_draw_command = {
    .name = "mcmc-draw",
    .usage = "[OPTION]... MODEL.dsl",
    .summary = "Make independent draws from the prior, or from the posterior by way of a proposal.",
    .details = "Exit status: 0 trusted; 1 bad model, data or file; 2 bad usage; 3 not to be trusted.\n\n"
               "Examples:\n"
               "  mcmc-draw model.dsl --data data.csv --csv prior.csv\n"
               "  mcmc-draw -e \"x^4\" --proposal \"x ~ Normal(0, 1)\" --envelope 1",
    .run = run,
};
