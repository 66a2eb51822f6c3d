/* data-spec: reads the cases of a Bayesian model into its log. */
#include "tools/fbm/arguments.h"
#include "tools/fbm/distribution.h"
#include "tools/fbm/numin.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The inputs or the targets. */
typedef struct {
    char letter;
    Numin source;
    double *rows;
    char **transformations; /* up to a "/" or the end */
} Side;

static bool ends_section(char *const *words) {
    return !*words || !strcmp(*words, "/");
}

static char **next_section(char **words) {
    while (!ends_section(words)) words++;
    return words + (*words != NULL);
}

static double mean_power(const double *column, size_t count, int power) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += pow(column[i], power);
    return sum / (double)count;
}

/* Reads an amount, or "@" for the one that is given. */
static double scan_amount(const char **at, double automatic, const char *text) {
    if (**at == '@') return ++*at, automatic;
    char digits[64];
    snprintf(digits, sizeof digits, "%.*s", (int)strcspn(*at, "x"), *at);
    *at += strlen(digits);
    return fbm_number(digits, text);
}

/* [L][{+|-}SHIFT][xSCALE], or I. */
static void transform(const char *text, double *column, size_t count) {
    const char *at = strcmp(text, "I") ? text : "";
    for (size_t i = 0; *at == 'L' && i < count; i++) column[i] = log(column[i]);
    at += *at == 'L';
    if (*at == '+' || *at == '-') {
        double sign = *at++ == '+' ? 1 : -1,
               shift = sign * scan_amount(&at, -sign * mean_power(column, count, 1), text);
        for (size_t i = 0; i < count; i++) column[i] += shift;
    }
    if (*at == 'x') {
        at++;
        double scale = scan_amount(&at, 1 / sqrt(mean_power(column, count, 2)), text);
        for (size_t i = 0; i < count; i++) column[i] *= scale;
    }
    if (*at) command_misused("%s is not a transformation of the form [L][+SHIFT][xSCALE], I or ...", text);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(column[i]))
            fbm_fail("the transformation %s gives %g for case %zu", text, column[i], i + 1);
}

static void add_column(funnel_data *data, char **names, const char *name, const double *column,
                       size_t count) {
    funnel_error error;
    fbm_expect(!funnel_data_add(data, name, 1, &count, column, &error), &error);
    fbm_append(names, "%s%s", *names ? ", " : "", name);
}

static void add_side(const Side *side, size_t count, funnel_data *data, char **names) {
    double *column = command_need(calloc(count, sizeof *column));
    char **words = side->transformations;
    const char *text = "I";
    for (size_t item = 0; item < side->source.item_count; item++) {
        if (ends_section(words))
            text = "I";
        else if (strcmp(*words, "...") != 0)
            text = *words++;
        for (size_t i = 0; i < count; i++) column[i] = side->rows[i * MOST_ITEMS + item];
        transform(text, column, count);
        add_column(data, names, (char[]){side->letter, (char)('0' + item), 0}, column, count);
        if (!item) add_column(data, names, (char[]){side->letter, 0}, column, count);
    }
    if (!ends_section(words) && (strcmp(*words, "...") != 0 || !ends_section(words + 1)))
        command_misused("%s is one transformation too many", *words);
    free(column);
}

/* The kind is "+" for counts, "-" for any whole number, or the number of classes. */
static void check_whole(const Side *targets, size_t count, const char *kind) {
    double least = fbm_is_whole(kind) || !strcmp(kind, "+") ? 0 : -INFINITY;
    double end = strcmp(kind, "-") != 0 && strcmp(kind, "+") != 0
                     ? (double)fbm_whole(kind, 1, "the number of classes")
                     : INFINITY;
    for (size_t i = 0; i < count; i++)
        for (size_t item = 0; item < targets->source.item_count; item++) {
            double value = targets->rows[i * MOST_ITEMS + item];
            if (value != floor(value) || value < least || value >= end)
                fbm_fail("%s: a target of case %zu is %g, which is not a whole number in the range given",
                         targets->source.file, i + 1, value);
        }
}

static void store(Log *log, char **argv, int argc, const Side sides[2], size_t count) {
    funnel_data *data = command_need(funnel_data_new());
    char *names = NULL, *text = fbm_join(argv + 2, argc - 2), *cases = new_text("%zu", count);
    for (int i = 0; i < 2; i++) add_side(&sides[i], count, data, &names);
    funnel_run_set_data(log->run, data, NULL, 0);
    funnel_run_set_text(log->run, LOG_COLUMNS, names);
    funnel_run_set_text(log->run, LOG_DATA_SPEC, text);
    funnel_run_set_text(log->run, LOG_CASES, cases);
    LogChain chain =
        log_chain_open(log, "", FUNNEL_ENGINE_INTERP); /* the likelihood may read only what there is */
    log_chain_close(&chain);
    log_commit(log);
    fprintf(stderr, "%zu training cases\n", count);
    funnel_data_free(data);
    free(names);
    free(text);
    free(cases);
}

static void specify(int argc, char **argv) {
    fbm_begin(argc, argv, 6, INT_MAX);
    long inputs = fbm_whole(argv[2], 0, "the number of inputs"),
         targets = fbm_whole(argv[3], 0, "the number of targets");
    if (inputs > MOST_ITEMS || targets > MOST_ITEMS || inputs + targets == 0)
        command_misused("there must be at most %d inputs and %d targets, and at least one of either",
                        MOST_ITEMS, MOST_ITEMS);
    if (!strcmp(argv[4], "-n") || !strcmp(argv[5], "-n")) fbm_refuse("-n (data that is read later)");
    const char *whole_kind = ends_section(argv + 4) ? NULL : argv[4];
    char **files = next_section(argv + 4);
    if (files != argv + 5 + (whole_kind != NULL) || ends_section(files) || ends_section(files + 1))
        command_misused("expected / and then where the inputs and the targets are");
    if (!ends_section(files + 2)) fbm_refuse("test cases");

    Side sides[2] = {{.letter = 'i', .transformations = next_section(files)}, {.letter = 't'}};
    sides[1].transformations = next_section(sides[0].transformations);
    sides[0].source = numin_parse(files[0], (size_t)inputs, &NUMIN_DEFAULT);
    sides[1].source = numin_parse(files[1], (size_t)targets, &sides[0].source);
    Log *log = log_open(argv[1], FUNNEL_RUN_UPDATE);
    log_expect_no_iterations(log);
    if (!log_text(log, LOG_LIKELIHOOD)) fbm_fail("%s has no likelihood to use data", log->path);
    size_t counts[2];
    for (int i = 0; i < 2; i++) sides[i].rows = numin_read(&sides[i].source, &counts[i]);
    if (counts[0] != counts[1])
        fbm_fail("there are %zu cases of inputs but %zu of targets", counts[0], counts[1]);
    if (!counts[0]) fbm_fail("%s has no cases", sides[1].source.file);
    if (whole_kind) check_whole(&sides[1], counts[1], whole_kind);
    store(log, argv, argc, sides, counts[0]);
    for (int i = 0; i < 2; i++) free(sides[i].rows);
}

static int run(int argc, char **argv) {
    fbm_begin(argc, argv, 1, INT_MAX);
    if (argc > 2) {
        specify(argc, argv);
        return EXIT_TRUSTED;
    }
    const Log *log = log_open(argv[1], FUNNEL_RUN_READ);
    if (log_text(log, LOG_DATA_SPEC)) puts(log_text(log, LOG_DATA_SPEC));
    printf("%zu training cases\n", log_case_count(log));
    return EXIT_TRUSTED;
}

const Command data_spec_command = {
    .name = "data-spec",
    .usage =
        "LOG [INPUTS TARGETS [CLASSES] / INPUT-FILE TARGET-FILE [/ TRANSFORMATION... [/ TRANSFORMATION...]]]",
    .summary = "FBM: read the cases of a Bayesian model, or show how they were read.",
    .run = run,
};
