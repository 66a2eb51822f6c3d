/* The sections of the report, in order. Each is bounded in size, however many variables there are. */
#include "tools/report/report.h"

#include "funnel/file.h"
#include "tools/common/columns.h"
#include "tools/common/memory.h"
#include "tools/predict/replicates.h"
#include "tools/report/choose.h"
#include "tools/report/html.h"
#include "tools/report/model_graph.h"
#include "tools/report/table.h"

#include <inttypes.h>
#include <string.h>

enum { CHAIN_ROWS = 12, PAIRED = 5, MOST_ARRAYS = 12, MOST_CHECKS = 8 };

/* Sections go to `body`, and links to them to `links`. */
typedef struct {
    const Subject *subject;
    const funnel_fit *fit;
    Simulator simulator;
    funnel_error failure; /* of the simulator, if its status says so */
    FILE *links, *body;
} Report;

Subject subject_of_run(funnel_run *run, const funnel_fit *fit, funnel_error *cause) {
    Subject subject = {.fit = fit};
    if (model_text_of_run(run, &subject.source, cause)) subject.no_data = cause->message;
    return subject;
}

static void begin_section(const Report *report, const char *id, const char *title, const char *guide) {
    fprintf(report->links, "<a href=\"#%s\">%s</a> ", id, title);
    fprintf(report->body, "<h2 id=\"%s\">%s</h2>\n", id, title);
    if (guide) fprintf(report->body, "<p class=note>%s</p>\n", guide);
}

static void add_verdict(FILE *page, const funnel_fit *fit) {
    fprintf(page,
            "<p class=note>%zu chain%s of %zu draws after %zu of warm-up; seed %" PRIu64 "; %" PRIu64
            " gradients in %.3g s.",
            fit->chains, fit->chains == 1 ? "" : "s", fit->draws, fit->warmup, fit->seed, fit->gradients,
            fit->seconds.warmup + fit->seconds.sample);
    if (fit->stride > 1) fprintf(page, " These are one in %zu of the saved draws.", fit->stride);
    if (fit->verdict.trusted && fit->complete) {
        fputs("</p>\n<div class=verdict><strong>Trusted.</strong> The diagnostics found no problem with the "
              "sampling. They do not say whether the model suits the data.</div>\n",
              page);
        return;
    }
    fputs("</p>\n<div class=\"verdict bad\"><strong>Not to be trusted.</strong><ul>\n", page);
    if (fit->verdict.trusted) fputs("<li>The run was stopped before its end.\n", page);
    for (size_t i = 0; i < fit->verdict.problem_count; i++) {
        fputs("<li>", page);
        html_text(page, fit->verdict.problems[i]);
    }
    fputs("</ul></div>\n", page);
}

static void add_model(Report *report) {
    if (!report->subject->source.text) return;
    begin_section(report, "model", "Model", NULL);
    fputs("<pre>\n", report->body);
    html_text(report->body, report->subject->source.text);
    fputs("</pre>\n", report->body);
    Picture graph = report->simulator.graph ? model_graph(PICTURE_SVG, &report->simulator) : (Picture){0};
    if (graph.bytes)
        fputs("<p class=note>An arrow leads to each variable from the unknowns that it depends on. Data are "
              "shaded, and computed values are in boxes.</p>\n",
              report->body);
    html_picture(report->body, graph, "The model's graph");
}

static void add_chains(const Report *report) {
    size_t columns[CHAIN_ROWS], count = choose_for_chains(report->fit, CHAIN_ROWS, columns);
    if (!count) return;
    begin_section(
        report, "chains", "Chains",
        "Density, trace and ranks. Chains that agree have the same density, traces that overlap, and "
        "ranks near the line. A long array is shown by the element that mixes worst.");
    html_picture(report->body, plot_chains(PICTURE_SVG, report->fit, columns, count, SHOW_ALL),
                 "Densities, traces and ranks of the chains");
}

static void add_intervals(const Report *report) {
    const funnel_fit *fit = report->fit;
    size_t *columns = NEW_ARRAY(size_t, fit->value_count), shown = 0;
    for (size_t i = 0; i < fit->value_count; i++) columns[i] = i;
    for (ColumnRange array = {0, 0}; array.end < fit->value_count;) {
        array = columns_of_array(fit, array.end);
        if (array.end - array.first < 2 || shown++ >= MOST_ARRAYS) continue;
        if (shown == 1) begin_section(report, "intervals", "Intervals", NULL);
        char *name = new_text("%.*s", (int)strcspn(fit->names[array.first], "["), fit->names[array.first]);
        html_picture(report->body,
                     plot_intervals(PICTURE_SVG, fit, columns + array.first, array.end - array.first, name),
                     name);
        free(name);
    }
    if (shown > MOST_ARRAYS)
        fprintf(report->body, "<p class=note>mcmc-report --plot draws any of the other %zu arrays.</p>\n",
                shown - MOST_ARRAYS);
    free(columns);
}

static void add_pairs(const Report *report) {
    size_t columns[PAIRED], count = choose_for_pairs(report->fit, PAIRED, columns);
    if (count < 2) return;
    begin_section(report, "pairs", "Pairs",
                  "Divergent draws, if any, are red. Where they gather, as in the neck of a funnel, the "
                  "sampler could not follow the posterior.");
    html_picture(report->body, plot_pairs(PICTURE_SVG, report->fit, columns, count),
                 "Draws of pairs of variables");
}

static void add_energy(const Report *report) {
    ColumnRange energy = columns_named(report->fit, "energy__");
    if (!energy.end) return;
    begin_section(report, "energy", "Energy",
                  "If the changes are much narrower than the energy itself (an E-BFMI under 0.3), the chains "
                  "are slow to reach the tails.");
    html_picture(report->body, plot_energy(PICTURE_SVG, report->fit, energy.first),
                 "The energy and its changes");
}

static void add_checks(Report *report) {
    Simulator *simulator = &report->simulator;
    funnel_error *failure = &report->failure;
    if (!report->subject->source.text || (!failure->status && !simulator_has_data(simulator))) return;
    ReplicateList list = {0};
    if (!failure->status) simulator_use_fit(simulator, &report->subject->source, report->fit, false, failure);
    if (!failure->status) replicates_init(&list, simulator, report->fit->seed, failure);
    begin_section(
        report, "checks", "Predictive checks",
        "The data beside data sets that were simulated from the posterior. Where black lies outside "
        "blue, the model misses something.");
    if (failure->status) {
        fputs("<p>There are none: ", report->body);
        html_text(report->body, failure->message);
        fputs("</p>\n", report->body);
    } else if (simulator_has_bare_likelihood(simulator)) {
        fputs("<p><strong>Only data left of <code>~</code> are simulated.</strong> The <code>loglik</code> "
              "terms play no part, so censoring, for one, will show as a misfit.</p>\n",
              report->body);
    }
    for (size_t i = 0; !failure->status && i < list.count && i < MOST_CHECKS; i++)
        html_picture(report->body, plot_predictive(PICTURE_SVG, &list.items[i]), list.items[i].name);
    replicates_clear(&list);
}

static void add_sections(Report *report) {
    const Subject *subject = report->subject;
    if (subject->no_data)
        command_error(&report->failure, "%s", subject->no_data);
    else if (simulator_init(&report->simulator, &subject->source, NULL, &report->failure) == FUNNEL_OK)
        report->failure.status = FUNNEL_OK; /* an attempt may have failed on the way */
    add_model(report);
    if (report->fit->draws) {
        begin_section(report, "summary", "Summary", NULL);
        report_table(report->body, report->fit);
        add_chains(report);
        add_intervals(report);
        add_pairs(report);
        add_energy(report);
        add_checks(report);
    }
    simulator_clear(&report->simulator);
}

static int save(const char *path, bool overwrite, const char *bytes, size_t size) {
    funnel_error error;
    return funnel_write_file(path, HTML_SIGNATURE, overwrite, bytes, size, &error) ? command_report(&error)
                                                                                   : EXIT_TRUSTED;
}

int report_prepare(const char *path, bool overwrite) {
    return save(path, overwrite, NULL, 0) ?: picture_load_libraries();
}

int report_write(const Subject *subject, const char *path, bool overwrite) {
    char *bytes, *body;
    size_t size, body_size;
    FILE *page = command_need(open_memstream(&bytes, &size));
    const char *file = subject->source.options.file_name;
    html_begin(page, file && *file != '-' ? basename(file) : "Funnel report");
    add_verdict(page, subject->fit);
    fputs("<nav>", page);
    Report report = {subject, subject->fit, .links = page,
                     .body = command_need(open_memstream(&body, &body_size))};
    add_sections(&report);
    if (ferror(report.body) || fclose(report.body) != 0) command_need(NULL);
    fprintf(page, "</nav>\n%s<footer>Funnel %s</footer>\n</body>\n</html>\n", body, FUNNEL_VERSION);
    if (ferror(page) || fclose(page) != 0) command_need(NULL);
    int status = save(path, overwrite, bytes, size);
    free(body);
    free(bytes);
    return status;
}
