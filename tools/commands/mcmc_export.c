/* mcmc-export: the draws of a run file, for other programs. */
#include "funnel/export.h"
#include "tools/commands/operands.h"
#include "tools/common/stored_run.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    funnel_export_options export;
    int format; /* a funnel_export_format, or -1 */
} Arguments;

#define FIELD(name) offsetof(Arguments, name)

static const Option output_options[] = {
    {"output", 'o', OPTION_TEXT, FIELD(export.path), "FILE", "write here (default: standard output)"},
    {"format", 0, OPTION_CHOICE, FIELD(format), "csv|cmdstan|npy",
     "the layout (default: npy for FILE.npy, else csv)"},
    {"labels", 0, OPTION_FLAG, FIELD(export.labels), NULL, "name columns as a[Aitkin], not a[1]"},
    {"overwrite", 0, OPTION_FLAG, FIELD(export.overwrite), NULL, "replace a file that is no earlier export"},
    {0},
};

static funnel_export_format format_of(const char *path) {
    const char *extension = path ? strrchr(path, '.') : NULL;
    return extension && !strcmp(extension, ".npy") ? FUNNEL_EXPORT_NPY : FUNNEL_EXPORT_CSV;
}

static int run(int argc, char **argv) {
    Arguments arguments = {.export.descriptor = STDOUT_FILENO, .format = -1};
    funnel_selection selection = {0};
    const OptionGroup groups[] = {
        {"Output", output_options, &arguments}, {"Draws", selection_options, &selection}, {0}};
    TextList operands = options_parse(groups, argc, argv);
    funnel_export_options *export = &arguments.export;
    if (export->path && !strcmp(export->path, "-")) export->path = NULL;
    export->format = arguments.format < 0 ? format_of(export->path) : (funnel_export_format)arguments.format;
    refuse_extensions(export->path, ".xlsx .xls .json .nc .parquet .rds .npz .gz ",
                      "the formats are csv, cmdstan and npy");
    if (export->format != FUNNEL_EXPORT_CSV && !export->path)
        command_misused("this format needs --output FILE");
    if (export->format == FUNNEL_EXPORT_CMDSTAN && export->labels)
        command_misused("CmdStan's layout has no labels");

    funnel_run *file = stored_run_open(operands);
    if (!file) return EXIT_BAD_INPUT;
    funnel_error error;
    int status = funnel_export_run(file, &selection, export, &error) ? command_report(&error) : EXIT_TRUSTED;
    funnel_run_close(file);
    return status;
}

const Command mcmc_export_command = {
    .name = "mcmc-export",
    .usage = "[OPTION]... FILE.run",
    .summary = "Write the draws of a run file for other programs.",
    .details = "Formats:\n"
               "  csv      a row for each draw, for pandas and R's posterior\n"
               "  cmdstan  a file for each chain: -o fit.csv gives fit_1.csv, fit_2.csv, ...\n"
               "  npy      chains x draws x columns: -o fit.npy also gives fit.columns.txt",
    .run = run,
};
