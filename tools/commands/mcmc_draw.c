/* mcmc-draw: independent draws from a prior, or from a posterior by importance or rejection sampling. */
#include "funnel/independent.h"
#include "tools/common/draw_arguments.h"
#include "tools/common/model_arguments.h"
#include "tools/common/output_json.h"
#include "tools/common/output_table.h"
#include "tools/evidence/estimates.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ModelArguments model;
    const char *proposal, *envelope;
    funnel_independent_options options;
    DrawArguments draws;
} Arguments;

#define FIELD(name) offsetof(Arguments, name)

static const Option proposal_options[] = {
    {"proposal", 0, OPTION_TEXT, FIELD(proposal), "TEXT", "sample the posterior from these `~` statements"},
    {"envelope", 0, OPTION_TEXT, FIELD(envelope), "X",
     "use rejection; X bounds the model's log density less the proposal's"},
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
    if (arguments->draws.json)
        print_json(result);
    else
        print_table(result, arguments->draws.all);
    int status = draws_conclude(&arguments->draws, &result->fit, NULL);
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
    Arguments arguments = {.draws = DRAW_ARGUMENTS_DEFAULT};
    const OptionGroup groups[] = {{"Model", model_options, &arguments.model},
                                  {"Proposal", proposal_options, &arguments},
                                  {"Draws", draw_options, &arguments.draws},
                                  {0}};
    TextList operands = options_parse(groups, argc, argv);
    read_envelope(&arguments);
    LoadedModel loaded = {0};
    int status = draws_prepare(&arguments.draws);
    arguments.options.draws = arguments.draws.draws;
    arguments.options.seed = arguments.draws.seed;
    arguments.options.threads = arguments.draws.threads;
    if (!status) status = model_load(&arguments.model, operands, &loaded);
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
