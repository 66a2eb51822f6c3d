/* How the chains compare: densities, traces, ranks and energy. */
#include "tools/common/columns.h"
#include "tools/common/memory.h"
#include "tools/plot/plots.h"
#include "tools/plot/series.h"

#include <math.h>
#include <sys/param.h>

enum { RANK_BINS = 20, MOST_SHOWN_CHAINS = 8, TRACE_STEPS = 400 };
enum { ROW_HEIGHT = 140, KEY_HEIGHT = 26, PANEL_HEIGHT = 92, SIDE = 16, NUMBER_GAP = 44 };

static Series series_of_chain(const funnel_fit *fit, size_t chain, size_t column) {
    size_t stride = 1 + (fit->draws - 1) / (MOST_SERIES_DRAWS / 4);
    return series_new(fit->rows[chain] + column, fit->draws / stride, stride * fit->column_count);
}

static void draw_bars(Panel *panel, const Series *all) {
    double peak = 0;
    for (int pass = 0; pass < 2; pass++) {
        panel->y = (Axis){.high = 1.05 * peak};
        for (int step = 0; ceil(panel->x.low) + step < panel->x.high; step++) {
            double value = ceil(panel->x.low) + step;
            double count = (double)(series_up_to(all, value) - series_below(all, value));
            peak = fmax(peak, count);
            if (pass)
                panel_bar(panel, (Point){value - 0.4, 0}, (Point){value + 0.4, count}, faded(BLUE, 0.6));
        }
    }
}

static void draw_densities(Panel *panel, const funnel_fit *fit, size_t column, const Series *all) {
    double pooled[DENSITY_POINTS], each[MOST_SHOWN_CHAINS][DENSITY_POINTS];
    double pooled_peak = series_density(all, panel->x, pooled), peak = pooled_peak;
    size_t chains = MIN(fit->chains, MOST_SHOWN_CHAINS);
    for (size_t chain = 0; chain < chains; chain++) {
        Series series = series_of_chain(fit, chain, column);
        peak = fmax(peak, series_density(&series, panel->x, each[chain]));
        series_free(&series);
    }
    panel->y = (Axis){.high = 1.05 * fmin(peak, 1.6 * pooled_peak)}; /* a stuck chain is a spike */
    canvas_clip(panel->canvas, panel->box, false);
    panel_area(panel, NULL, pooled, DENSITY_POINTS, GRID);
    for (size_t chain = 0; chain < chains; chain++)
        panel_curve(panel, each[chain], DENSITY_POINTS, 1.2, faded(chain_colour(chain), 0.9));
    canvas_unclip(panel->canvas);
}

/* A long chain is drawn as the least and the most of each stretch, in their order, so no excursion is lost.
 */
static size_t trace_points(const Panel *panel, const funnel_fit *fit, size_t chain, size_t column,
                           Point *points) {
    size_t count = 0, stretch = (fit->draws + TRACE_STEPS - 1) / TRACE_STEPS;
    for (size_t first = 0; first < fit->draws; first += stretch) {
        size_t least = first, most = first;
        for (size_t draw = first; draw < MIN(first + stretch, fit->draws); draw++) {
            if (fit_value(fit, chain, draw, column) < fit_value(fit, chain, least, column)) least = draw;
            if (fit_value(fit, chain, draw, column) > fit_value(fit, chain, most, column)) most = draw;
        }
        size_t ends[] = {MIN(least, most), MAX(least, most)};
        for (int end = 0; end <= (least != most); end++)
            points[count++] = panel_point(panel, (double)(ends[end] * fit->stride + 1),
                                          fit_value(fit, chain, ends[end], column));
    }
    return count;
}

/* Returns whether there were any. */
static bool mark_divergences(const Panel *panel, const funnel_fit *fit) {
    ColumnRange divergent = columns_named(fit, "divergent__");
    double marked = -INFINITY, bottom = panel->box.y + panel->box.height;
    for (size_t draw = 0; divergent.end && draw < fit->draws; draw++)
        for (size_t chain = 0; chain < fit->chains; chain++) {
            if (fit_value(fit, chain, draw, divergent.first) == 0) continue;
            double x = panel_point(panel, (double)(draw * fit->stride + 1), 0).x;
            if (x < marked + 1) continue;
            canvas_line(panel->canvas, (Point[]){{x, bottom}, {x, bottom - 7}}, 2, 1, RED);
            marked = x;
        }
    return isfinite(marked);
}

static bool draw_trace(Panel *panel, const funnel_fit *fit, size_t column, const Series *all) {
    double least = INFINITY, most = -INFINITY; /* a long run's series holds only some of its draws */
    for (size_t chain = 0; chain < fit->chains; chain++)
        for (size_t draw = 0; draw < fit->draws; draw++) {
            double value = fit_value(fit, chain, draw, column);
            if (value < least && isfinite(value)) least = value;
            if (value > most && isfinite(value)) most = value;
        }
    panel->x = (Axis){.high = (double)(fit->draws * fit->stride), .is_whole = true};
    panel->y =
        least > 0 && series_axis(all, true).is_log ? axis_of_logs(least, most) : axis_around(least, most);
    panel->y.is_whole = all->is_whole;
    canvas_clip(panel->canvas, panel->box, false);
    Point points[2 * TRACE_STEPS];
    for (size_t chain = 0; chain < MIN(fit->chains, 8 * MOST_SHOWN_CHAINS); chain++)
        canvas_line(panel->canvas, points, trace_points(panel, fit, chain, column, points), 0.8,
                    faded(chain_colour(chain), 0.65));
    canvas_unclip(panel->canvas);
    panel_x_axis(panel, NULL);
    panel_y_axis(panel, NULL);
    return mark_divergences(panel, fit);
}

/* Tied draws share their ranks evenly. Each bin's expected height is 1. */
static void count_ranks(const Series *chain, const Series *all, double *heights) {
    for (size_t i = 0; i < chain->count; i++) {
        double low = RANK_BINS * (double)series_below(all, chain->sorted[i]) / (double)all->count;
        double high = RANK_BINS * (double)series_up_to(all, chain->sorted[i]) / (double)all->count;
        low = fmin(low, RANK_BINS - 1e-6);
        high = fmax(high, low + 1e-9);
        for (int bin = (int)low; bin < high; bin++)
            heights[bin] +=
                (fmin(high, bin + 1) - fmax(low, bin)) / (high - low) * RANK_BINS / (double)chain->count;
    }
}

static void draw_ranks(const Panel *whole, const funnel_fit *fit, size_t column, const Series *all) {
    size_t chains = MIN(fit->chains, MOST_SHOWN_CHAINS);
    double heights[MOST_SHOWN_CHAINS][RANK_BINS] = {0}, peak = 1.5;
    for (size_t chain = 0; chain < chains && all->count; chain++) {
        Series series = series_of_chain(fit, chain, column);
        count_ranks(&series, all, heights[chain]);
        series_free(&series);
        for (int bin = 0; bin < RANK_BINS; bin++) peak = fmax(peak, heights[chain][bin]);
    }
    Panel strip = {whole->canvas, whole->box, {.high = RANK_BINS}, {.high = 1.1 * peak}};
    strip.box.height /= (double)chains;
    for (size_t chain = 0; chain < chains; chain++, strip.box.y += strip.box.height) {
        for (int bin = 0; bin < RANK_BINS; bin++)
            panel_bar(&strip, (Point){bin + 0.06, 0}, (Point){bin + 0.94, heights[chain][bin]},
                      faded(chain_colour(chain), 0.8));
        panel_segment(&strip, (Point){0, 1}, (Point){RANK_BINS, 1}, 0.6, INK);
    }
    Point middle = {whole->box.x + whole->box.width / 2, whole->box.y + whole->box.height + 12};
    canvas_text(whole->canvas, middle, (TextStyle){.align = 0.5}, "rank among all draws");
}

static void draw_heading(Canvas *canvas, double top, double width, const funnel_fit *fit, size_t column) {
    canvas_text(canvas, (Point){SIDE, top}, (TextStyle){.is_title = true, .room = width / 2},
                fit->labels[column]);
    if (column >= fit->value_count) return;
    const funnel_summary *summary = &fit->summaries[column];
    char *figures = summary->undefined ? new_text("%s", summary->undefined)
                                       : new_text("R-hat %.2f, ESS %.0f", summary->rhat,
                                                  fmin(summary->ess_bulk, summary->ess_tail));
    canvas_text(canvas, (Point){width - SIDE, top}, (TextStyle){.align = 1}, figures);
    free(figures);
}

static double panel_width(unsigned panel, unsigned panels) {
    if (!(panels & panel)) return 0;
    if (panels == panel) return panel == SHOW_TRACE ? 720 : 480;
    return panel == SHOW_DENSITY ? 260 : panel == SHOW_TRACE ? 480 : PAGE_WIDTH - 260 - 480 - SIDE;
}

/* Returns whether it marked divergences. */
static bool draw_row(Panel panel, const funnel_fit *fit, size_t column, unsigned panels) {
    Series all = series_of_column(fit, column);
    bool has_marks = false;
    for (unsigned kind = SHOW_DENSITY; kind <= SHOW_RANKS; kind *= 2) {
        if (!(panels & kind)) continue;
        double gap = kind == SHOW_TRACE ? NUMBER_GAP : 0;
        panel.box.x += gap;
        panel.box.width = panel_width(kind, panels) - gap - SIDE;
        if (kind == SHOW_DENSITY) {
            panel.x = series_axis(&all, false);
            if (series_wants_bars(&all, panel.x))
                draw_bars(&panel, &all);
            else
                draw_densities(&panel, fit, column, &all);
            panel_x_axis(&panel, NULL);
        }
        if (kind == SHOW_TRACE) has_marks = draw_trace(&panel, fit, column, &all);
        if (kind == SHOW_RANKS) draw_ranks(&panel, fit, column, &all);
        panel.box.x += panel.box.width + SIDE;
    }
    series_free(&all);
    return has_marks;
}

Picture plot_chains(PictureFormat format, const funnel_fit *fit, const size_t *columns, size_t count,
                    unsigned panels) {
    double width = SIDE, extra = count == 1 ? 70 : 0;
    for (unsigned kind = SHOW_DENSITY; kind <= SHOW_RANKS; kind *= 2) width += panel_width(kind, panels);
    Canvas *canvas = canvas_new(format, width, KEY_HEIGHT + (double)count * ROW_HEIGHT + extra);
    bool has_marks = false;
    for (size_t i = 0; i < count; i++) {
        double top = KEY_HEIGHT + (double)i * ROW_HEIGHT;
        draw_heading(canvas, top + 8, width, fit, columns[i]);
        Panel panel = {.canvas = canvas, .box = {SIDE, top + 20, 0, PANEL_HEIGHT + extra}};
        has_marks |= draw_row(panel, fit, columns[i], panels);
    }
    Point end = {width - SIDE, 11};
    if (has_marks) panel_key(canvas, &end, RED, "divergence");
    for (size_t chain = MIN(fit->chains, MOST_SHOWN_CHAINS); chain > 0; chain--) {
        char *text = new_text(fit->chains <= 4 ? "chain %zu" : "%zu", chain);
        panel_key(canvas, &end, chain_colour(chain - 1), text);
        free(text);
    }
    return canvas_finish(canvas);
}

/* Fills each chain's energies less their mean, and their changes. Returns the lowest E-BFMI. */
static double measure_energy(const funnel_fit *fit, size_t column, double *levels, double *changes) {
    double lowest = NAN;
    for (size_t chain = 0; chain < fit->chains; chain++) {
        double mean = 0, level_squares = 0, change_squares = 0;
        for (size_t draw = 0; draw < fit->draws; draw++)
            mean += fit_value(fit, chain, draw, column) / (double)fit->draws;
        for (size_t draw = 0; draw < fit->draws; draw++, levels++, changes++) {
            *levels = fit_value(fit, chain, draw, column) - mean;
            *changes = draw ? *levels - levels[-1] : NAN;
            level_squares += *levels * *levels;
            if (draw) change_squares += *changes * *changes;
        }
        lowest = fmin(lowest, change_squares / level_squares);
    }
    return lowest;
}

Picture plot_energy(PictureFormat format, const funnel_fit *fit, size_t column) {
    size_t count = fit->chains * fit->draws, stride = 1 + (count - 1) / MOST_SERIES_DRAWS;
    double *numbers = NEW_ARRAY(double, 2 * count), heights[2][DENSITY_POINTS];
    char *title =
        new_text("Lowest E-BFMI of a chain: %.2f", measure_energy(fit, column, numbers, numbers + count));
    Series both = series_new(numbers, 2 * count / stride, stride);
    Panel panel = {canvas_new(format, 560, 260),
                   {SIDE, 50, 560 - 2 * SIDE, 170},
                   series_axis(&both, false),
                   {.high = 0}};
    for (int i = 0; i < 2; i++) {
        Series series = series_new(numbers + i * count, count / stride, stride);
        panel.y.high = fmax(panel.y.high, 1.05 * series_density(&series, panel.x, heights[i]));
        series_free(&series);
    }
    Point end = {560 - SIDE, 38};
    for (int i = 1; i >= 0; i--) {
        panel_area(&panel, NULL, heights[i], DENSITY_POINTS, faded(chain_colour(i), 0.25));
        panel_curve(&panel, heights[i], DENSITY_POINTS, 1.5, chain_colour(i));
        panel_key(panel.canvas, &end, chain_colour(i),
                  i ? "change from draw to draw" : "energy less its mean");
    }
    canvas_text(panel.canvas, (Point){SIDE, 14}, (TextStyle){.is_title = true}, title);
    panel_x_axis(&panel, "energy");
    series_free(&both);
    free(title);
    free(numbers);
    return canvas_finish(panel.canvas);
}
