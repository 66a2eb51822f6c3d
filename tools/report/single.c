/* One plot, of the variables that the user names. */
#include "tools/common/columns.h"
#include "tools/common/memory.h"
#include "tools/predict/replicates.h"
#include "tools/report/choose.h"
#include "tools/report/model_graph.h"
#include "tools/report/report.h"

#include <string.h>

enum { USUAL_ROWS = 12, USUAL_PAIRED = 5 };

typedef struct {
    size_t *columns, count;
    bool has_array, has_statistic;
} Chosen;

static int find_names(const funnel_fit *fit, const char *names, Chosen *chosen) {
    int status = EXIT_TRUSTED;
    for (char *name; !status && (name = names_next(&names)); free(name)) {
        ColumnRange range = columns_named(fit, name);
        if (!range.end)
            status = command_fail("the run has no variable %s; mcmc-summary --all lists them", name);
        chosen->has_array |= range.end - range.first > 1;
        chosen->has_statistic |= range.end > fit->value_count;
        chosen->columns = command_need(
            reallocarray(chosen->columns, chosen->count + range.end - range.first + 1, sizeof(size_t)));
        for (size_t i = range.first; i < range.end; i++) chosen->columns[chosen->count++] = i;
    }
    return status;
}

static Picture refuse(const char *why) {
    command_fail("%s", why);
    return (Picture){0};
}

static Picture draw_chosen(PictureFormat format, const funnel_fit *fit, PlotKind kind, const Chosen *chosen,
                           const char *title) {
    if (!chosen->count) return refuse("name the variables to plot, as in --plot \"mu tau\"");
    if (kind == PLOT_AUTO)
        kind = chosen->has_array ? PLOT_INTERVALS : chosen->count > 1 ? PLOT_PAIRS : PLOT_CHAINS;
    if (kind == PLOT_INTERVALS)
        return chosen->has_statistic
                   ? refuse("the sampler's statistics have no intervals; try --kind density")
                   : plot_intervals(format, fit, chosen->columns, chosen->count, title);
    if (kind == PLOT_PAIRS)
        return chosen->count < 2 || chosen->count > MOST_PAIRED
                   ? refuse("a pair plot takes from 2 to 10 values")
                   : plot_pairs(format, fit, chosen->columns, chosen->count);
    if (chosen->count > MOST_CHAIN_ROWS)
        return refuse("this plot takes at most 40 values; try --kind intervals");
    unsigned panels = kind == PLOT_DENSITY ? SHOW_DENSITY
                      : kind == PLOT_TRACE ? SHOW_TRACE
                      : kind == PLOT_RANKS ? SHOW_RANKS
                                           : SHOW_ALL;
    return plot_chains(format, fit, chosen->columns, chosen->count, panels);
}

static Picture draw_variables(PictureFormat format, const funnel_fit *fit, PlotKind kind, const char *names) {
    Chosen chosen = {.columns = NEW_ARRAY(size_t, USUAL_ROWS)};
    if (!names && kind != PLOT_INTERVALS)
        chosen.count = kind == PLOT_PAIRS ? choose_for_pairs(fit, USUAL_PAIRED, chosen.columns)
                                          : choose_for_chains(fit, USUAL_ROWS, chosen.columns);
    Picture picture = {0};
    if (!names || !find_names(fit, names, &chosen)) picture = draw_chosen(format, fit, kind, &chosen, names);
    free(chosen.columns);
    return picture;
}

static Picture draw_check(PictureFormat format, const Subject *subject, Simulator *simulator,
                          const char *name) {
    funnel_error error;
    ReplicateList list = {0};
    Picture picture = {0};
    if (simulator_use_fit(simulator, &subject->source, subject->fit, false, &error) ||
        replicates_init(&list, simulator, subject->fit->seed, &error)) {
        command_report(&error);
    } else {
        size_t i = 0;
        while (name && i < list.count && strcmp(list.items[i].name, name) != 0) i++;
        if (i < list.count)
            picture = plot_predictive(format, &list.items[name ? i : list.count - 1]);
        else
            command_fail("the model has no data%s%s left of a ~", name ? " named " : "", name ?: "");
    }
    replicates_clear(&list);
    return picture;
}

static Picture draw_model(PictureFormat format, const Subject *subject, PlotKind kind, const char *name) {
    if (subject->no_data) return refuse(subject->no_data);
    funnel_error error;
    Simulator simulator;
    Picture picture = {0};
    if (simulator_init(&simulator, &subject->source, NULL, &error)) {
        command_report(&error);
    } else if (kind == PLOT_PREDICTIVE) {
        picture = draw_check(format, subject, &simulator, name);
    } else {
        picture = model_graph(format, &simulator);
        if (!picture.bytes) command_fail("cannot draw the graph, which must have from 1 to 150 arrows");
    }
    simulator_clear(&simulator);
    return picture;
}

static Picture draw(PictureFormat format, const Subject *subject, PlotKind kind, const char *names) {
    if (kind == PLOT_GRAPH || kind == PLOT_PREDICTIVE) return draw_model(format, subject, kind, names);
    if (!subject->fit->draws) return refuse("the run has no draws yet");
    if (kind != PLOT_ENERGY) return draw_variables(format, subject->fit, kind, names);
    ColumnRange energy = columns_named(subject->fit, "energy__");
    return energy.end ? plot_energy(format, subject->fit, energy.first)
                      : refuse("this run's sampler has no energy");
}

int report_plot(const Subject *subject, PlotKind kind, const char *names, const char *path, bool overwrite) {
    PictureFormat format;
    picture_format_of(path, &format);
    return picture_save(draw(format, subject, kind, names), path, overwrite);
}
