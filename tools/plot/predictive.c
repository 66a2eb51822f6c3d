/* Posterior predictive checks: does the model make data that look like the real ones? */
#include "tools/common/memory.h"
#include "tools/plot/plots.h"
#include "tools/plot/series.h"

#include <math.h>
#include <sys/param.h>

enum { HEIGHT = 290, TOP = 56, PANEL_HEIGHT = 190, MOST_CURVES = 40, MOST_GROUPS = 20, STATISTIC_BINS = 20 };

/* Data set 0 is the observed one. Missing cells are left out of all. */
typedef struct {
    size_t count, size;
    double *cells;
    Series *series;
} DataSets;

static DataSets data_sets_new(const Replicates *replicates) {
    DataSets sets = {.count = replicates->replicate_count + 1};
    for (size_t i = 0; i < replicates->size; i++) sets.size += isfinite(replicates->observed[i]) != 0;
    double *cell = sets.cells = NEW_ARRAY(double, sets.count *sets.size);
    sets.series = NEW_ARRAY(Series, sets.count);
    for (size_t set = 0; set < sets.count; set++) {
        const double *values =
            set ? replicates->replicates + (set - 1) * replicates->size : replicates->observed;
        for (size_t i = 0; i < replicates->size; i++)
            if (isfinite(replicates->observed[i])) *cell++ = values[i];
        if (set <= MOST_CURVES) sets.series[set] = series_new(cell - sets.size, sets.size, 1);
    }
    return sets;
}

static void draw_curves(Panel *panel, const DataSets *sets) {
    size_t count = MIN(sets->count, MOST_CURVES + 1);
    double heights[MOST_CURVES + 1][DENSITY_POINTS], peak = 0;
    for (size_t set = 0; set < count; set++)
        peak = fmax(peak, series_density(&sets->series[set], panel->x, heights[set]));
    panel->y = (Axis){.high = 1.05 * peak};
    for (size_t set = count; set-- > 0;)
        panel_curve(panel, heights[set], DENSITY_POINTS, set ? 0.8 : 2, set ? faded(BLUE, 0.25) : INK);
}

/* figures[0] is observed. The rest are simulated, and give a bar over their central 90%. */
static void draw_comparison(const Panel *panel, double x, double width, const double *figures, size_t count) {
    Series simulated = series_new(figures + 1, count - 1, 1);
    panel_segment(panel, (Point){x, series_quantile(&simulated, 0.05)},
                  (Point){x, series_quantile(&simulated, 0.95)}, width, faded(BLUE, 0.4));
    canvas_dot(panel->canvas, panel_point(panel, x, figures[0]), 2.6, INK);
    series_free(&simulated);
}

static void draw_counts(Panel *panel, const DataSets *sets) {
    size_t bars = (size_t)(floor(panel->x.high) - ceil(panel->x.low)) + 1;
    double *counts = NEW_ARRAY(double, bars * sets->count), peak = 1, first = ceil(panel->x.low);
    for (size_t set = 0; set < sets->count; set++)
        for (size_t i = 0; i < sets->size; i++) {
            double bar = round(sets->cells[set * sets->size + i] - first);
            if (bar >= 0 && bar < (double)bars) peak = fmax(peak, ++counts[(size_t)bar * sets->count + set]);
        }
    panel->y = (Axis){.high = 1.05 * peak, .is_whole = true};
    for (size_t bar = 0; bar < bars; bar++)
        draw_comparison(panel, first + (double)bar, fmin(24, 0.7 * panel->box.width / (double)bars),
                        counts + bar * sets->count, sets->count);
    panel_y_axis(panel, NULL);
    free(counts);
}

/* The axis holds every observation, and the bulk of the simulations. */
static void draw_distribution(Panel panel, const DataSets *sets, const char *name) {
    const Series *observed = &sets->series[0];
    size_t cells = (sets->count - 1) * sets->size, stride = 1 + cells / 20011;
    Series pooled = series_new(sets->cells + sets->size, cells / stride, stride);
    Axis bulk = series_axis(&pooled, false);
    double least = series_quantile(observed, 0), most = series_quantile(observed, 1);
    panel.x = axis_around(fmin(least, bulk.low), fmax(most, bulk.high));
    panel.x.is_whole = observed->is_whole && bulk.is_whole;
    if (panel.x.is_whole)
        panel.x = (Axis){fmin(least - 0.7, bulk.low), fmax(most + 0.7, bulk.high), false, true};
    if (series_wants_bars(observed, panel.x))
        draw_counts(&panel, sets);
    else
        draw_curves(&panel, sets);
    panel_x_axis(&panel, name);
    series_free(&pooled);
}

static int compare_by(const void *a, const void *b, void *keys) {
    double first = ((const double *)keys)[*(const size_t *)a],
           second = ((const double *)keys)[*(const size_t *)b];
    return (first > second) - (first < second);
}

/* Observations are grouped by their predicted means. Half of the simulations predict and the other half give
 * the bars, or chance in the predictions would tilt the bars. */
static void draw_groups(Panel panel, const DataSets *sets) {
    size_t groups = MIN(sets->size, MOST_GROUPS), judged = 1 + sets->count / 2,
           *order = NEW_ARRAY(size_t, sets->size);
    double *predicted = NEW_ARRAY(double, sets->size), *means = NEW_ARRAY(double, groups *judged);
    double centres[MOST_GROUPS] = {0};
    for (size_t set = judged; set < sets->count; set++)
        for (size_t i = 0; i < sets->size; i++)
            if (isfinite(sets->cells[set * sets->size + i]))
                predicted[i] += sets->cells[set * sets->size + i] / (double)(sets->count - judged);
    for (size_t i = 0; i < sets->size; i++) order[i] = i;
    qsort_r(order, sets->size, sizeof *order, compare_by, predicted);
    for (size_t group = 0; group < groups; group++) {
        size_t first = group * sets->size / groups, end = (group + 1) * sets->size / groups;
        for (size_t set = 0; set < judged; set++) {
            double *mean = &means[group * judged + set];
            for (size_t i = first; i < end; i++) *mean += sets->cells[set * sets->size + order[i]];
            *mean /= (double)(end - first);
        }
        Series simulated = series_new(means + group * judged + 1, judged - 1, 1);
        centres[group] = series_quantile(&simulated, 0.5);
        series_free(&simulated);
    }
    Series all = series_new(means, groups * judged, 1), across = series_new(centres, groups, 1);
    double low = series_quantile(&all, 0.002), high = series_quantile(&all, 0.998);
    for (size_t group = 0; group < groups; group++) {
        low = fmin(low, means[group * judged]);
        high = fmax(high, means[group * judged]);
    }
    panel.x = axis_around(series_quantile(&across, 0), series_quantile(&across, 1));
    panel.y = axis_around(low, high);
    canvas_clip(panel.canvas, panel.box, false);
    panel_segment(&panel, (Point){panel.x.low, panel.x.low}, (Point){panel.x.high, panel.x.high}, 1, RULE);
    for (size_t group = 0; group < groups; group++)
        draw_comparison(&panel, centres[group], 4, means + group * judged, judged);
    canvas_unclip(panel.canvas);
    panel_x_axis(&panel, "predicted");
    panel_y_axis(&panel, groups < sets->size ? "mean of a group" : "observed");
    series_free(&all);
    series_free(&across);
    free(means);
    free(predicted);
    free(order);
}

typedef enum { MINIMUM, MAXIMUM, SPREAD, STATISTIC_COUNT } Statistic;

static double statistic_of(Statistic statistic, const double *cells, size_t size) {
    double least = INFINITY, most = -INFINITY, mean = 0, squares = 0;
    for (size_t i = 0; i < size; i++) {
        least = cells[i] < least ? cells[i] : least;
        most = cells[i] > most ? cells[i] : most;
        mean += cells[i] / (double)size;
    }
    if (statistic != SPREAD) return statistic == MINIMUM ? least : most;
    for (size_t i = 0; i < size; i++) squares += (cells[i] - mean) * (cells[i] - mean);
    return sqrt(squares / (double)(size - 1));
}

static void draw_statistic(Panel panel, const DataSets *sets, Statistic statistic) {
    static const char *const names[] = {"minimum", "maximum", "sd"};
    double *figures = NEW_ARRAY(double, sets->count), bins[STATISTIC_BINS] = {0}, peak = 1;
    for (size_t set = 0; set < sets->count; set++)
        figures[set] = statistic_of(statistic, sets->cells + set * sets->size, sets->size);
    Series simulated = series_new(figures + 1, sets->count - 1, 1);
    panel.x = axis_around(fmin(figures[0], series_quantile(&simulated, 0.01)),
                          fmax(figures[0], series_quantile(&simulated, 0.99)));
    panel.x.is_whole = simulated.is_whole;
    for (size_t i = 0; i < simulated.count; i++) {
        double share = axis_share(panel.x, simulated.sorted[i]);
        if (share >= 0 && share < 1) peak = fmax(peak, ++bins[(int)(share * STATISTIC_BINS)]);
    }
    panel.y = (Axis){.high = peak};
    for (int bin = 0; bin < STATISTIC_BINS; bin++)
        panel_bar(&panel, (Point){axis_value(panel.x, (bin + 0.05) / STATISTIC_BINS), 0},
                  (Point){axis_value(panel.x, (bin + 0.95) / STATISTIC_BINS), bins[bin]}, faded(BLUE, 0.4));
    panel_segment(&panel, (Point){figures[0], 0}, (Point){figures[0], peak}, 2, INK);
    panel_x_axis(&panel, NULL);
    canvas_text(panel.canvas, (Point){panel.box.x - 8, panel.box.y + panel.box.height / 2},
                (TextStyle){.align = 1, .colour = INK}, names[statistic]);
    series_free(&simulated);
    free(figures);
}

Picture plot_predictive(PictureFormat format, const Replicates *replicates) {
    DataSets sets = data_sets_new(replicates);
    Canvas *canvas = canvas_new(format, PAGE_WIDTH, HEIGHT);
    canvas_text(canvas, (Point){16, 14}, (TextStyle){.is_title = true, .room = 500}, replicates->name);
    Point end = {PAGE_WIDTH - 16, 14};
    panel_key(canvas, &end, faded(BLUE, 0.4), "simulated");
    panel_key(canvas, &end, INK, "observed");
    Panel panel = {.canvas = canvas, .box = {52, TOP, 280, PANEL_HEIGHT}};
    canvas_text(canvas, (Point){panel.box.x, TOP - 16}, (TextStyle){0}, "Distribution");
    draw_distribution(panel, &sets, replicates->name);
    panel.box = (Box){420, TOP, 240, PANEL_HEIGHT};
    canvas_text(canvas, (Point){panel.box.x, TOP - 16}, (TextStyle){0},
                "Against the prediction, with 90% bars");
    if (sets.size && sets.count > 3) draw_groups(panel, &sets);
    for (Statistic statistic = MINIMUM; sets.size > 1 && statistic < STATISTIC_COUNT; statistic++) {
        panel.box = (Box){750, TOP + 74.0 * statistic, PAGE_WIDTH - 766, 42};
        draw_statistic(panel, &sets, statistic);
    }
    for (size_t set = 0; set < sets.count; set++) series_free(&sets.series[set]);
    free(sets.series);
    free(sets.cells);
    return canvas_finish(canvas);
}
