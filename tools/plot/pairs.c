/* Draws of one variable against another, with the divergent ones on top. */
#include "tools/common/columns.h"
#include "tools/common/memory.h"
#include "tools/plot/plots.h"
#include "tools/plot/series.h"

#include <math.h>

enum { LEFT = 72, BOTTOM = 42, TOP = 26, RIGHT = 18, GAP = 10, SINGLE_SIDE = 440, LARGEST_CELL = 220 };
enum { GRID_DOTS = 2000, SINGLE_DOTS = 20000, MOST_DIVERGENT_DOTS = 1000 };

typedef struct {
    const funnel_fit *fit;
    size_t divergent, divergence_count; /* the column, if there are any */
    size_t stride;
    double radius;
} Cloud;

static Cloud cloud_of(const funnel_fit *fit, size_t most_dots, double radius) {
    ColumnRange divergent = columns_named(fit, "divergent__");
    Cloud cloud = {fit, divergent.first, 0, 1 + (fit->chains * fit->draws - 1) / most_dots, radius};
    for (size_t chain = 0; divergent.end && chain < fit->chains; chain++)
        for (size_t draw = 0; draw < fit->draws; draw++)
            cloud.divergence_count += fit_value(fit, chain, draw, divergent.first) != 0;
    return cloud;
}

static bool is_divergent(const Cloud *cloud, size_t chain, size_t draw) {
    return cloud->divergence_count && fit_value(cloud->fit, chain, draw, cloud->divergent) != 0;
}

/* Wide enough for every divergence. */
static Axis axis_for(const Cloud *cloud, size_t column, const Series *series) {
    Axis axis = series_axis(series, true);
    double low = axis.low, high = axis.high;
    for (size_t chain = 0; cloud->divergence_count && chain < cloud->fit->chains; chain++)
        for (size_t draw = 0; draw < cloud->fit->draws; draw++) {
            double value = fit_value(cloud->fit, chain, draw, column);
            if (!is_divergent(cloud, chain, draw) || !isfinite(value)) continue;
            low = fmin(low, value);
            high = fmax(high, value);
        }
    if (low == axis.low && high == axis.high) return axis;
    return axis.is_log && low > 0 ? axis_of_logs(low, high) : axis_around(low, high);
}

/* Whole numbers are spread a little, by a Weyl sequence, or all would share a few dots. */
static Point dot_at(const Panel *panel, const Cloud *cloud, size_t chain, size_t draw, const size_t *pair) {
    double index = (double)(chain * cloud->fit->draws + draw);
    double across = panel->x.is_whole ? 0.6 * (fmod(index * 0.7548776662, 1) - 0.5) : 0;
    double up = panel->y.is_whole ? 0.6 * (fmod(index * 0.5698402910, 1) - 0.5) : 0;
    return panel_point(panel, fit_value(cloud->fit, chain, draw, pair[0]) + across,
                       fit_value(cloud->fit, chain, draw, pair[1]) + up);
}

static void draw_cloud(const Panel *panel, const Cloud *cloud, const size_t *pair) {
    const funnel_fit *fit = cloud->fit;
    size_t seen = 0, divergent_stride = 1 + cloud->divergence_count / MOST_DIVERGENT_DOTS;
    canvas_clip(panel->canvas, panel->box, true);
    for (size_t chain = 0; chain < fit->chains; chain++)
        for (size_t draw = 0; draw < fit->draws; draw += cloud->stride)
            canvas_dot(panel->canvas, dot_at(panel, cloud, chain, draw, pair), cloud->radius,
                       faded(BLUE, 0.3));
    for (size_t chain = 0; cloud->divergence_count && chain < fit->chains; chain++)
        for (size_t draw = 0; draw < fit->draws; draw++)
            if (is_divergent(cloud, chain, draw) && seen++ % divergent_stride == 0)
                canvas_dot(panel->canvas, dot_at(panel, cloud, chain, draw, pair), cloud->radius + 0.6,
                           faded(RED, 0.85));
    canvas_unclip(panel->canvas);
    panel_frame(panel);
}

static void draw_margin(Panel panel, const Series *series, const char *label) {
    double heights[DENSITY_POINTS];
    panel.y = (Axis){.high = 1.3 * series_density(series, panel.x, heights)};
    panel_area(&panel, NULL, heights, DENSITY_POINTS, faded(BLUE, 0.2));
    panel_curve(&panel, heights, DENSITY_POINTS, 1.2, BLUE);
    canvas_text(panel.canvas, (Point){panel.box.x + panel.box.width / 2, panel.box.y + 12},
                (TextStyle){.align = 0.5, .is_title = true, .room = panel.box.width}, label);
}

static Picture finish(Canvas *canvas, const Cloud *cloud, double width) {
    char *text = new_text("%zu divergent", cloud->divergence_count);
    if (cloud->divergence_count) panel_key(canvas, &(Point){width - RIGHT, TOP / 2.0}, RED, text);
    free(text);
    return canvas_finish(canvas);
}

static Picture plot_one_pair(PictureFormat format, const funnel_fit *fit, const size_t *pair) {
    Cloud cloud = cloud_of(fit, SINGLE_DOTS, 1.6);
    double width = LEFT + 1.2 * SINGLE_SIDE + RIGHT;
    Series across = series_of_column(fit, pair[0]), up = series_of_column(fit, pair[1]);
    Panel panel = {canvas_new(format, width, TOP + SINGLE_SIDE + BOTTOM),
                   {LEFT, TOP, 1.2 * SINGLE_SIDE, SINGLE_SIDE},
                   axis_for(&cloud, pair[0], &across),
                   axis_for(&cloud, pair[1], &up)};
    draw_cloud(&panel, &cloud, pair);
    panel_x_axis(&panel, fit->labels[pair[0]]);
    panel_y_axis(&panel, fit->labels[pair[1]]);
    series_free(&across);
    series_free(&up);
    return finish(panel.canvas, &cloud, width);
}

Picture plot_pairs(PictureFormat format, const funnel_fit *fit, const size_t *columns, size_t count) {
    if (count == 2) return plot_one_pair(format, fit, columns);
    Cloud cloud = cloud_of(fit, GRID_DOTS, 1.2);
    double cell = fmin(LARGEST_CELL, floor((PAGE_WIDTH - LEFT - RIGHT + GAP) / (double)count));
    double side = cell * (double)count - GAP;
    Canvas *canvas = canvas_new(format, LEFT + side + RIGHT, TOP + side + BOTTOM);
    Axis axes[MOST_PAIRED];
    for (size_t row = 0; row < count; row++) {
        Series series = series_of_column(fit, columns[row]);
        axes[row] = axis_for(&cloud, columns[row], &series);
        for (size_t i = 0; i <= row; i++) {
            Box box = {LEFT + cell * (double)i, TOP + cell * (double)row, cell - GAP, cell - GAP};
            Panel panel = {canvas, box, axes[i], axes[row]};
            if (i == row)
                draw_margin(panel, &series, fit->labels[columns[i]]);
            else
                draw_cloud(&panel, &cloud, (size_t[]){columns[i], columns[row]});
            if (i == 0 && row > 0) panel_y_axis(&panel, fit->labels[columns[row]]);
            if (row == count - 1) panel_x_axis(&panel, fit->labels[columns[i]]);
        }
        series_free(&series);
    }
    return finish(canvas, &cloud, LEFT + side + RIGHT);
}
