/* dist-spec: starts a log with a distribution. */
#include "tools/fbm/arguments.h"
#include "tools/fbm/distribution.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *constants;
    const char *energy, *likelihood;
    bool zero_temper;
} Specification;

static bool defines_constant(const char *word) {
    if (!islower((unsigned char)word[0])) return false;
    const char *equals = word + 1 + (isdigit((unsigned char)word[1]) != 0);
    return equals[0] == '=' && equals[1] != '=';
}

static Specification read_specification(char **words) {
    Specification spec = {.constants = new_text("%s", "")};
    for (; *words; words++) {
        if (strchr(*words, ';')) fbm_fail("a formula cannot hold `;`");
        if (!strcmp(*words, "-read-prior")) fbm_refuse("-read-prior (points from an external program)");
        if (!strcmp(*words, "-zero-temper")) {
            spec.zero_temper = true;
        } else if (!spec.energy && defines_constant(*words)) {
            if (**words >= 'u')
                fbm_fail("%s: a name from u to z is a state variable, and cannot be a constant", *words);
            fbm_append(&spec.constants, "%s;", *words);
        } else if (!spec.likelihood) {
            *(spec.energy ? &spec.likelihood : &spec.energy) = *words;
        } else {
            command_misused("there are more than two formulas; put each in quotes");
        }
    }
    if (!spec.energy) command_misused("there is no formula");
    if (spec.zero_temper && spec.likelihood) command_misused("-zero-temper is for a single energy formula");
    return spec;
}

static funnel_model *try_formulas(const Specification *spec, bool with_cases, funnel_error *error) {
    char *text =
        new_text("%s%s\n%s\n", with_cases ? ";param " CASE_NAMES ";" : "", spec->constants, spec->energy);
    if (spec->likelihood) fbm_append(&text, ";loglik -(\n%s\n)", spec->likelihood);
    funnel_model *model = fbm_compile(text, NULL, FUNNEL_ENGINE_INTERP, error);
    free(text);
    return model;
}

/* In FBM's order: u0 to u9, u, v0 and so on. */
static char *list_variables(const funnel_model *model) {
    char *list = NULL;
    for (int place = 0; place < MOST_VARIABLES; place++) {
        const char name[] = {(char)('u' + place / 11), (char)(place % 11 < 10 ? '0' + place % 11 : 0), 0};
        for (size_t i = 0; i < funnel_model_variable_count(model); i++)
            if (!strcmp(funnel_model_variable(model, i)->name, name))
                fbm_append(&list, "%s%s", list ? ", " : "", name);
    }
    if (!list) fbm_fail("the formulas have no state variable: u to z, with at most one digit");
    return list;
}

static void create(const char *path, const Specification *spec) {
    funnel_error error;
    funnel_model *model = try_formulas(spec, false, &error);
    bool per_case = !model && spec->likelihood;
    if (per_case) model = try_formulas(spec, true, &error);
    fbm_expect(model, &error);
    char *variables = list_variables(model);
    funnel_model_free(model);

    Log *log = log_create(path, variables);
    free(variables);
    funnel_run_set_text(log->run, LOG_CONSTANTS, spec->constants);
    funnel_run_set_text(log->run, LOG_ENERGY, spec->energy);
    if (spec->likelihood) funnel_run_set_text(log->run, LOG_LIKELIHOOD, spec->likelihood);
    if (per_case) funnel_run_set_text(log->run, LOG_PER_CASE, "yes");
    if (spec->zero_temper) funnel_run_set_text(log->run, LOG_ZERO_TEMPER, "yes");
    Formula prior = formula_new(log, NULL, spec->energy); /* it must not read a case */
    formula_free(&prior);
    log_commit(log);
}

static void display(const Log *log) {
    const char *likelihood = log_text(log, LOG_LIKELIHOOD), *constants = log_text(log, LOG_CONSTANTS);
    if (*constants) printf("\nConstants:\n\n  %s\n", constants);
    printf("\n%s:\n\n  %s\n", likelihood ? "Minus the log prior" : "Energy", log_text(log, LOG_ENERGY));
    if (likelihood) printf("\nMinus the log likelihood:\n\n  %s\n", likelihood);
    if (log_text(log, LOG_ZERO_TEMPER)) puts("\nTempering leads to a flat density.");
    putchar('\n');
}

static int run(int argc, char **argv) {
    fbm_begin(argc, argv, 1, INT_MAX);
    if (argc == 2) {
        display(log_open(argv[1], FUNNEL_RUN_READ));
    } else {
        Specification spec = read_specification(argv + 2);
        create(argv[1], &spec);
        free(spec.constants);
    }
    return EXIT_TRUSTED;
}

const Command dist_spec_command = {
    .name = "dist-spec",
    .usage = "LOG [[NAME=FORMULA]... {ENERGY [-zero-temper] | PRIOR LIKELIHOOD}]",
    .summary = "FBM: start a log file with a distribution, or show it.",
    .run = run,
};
