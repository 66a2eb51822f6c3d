#include "tools/common/draw_arguments.h"

#include "tools/common/output_table.h"

#include <string.h>

#define FIELD(name) offsetof(DrawArguments, name)

const Option draw_options[] = {
    {"draws", 0, OPTION_COUNT, FIELD(draws), "N", "make N draws (default 4000)"},
    {"seed", 0, OPTION_WHOLE, FIELD(seed), "N",
     "make the draws repeatable (default: a new seed, which is shown)"},
    {"threads", 0, OPTION_COUNT, FIELD(threads), "N", "use at most N threads; the draws do not depend on it"},
    {"csv", 0, OPTION_TEXT, FIELD(csv.path), "FILE", "write a row for each draw"},
    {"overwrite", 0, OPTION_FLAG, FIELD(csv.overwrite), NULL, "let --csv replace a file"},
    {"json", 0, OPTION_FLAG, FIELD(json), NULL, "print one JSON object in place of the table"},
    {"all", 0, OPTION_FLAG, FIELD(all), NULL, "show every element of long arrays"},
    {0},
};

int draws_prepare(DrawArguments *arguments) {
    if (arguments->seed == RUN_NOT_GIVEN) arguments->seed = run_fresh_seed();
    if (!arguments->csv.path) return EXIT_TRUSTED;
    if (!strcmp(arguments->csv.path, "-")) command_misused("--csv takes a file");
    arguments->csv.threads = arguments->threads;
    funnel_error error;
    return funnel_export_check(&arguments->csv, &error) ? command_report(&error) : EXIT_TRUSTED;
}

int draws_conclude(const DrawArguments *arguments, const funnel_fit *fit, const char *trusted) {
    if (!arguments->json && !fit->verdict.trusted)
        output_paragraph("NOT TO BE TRUSTED: ", fit->verdict.problems[0]);
    else if (!arguments->json && trusted)
        output_paragraph("Trusted: ", trusted);
    funnel_error error;
    if (arguments->csv.path && funnel_export_fit(fit, &arguments->csv, &error)) return command_report(&error);
    return fit->verdict.trusted ? EXIT_TRUSTED : EXIT_NOT_TRUSTED;
}
