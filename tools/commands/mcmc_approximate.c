/* mcmc-approximate: the mode and the Laplace approximation, or ADVI, with a verdict from k-hat. */
#include "funnel/approximate.h"
#include "tools/common/draw_arguments.h"
#include "tools/common/model_arguments.h"
#include "tools/common/output_json.h"
#include "tools/common/output_table.h"
#include "tools/evidence/estimates.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_SHOWN = 20 };

typedef struct {
    ModelArguments model;
    DrawArguments draws;
    int method;
    const char *init;
} Arguments;

static const Option method_options[] = {
    {"method", 0, OPTION_CHOICE, offsetof(Arguments, method), FUNNEL_APPROXIMATION_METHODS,
     "how to fit the normal (default laplace)"},
    {"init", 0, OPTION_TEXT, offsetof(Arguments, init), "POINT",
     "start at \"v=0 x1=1\", or at the values in a JSON file"},
    {0},
};

static void print_json(const funnel_approximation *result) {
    json_t *(*number)(double) = output_json_number;
    json_t *object = output_json_fit(&result->fit), *centre = command_need(json_object());
    for (size_t i = 0; i < result->fit.value_count; i++)
        json_object_set_new(centre, result->fit.names[i], number(result->centre[i]));
    json_object_update_new(object,
                           json_pack("{so so so so so so sI so}", "centre", centre, "elbo",
                                     number(result->elbo), "elbo_se", number(result->elbo_se), "log_integral",
                                     number(result->log_integral), "se", number(result->se), "k_hat",
                                     number(result->k_hat), "proposals", (json_int_t)result->proposals,
                                     "effective_proposals", number(result->effective_proposals)));
    output_json_print(object);
}

static void print_centre(const funnel_approximation *result, const Arguments *arguments) {
    size_t count = result->fit.value_count,
           shown = arguments->draws.all || count < MOST_SHOWN ? count : MOST_SHOWN;
    puts(arguments->method == FUNNEL_LAPLACE ? "At the mode of the unconstrained density:"
                                             : "At the normal's mean:");
    for (size_t i = 0; i < shown; i++) printf("  %s = %.6g\n", result->fit.labels[i], result->centre[i]);
    if (shown < count) printf("  and %zu more, which --all shows\n", count - shown);
}

static void print_table(const funnel_approximation *result, const Arguments *arguments) {
    const funnel_fit *fit = &result->fit;
    output_table(fit, arguments->draws.all);
    print_centre(result, arguments);
    int places = decimals_for(result->elbo_se + 1e-3), integral_places = decimals_for(result->se + 1e-3);
    printf("ELBO %.*f (se %.*f); log integral %.*f (se %.*f); ", places, result->elbo, places,
           result->elbo_se, integral_places, result->log_integral, integral_places, result->se);
    if (result->k_hat == -INFINITY)
        puts("the weights have no tail.");
    else
        printf("k-hat %.2f.\n", result->k_hat);
    printf("%zu draws %s; seed %" PRIu64 "; %" PRIu64 " gradients.\n", fit->draws,
           fit->verdict.trusted ? "resampled by importance weights" : "of the normal itself", fit->seed,
           fit->gradients);
}

static int approximate(const funnel_model *model, const Arguments *arguments) {
    double *init = arguments->init ? model_read_point(model, arguments->init) : NULL;
    if (arguments->init && !init) return EXIT_BAD_INPUT;
    const DrawArguments *draws = &arguments->draws;
    funnel_approximation_options options = {arguments->method, draws->draws, draws->seed, draws->threads,
                                            init};
    funnel_error error;
    const funnel_density *density =
        funnel_model_density(model, FUNNEL_NON_CENTRED, FUNNEL_NEEDS_GRADIENT, &error);
    funnel_approximation *result = density ? funnel_approximation_new(density, &options, &error) : NULL;
    free(init);
    if (!result) return command_report(&error);
    if (draws->json)
        print_json(result);
    else
        print_table(result, arguments);
    int status = draws_conclude(draws, &result->fit, "the weights can correct what the normal misfits.");
    funnel_approximation_free(result);
    return status;
}

static int run(int argc, char **argv) {
    Arguments arguments = {.draws = DRAW_ARGUMENTS_DEFAULT};
    const OptionGroup groups[] = {{"Model", model_options, &arguments.model},
                                  {"Approximation", method_options, &arguments},
                                  {"Draws", draw_options, &arguments.draws},
                                  {0}};
    TextList operands = options_parse(groups, argc, argv);
    LoadedModel loaded = {0};
    int status = draws_prepare(&arguments.draws);
    if (!status) status = model_load(&arguments.model, operands, &loaded);
    if (!status) status = approximate(loaded.model, &arguments);
    model_unload(&arguments.model, &loaded);
    return status;
}

const Command mcmc_approximate_command = {
    .name = "mcmc-approximate",
    .usage = "[OPTION]... MODEL.dsl",
    .summary = "Find the mode and a Laplace approximation, or run ADVI, and say whether it fits.",
    .details = "Exit status: 0 trusted; 1 bad model, data or file; 2 bad usage; 3 not to be trusted.\n\n"
               "Examples:\n"
               "  mcmc-approximate model.dsl --data data.csv\n"
               "  mcmc-approximate model.dsl --data data.csv --method advi-full --csv draws.csv",
    .run = run,
};
