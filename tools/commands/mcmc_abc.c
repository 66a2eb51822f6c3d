/* mcmc-abc: the posterior given summaries of the data, by simulation alone. */
#include "funnel/abc.h"
#include "tools/common/draw_arguments.h"
#include "tools/common/model_arguments.h"
#include "tools/common/output_json.h"
#include "tools/common/output_table.h"
#include "tools/evidence/estimates.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    ModelArguments model;
    DrawArguments draws;
    int method;
    const char *tolerance, *latent;
    size_t simulations;
} Arguments;

#define FIELD(name) offsetof(Arguments, name)

static const Option abc_options[] = {
    {"method", 0, OPTION_CHOICE, FIELD(method), FUNNEL_ABC_METHODS, "how to propose (default pmc)"},
    {"tolerance", 0, OPTION_TEXT, FIELD(tolerance), "X",
     "accept summaries within X, in their own units (default: as near as is needed)"},
    {"latent", 0, OPTION_TEXT, FIELD(latent), "NAMES",
     "leave these variables to the simulator, as in \"z noise\""},
    {"simulations", 0, OPTION_COUNT, FIELD(simulations), "N",
     "make at most N (default: about 20 seconds' worth)"},
    {0},
};

static funnel_abc_options read_options(const Arguments *arguments) {
    funnel_abc_options options = {.method = arguments->method,
                                  .has_tolerance = arguments->tolerance,
                                  .latent = arguments->latent,
                                  .simulations = arguments->simulations,
                                  .draws = arguments->draws.draws,
                                  .seed = arguments->draws.seed,
                                  .threads = arguments->draws.threads};
    if (!arguments->tolerance) return options;
    char *end;
    options.tolerance = strtod(arguments->tolerance, &end);
    if (end == arguments->tolerance || *end || !isfinite(options.tolerance) || options.tolerance < 0)
        command_misused("--tolerance takes a number that is 0 or more, not '%s'", arguments->tolerance);
    return options;
}

static void print_json(const funnel_abc *abc) {
    json_t *(*number)(double) = output_json_number;
    json_t *object = output_json_fit(&abc->fit), *summaries = command_need(json_object());
    for (const funnel_abc_summary *summary = abc->summaries; summary < abc->summaries + abc->summary_count;
         summary++)
        json_object_set_new(
            summaries, summary->name,
            json_pack("{so so}", "observed", number(summary->observed), "reach", number(summary->reach)));
    json_object_update_new(object, json_pack("{so so so so so sI sI}", "summaries", summaries,
                                             "log_acceptance", number(abc->log_acceptance), "log_evidence",
                                             number(abc->log_evidence), "se", number(abc->se), "blur",
                                             number(abc->blur), "generations", (json_int_t)abc->generations,
                                             "simulations", (json_int_t)abc->simulations));
    output_json_print(object);
}

static void print_table(const funnel_abc *abc, bool all) {
    output_table(&abc->fit, all);
    puts("Summaries, and how near the accepted simulations came:");
    for (size_t i = 0; i < abc->summary_count; i++)
        printf("  %s = %.6g within %.3g\n", abc->summaries[i].name, abc->summaries[i].observed,
               abc->summaries[i].reach);
    int decimals = decimals_for(abc->se);
    printf("The log evidence of the summaries is %.*f (se %.*f).\n", decimals, abc->log_evidence, decimals,
           abc->se);
    printf("%zu draws from %" PRIu64 " simulations in %zu generation%s; seed %" PRIu64 ".\n", abc->fit.draws,
           abc->simulations, abc->generations, abc->generations == 1 ? "" : "s", abc->fit.seed);
}

static int infer(const funnel_model *model, const funnel_abc_options *options, const DrawArguments *draws) {
    funnel_error error;
    funnel_abc *abc = funnel_abc_new(model, options, &error);
    if (!abc) return command_report(&error);
    if (draws->json)
        print_json(abc);
    else
        print_table(abc, draws->all);
    int status = draws_conclude(
        draws, &abc->fit, "this is the posterior given the summaries, which may say less than the data.");
    funnel_abc_free(abc);
    return status;
}

static int run(int argc, char **argv) {
    Arguments arguments = {.draws = DRAW_ARGUMENTS_DEFAULT};
    const OptionGroup groups[] = {{"Model", model_options, &arguments.model},
                                  {"Simulation", abc_options, &arguments},
                                  {"Draws", draw_options, &arguments.draws},
                                  {0}};
    TextList operands = options_parse(groups, argc, argv);
    LoadedModel loaded = {0};
    int status = draws_prepare(&arguments.draws);
    funnel_abc_options options = read_options(&arguments);
    if (!status) status = model_load(&arguments.model, operands, &loaded);
    if (!status) status = infer(loaded.model, &options, &arguments.draws);
    model_unload(&arguments.model, &loaded);
    return status;
}

const Command mcmc_abc_command = {
    .name = "mcmc-abc",
    .usage = "[OPTION]... MODEL.dsl",
    .summary = "Infer from summaries of the data by simulation alone (approximate Bayesian computation).",
    .details = "The summaries are the model's `report` definitions that the data alone gives.\n\n"
               "Exit status: 0 trusted; 1 bad model, data or file; 2 bad usage; 3 not to be trusted.\n\n"
               "Examples:\n"
               "  mcmc-abc model.dsl --data data.csv --latent z\n"
               "  mcmc-abc model.dsl --data data.csv --method rejection --tolerance 0.1",
    .run = run,
};
