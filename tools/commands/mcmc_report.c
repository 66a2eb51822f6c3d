/* mcmc-report: a run file as one HTML page, or one plot. */
#include "tools/commands/operands.h"
#include "tools/common/stored_run.h"
#include "tools/plot/picture.h"
#include "tools/report/report.h"

typedef struct {
    const char *output, *names;
    int kind; /* a PlotKind */
    bool overwrite;
} Arguments;

#define FIELD(name) offsetof(Arguments, name)

static const Option output_options[] = {
    {"output", 'o', OPTION_TEXT, FIELD(output), "FILE",
     "the report as FILE.html, or a plot as FILE.svg or FILE.png"},
    {"plot", 0, OPTION_TEXT, FIELD(names), "NAMES", "draw only these, as in \"x1 v\" or \"theta\""},
    {"kind", 0, OPTION_CHOICE, FIELD(kind), PLOT_KINDS, "draw only this plot"},
    {"overwrite", 0, OPTION_FLAG, FIELD(overwrite), NULL,
     "replace a file that is no earlier report or picture"},
    {0},
};

static int show(funnel_run *file, const funnel_selection *selection, const Arguments *arguments,
                bool is_plot) {
    funnel_error error;
    const funnel_fit *fit = funnel_run_fit(file, selection, 0, &error);
    if (!fit) return command_report(&error);
    Subject subject = subject_of_run(file, fit, &error);
    int status = is_plot ? report_plot(&subject, arguments->kind, arguments->names, arguments->output,
                                       arguments->overwrite)
                         : report_write(&subject, arguments->output, arguments->overwrite);
    if (status || fit->verdict.trusted) return status;
    command_fail("wrote %s, but the run is not to be trusted; %s says why", arguments->output,
                 is_plot ? "mcmc-summary" : "the report");
    return EXIT_NOT_TRUSTED;
}

static int run(int argc, char **argv) {
    Arguments arguments = {0};
    funnel_selection selection = {0};
    const OptionGroup groups[] = {
        {"Output", output_options, &arguments}, {"Draws", selection_options, &selection}, {0}};
    TextList operands = options_parse(groups, argc, argv);
    if (!arguments.output) command_misused("name the file to write, as in -o report.html");
    PictureFormat format;
    bool is_plot = arguments.names || arguments.kind;
    if (!is_plot && picture_format_of(arguments.output, &format))
        command_misused("say what to draw in %s, with --plot or --kind", arguments.output);
    if (!is_plot) refuse_extensions(arguments.output, NOT_HTML, "the report is HTML");
    int status = is_plot ? picture_prepare(arguments.output, arguments.overwrite, &format)
                         : report_prepare(arguments.output, arguments.overwrite);
    if (status) return status;
    funnel_run *file = stored_run_open(operands);
    status = file ? show(file, &selection, &arguments, is_plot) : EXIT_BAD_INPUT;
    funnel_run_close(file);
    return status;
}

const Command mcmc_report_command = {
    .name = "mcmc-report",
    .usage = "[OPTION]... FILE.run -o FILE",
    .summary = "Write a report that opens offline, or one plot, from a run file.",
    .details =
        "With --plot alone, one scalar gives its density, trace and ranks; several give a pair plot;\n"
        "and an array gives intervals.\n\n"
        "Exit status: 0 trusted; 1 bad file or name; 2 bad usage; 3 written, but not to be trusted.\n\n"
        "Examples:\n"
        "  mcmc-report fit.run -o report.html\n"
        "  mcmc-report fit.run --plot \"x1 v\" -o funnel.png",
    .run = run,
};
