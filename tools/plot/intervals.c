/* Medians with 50% and 90% intervals, for the elements of an array. */
#include "tools/common/memory.h"
#include "tools/plot/plots.h"
#include "tools/plot/series.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ROWS = 60,
    EXTREME_ROWS = 8,
    ROW_HEIGHT = 17,
    TOP = 32,
    BOTTOM = 40,
    SIDE = 16,
    LABEL_ROOM = 190
};
enum { LIST_WIDTH = 640, OVERVIEW_LEFT = 60, OVERVIEW_WIDTH = 480, MOST_STROKES = 480 };

static int compare_medians(const void *a, const void *b, void *context) {
    const funnel_summary *summaries = context;
    double first = summaries[*(const size_t *)a].q50, second = summaries[*(const size_t *)b].q50;
    if (isnan(first) || isnan(second)) return !!isnan(first) - !!isnan(second);
    return (first > second) - (first < second);
}

static Axis axis_for(const funnel_fit *fit, const size_t *columns, size_t count) {
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        const funnel_summary *summary = &fit->summaries[columns[i]];
        if (!isfinite(summary->q5) || !isfinite(summary->q95)) continue;
        low = fmin(low, summary->q5);
        high = fmax(high, summary->q95);
    }
    return axis_around(low, high);
}

static void draw_interval(const Panel *panel, const funnel_fit *fit, size_t column, double y) {
    const funnel_summary *summary = &fit->summaries[column];
    Series series = series_of_column(fit, column);
    panel_segment(panel, (Point){summary->q5, y}, (Point){summary->q95, y}, 1.2, BLUE);
    panel_segment(panel, (Point){series_quantile(&series, 0.25), y},
                  (Point){series_quantile(&series, 0.75), y}, 4, BLUE);
    canvas_dot(panel->canvas, panel_point(panel, summary->q50, y), 3.6, BLUE);
    canvas_dot(panel->canvas, panel_point(panel, summary->q50, y), 2.2, WHITE);
    series_free(&series);
}

/* The box holds the labels too. SIZE_MAX among the columns leaves a gap. */
static void draw_rows(Panel panel, const funnel_fit *fit, const size_t *columns, size_t count) {
    TextStyle style = {.align = 1, .room = LABEL_ROOM, .colour = INK};
    double indent = 0;
    for (size_t i = 0; i < count; i++)
        if (columns[i] != SIZE_MAX)
            indent = fmax(indent, canvas_text_width(panel.canvas, style, fit->labels[columns[i]]) + 8);
    panel.box.x += indent;
    panel.box.width -= indent;
    panel.y = (Axis){.low = (double)count - 0.5, .high = -0.5};
    panel_x_grid(&panel);
    for (size_t i = 0; i < count; i++) {
        Point end = {panel.box.x - 8, panel_point(&panel, 0, (double)i).y};
        canvas_text(panel.canvas, end, style, columns[i] == SIZE_MAX ? "…" : fit->labels[columns[i]]);
        if (columns[i] != SIZE_MAX) draw_interval(&panel, fit, columns[i], (double)i);
    }
    panel_x_axis(&panel, "median, 50% and 90% intervals");
}

/* Whether neighbours are alike, as in a time series, so that their order is worth keeping. */
static bool is_smooth(const funnel_fit *fit, const size_t *columns, size_t count) {
    double mean = 0, squares = 0, products = 0, before = 0;
    for (size_t i = 0; i < count; i++) mean += fit->summaries[columns[i]].q50 / (double)count;
    for (size_t i = 0; i < count; i++) {
        double deviation = fit->summaries[columns[i]].q50 - mean;
        squares += deviation * deviation;
        products += deviation * before;
        before = deviation;
    }
    return products > 0.7 * squares;
}

/* Where several elements share a stroke, it covers all their intervals, and their medians. */
static void draw_overview(Panel panel, const funnel_fit *fit, const size_t *columns, size_t count) {
    size_t stride = (count + MOST_STROKES - 1) / MOST_STROKES;
    double width = panel.box.width * (double)stride / (double)count;
    panel.x = (Axis){.low = 0.5, .high = (double)count + 0.5, .is_whole = true};
    for (size_t first = 0; first < count; first += stride) {
        double low = NAN, high = NAN, least = NAN, most = NAN, x = (double)first + ((double)stride + 1) / 2;
        for (size_t i = first; i < first + stride && i < count; i++) {
            const funnel_summary *summary = &fit->summaries[columns[i]];
            low = fmin(low, summary->q5);
            high = fmax(high, summary->q95);
            least = fmin(least, summary->q50);
            most = fmax(most, summary->q50);
        }
        panel_segment(&panel, (Point){x, low}, (Point){x, high}, width > 3 ? 1.5 : width, faded(BLUE, 0.35));
        Point top = panel_point(&panel, x, most), bottom = panel_point(&panel, x, least);
        double side = width > 3 ? 3 : 1.8;
        canvas_box(panel.canvas, (Box){top.x - side / 2, top.y - side / 2, side, bottom.y - top.y + side},
                   BLUE);
    }
    panel_y_axis(&panel, NULL);
}

static Picture plot_many(PictureFormat format, const funnel_fit *fit, const size_t *columns, size_t count,
                         const char *title) {
    size_t *sorted = NEW_ARRAY(size_t, count), extremes[2 * EXTREME_ROWS + 1];
    memcpy(sorted, columns, count * sizeof *sorted);
    qsort_r(sorted, count, sizeof *sorted, compare_medians, (void *)fit->summaries);
    for (size_t i = 0; i < EXTREME_ROWS; i++) {
        extremes[i] = sorted[count - 1 - i];
        extremes[2 * EXTREME_ROWS - i] = sorted[i];
    }
    extremes[EXTREME_ROWS] = SIZE_MAX;
    double height = (2 * EXTREME_ROWS + 1) * ROW_HEIGHT, split = OVERVIEW_LEFT + OVERVIEW_WIDTH + 2 * SIDE;
    Canvas *canvas = canvas_new(format, PAGE_WIDTH, TOP + height + BOTTOM);
    Axis values = axis_for(fit, columns, count),
         places = {.low = 0.5, .high = (double)count + 0.5, .is_whole = true};
    Panel overview = {canvas, {OVERVIEW_LEFT, TOP, OVERVIEW_WIDTH, height}, places, values};
    Panel list = {canvas, {split, TOP, PAGE_WIDTH - split - SIDE, height}, values, {.high = 1}};
    bool in_order = is_smooth(fit, columns, count);
    draw_overview(overview, fit, in_order ? columns : sorted, count);
    char *caption =
        new_text("%zu elements, %s: medians and 90%% intervals", count, in_order ? "in order" : "sorted");
    panel_x_axis(&overview, caption);
    panel_title(&overview, title);
    panel_title(&list, "The highest and the lowest");
    draw_rows(list, fit, extremes, 2 * EXTREME_ROWS + 1);
    free(caption);
    free(sorted);
    return canvas_finish(canvas);
}

Picture plot_intervals(PictureFormat format, const funnel_fit *fit, const size_t *columns, size_t count,
                       const char *title) {
    if (count > MOST_ROWS) return plot_many(format, fit, columns, count, title);
    double height = (double)count * ROW_HEIGHT;
    Panel panel = {canvas_new(format, LIST_WIDTH, TOP + height + BOTTOM),
                   {SIDE, TOP, LIST_WIDTH - 2 * SIDE, height},
                   axis_for(fit, columns, count),
                   {.high = 1}};
    panel_title(&panel, title);
    draw_rows(panel, fit, columns, count);
    return canvas_finish(panel.canvas);
}
