/* mcmc-check: reads a model back, and shows that its gradient is right and how fast it is. */
#include "tools/check/calibrate.h"
#include "tools/check/compare.h"
#include "tools/common/output_json.h"

#include <math.h>
#include <stdlib.h>

enum { NO_DUMP = -1, DEFAULT_POINTS = 20 };

typedef struct {
    ModelArguments model;
    CalibrateArguments calibration;
    const char *at;
    bool bench, json;
    int dump;  /* a funnel_dump */
    int width; /* the log to base 2 of the doubles per vector; -1 for the host's */
    size_t points, seed;
} Arguments;

#define FIELD(name) offsetof(Arguments, name)

static const Option check_options[] = {
    {"at", 0, OPTION_TEXT, FIELD(at), "POINT",
     "print the log density and gradient at \"x=1 y=2\" or a JSON file"},
    {"bench", 0, OPTION_FLAG, FIELD(bench), NULL, "only time the two engines"},
    {"dump", 0, OPTION_CHOICE, FIELD(dump), "model|ast|ir|llvm|asm", "only print this stage of the compiler"},
    {"vector-width", 0, OPTION_CHOICE, FIELD(width), "1|2|4|8", "doubles per vector; 4 is the code for AVX2"},
    {"points", 0, OPTION_COUNT, FIELD(points), "N", "compare the engines at N random points (default 20)"},
    {"seed", 0, OPTION_WHOLE, FIELD(seed), "N", "choose other points, or other data sets"},
    {"json", 0, OPTION_FLAG, FIELD(json), NULL, "print one JSON object"},
    {0},
};

/* Into the JSON result, if there is one. */
static int show_dump(const funnel_model *model, funnel_dump what, const char *key, json_t *result) {
    funnel_error error;
    char *text = funnel_model_dump(model, what, &error);
    if (!text) return command_report(&error);
    if (result)
        json_object_set_new(result, key, json_string(text));
    else
        fputs(text, stdout);
    free(text);
    return EXIT_TRUSTED;
}

static void show_gradient(const funnel_model *model, double logp, const double *grad, json_t *result) {
    json_t *gradient = json_object();
    if (!result) printf("log density  %.17g\ngradient\n", logp);
    for (size_t v = 0; v < funnel_model_variable_count(model); v++) {
        const funnel_variable *variable = funnel_model_variable(model, v);
        if (variable->kind != FUNNEL_PARAMETER && variable->kind != FUNNEL_IMPUTED) continue;
        json_object_set_new(gradient, variable->name,
                            output_json_array(variable->rank, variable->dims, grad + variable->offset));
        for (size_t i = variable->offset; !result && i < variable->offset + variable->size; i++)
            printf("  %-20s %.17g\n", funnel_model_value_name(model, i), grad[i]);
    }
    /* Jansson releases a value that has no object to go into. */
    json_object_set_new(result, "log_density", output_json_number(logp));
    json_object_set_new(result, "gradient", gradient);
}

static int evaluate(const funnel_model *model, const double *values, json_t *result) {
    size_t count = funnel_model_parameter_count(model);
    for (size_t i = 0; i < count; i++)
        if (isnan(values[i]))
            return command_fail("the point gives no value for %s", funnel_model_value_name(model, i));
    funnel_error error;
    funnel_evaluator *evaluator = funnel_evaluator_new(model, FUNNEL_MODEL_SCALE, &error);
    if (!evaluator) return command_report(&error);
    double *grad = command_need(calloc(count + 1, sizeof *grad));
    show_gradient(model, funnel_log_density_gradient(evaluator, values, grad), grad, result);
    free(grad);
    funnel_evaluator_free(evaluator);
    return EXIT_TRUSTED;
}

static int show_point(const funnel_model *model, const char *point, json_t *result) {
    double *values = model_read_point(model, point);
    int status = values ? evaluate(model, values, result) : EXIT_BAD_INPUT;
    free(values);
    return status;
}

static void show_speed(Routes *routes, json_t *result) {
    double jit = routes_nanoseconds(routes, ROUTE_JIT), interp = routes_nanoseconds(routes, ROUTE_INTERP);
    funnel_model_seconds seconds = funnel_model_timing(routes->models[ROUTE_JIT]);
    if (result)
        json_object_update_new(result,
                               json_pack("{sf sf sf sf}", "jit_ns", jit, "interp_ns", interp, "compile_ms",
                                         1e3 * seconds.compile, "bind_ms", 1e3 * seconds.bind));
    else
        printf("Value and gradient take %.0f ns compiled and %.0f ns interpreted.\n"
               "Compiling took %.1f ms, and binding the data %.1f ms.\n",
               jit, interp, 1e3 * seconds.compile, 1e3 * seconds.bind);
}

static bool show_worst(const Routes *routes, const char *key, const char *title, Worst worst,
                       json_t *result) {
    bool agrees = worst.error <= worst.tolerance;
    if (result) {
        json_object_set_new(result, key, output_json_number(worst.error));
        return agrees;
    }
    printf("  %-22s %8.1e  %s", title, worst.error, agrees ? "ok\n" : "FAILED: ");
    if (!agrees && worst.coordinate == routes->dimension) printf("the log density");
    if (!agrees && worst.coordinate < routes->dimension)
        printf("the derivative by coordinate %zu", worst.coordinate + 1);
    if (!agrees) printf(" is %.12g, not %.12g\n", worst.got, worst.wanted);
    return agrees;
}

static int show_comparison(Routes *routes, size_t points, json_t *result) {
    Comparison found = routes_compare(routes, points);
    if (!found.points) {
        command_fail(
            "the log density was not finite at any point tried; mcmc-run names the statement at fault");
        if (result) json_object_update_new(result, json_pack("{si sb}", "points", 0, "trusted", false));
        return EXIT_NOT_TRUSTED;
    }
    if (!result)
        printf("\nWorst relative error at %zu points, against the unoptimised interpreter:\n", found.points);
    bool agree = show_worst(routes, "jit_error", "compiled", found.jit, result);
    agree &= show_worst(routes, "interp_error", "interpreted", found.interp, result);
    agree &= show_worst(routes, "difference_error", "finite differences", found.differences, result);
    if (result)
        json_object_update_new(result,
                               json_pack("{sI sb}", "points", (json_int_t)found.points, "trusted", agree));
    else
        putchar('\n');
    return agree ? EXIT_TRUSTED : EXIT_NOT_TRUSTED;
}

static int check(const Arguments *arguments, const LoadedModel *loaded, json_t *result) {
    if (arguments->calibration.wanted)
        return calibrate(&arguments->calibration, loaded, arguments->seed, result);
    if (arguments->dump != NO_DUMP) return show_dump(loaded->model, arguments->dump, "dump", result);
    if (arguments->at) return show_point(loaded->model, arguments->at, result);
    if (!arguments->bench && show_dump(loaded->model, FUNNEL_DUMP_SUMMARY, "model", result))
        return EXIT_BAD_INPUT;
    Routes routes;
    funnel_error error;
    int status = EXIT_TRUSTED;
    if (routes_init(&routes, loaded, arguments->bench ? ROUTE_UNOPTIMISED : ROUTE_COUNT, arguments->seed,
                    &error)) {
        status = command_report(&error);
    } else {
        if (!arguments->bench) status = show_comparison(&routes, arguments->points, result);
        show_speed(&routes, result);
    }
    routes_clear(&routes);
    return status;
}

static int run(int argc, char **argv) {
    Arguments arguments = {.dump = NO_DUMP, .width = -1, .points = DEFAULT_POINTS, .seed = 1};
    const OptionGroup groups[] = {{"Model", model_options, &arguments.model},
                                  {"Checks", check_options, &arguments},
                                  {"Calibration", calibrate_options, &arguments.calibration},
                                  {0}};
    TextList operands = options_parse(groups, argc, argv);
    if ((arguments.at != NULL) + arguments.bench + (arguments.dump != NO_DUMP) +
            arguments.calibration.wanted >
        1)
        command_misused("give only one of --at, --bench, --dump and --calibrate");
    calibrate_check_usage(&arguments.calibration);
    arguments.model.vector_width = arguments.width < 0 ? 0 : 1 << arguments.width;
    LoadedModel loaded;
    json_t *result = arguments.json ? command_need(json_object()) : NULL;
    int status = model_load(&arguments.model, operands, &loaded);
    if (!status) status = check(&arguments, &loaded, result);
    if (result && (status == EXIT_TRUSTED || status == EXIT_NOT_TRUSTED))
        output_json_print(json_incref(result));
    json_decref(result);
    model_unload(&arguments.model, &loaded);
    return status;
}

const Command mcmc_check_command = {
    .name = "mcmc-check",
    .usage = "[OPTION]... MODEL.dsl",
    .summary = "Read a model back, check and time its gradient, or calibrate it.",
    .details = "Exit status: 0 all agree; 1 bad model, data or file; 2 bad usage; 3 a check failed.\n\n"
               "Examples:\n"
               "  mcmc-check model.dsl --data data.csv\n"
               "  mcmc-check -e \"x^2/2 + y^4\" --at \"x=1 y=2\"",
    .run = run,
};
