/* Simulation-based calibration: how far each quantity's ranks are from uniform. */
#include "tools/common/memory.h"
#include "tools/plot/panel.h"
#include "tools/plot/plots.h"

#include <math.h>
#include <sys/param.h>

enum { ACROSS = 4, CELL_WIDTH = 236, CELL_HEIGHT = 170, LEFT = 50, TOP = 54 };

/* Starts at zero, so it has one more point than steps. Returns the largest in size. */
static double less_uniform(const double *shares, size_t steps, double *differences) {
    double reach = 0;
    for (size_t i = 1; i <= steps; i++) {
        differences[i] = shares[i - 1] - (double)i / (double)steps;
        reach = fmax(reach, fabs(differences[i]));
    }
    return reach;
}

Picture plot_calibration(PictureFormat format, const RankCurves *curves) {
    size_t rows = (curves->count + ACROSS - 1) / ACROSS, points = curves->steps + 1;
    double width = 16 + CELL_WIDTH * (double)MAX(2, MIN(curves->count, ACROSS));
    Canvas *canvas = canvas_new(format, width, TOP - 20 + CELL_HEIGHT * (double)rows);
    double *low = NEW_ARRAY(double, 3 * points), *high = low + points, *curve = high + points;
    double band = fmax(less_uniform(curves->band_low, curves->steps, low),
                       less_uniform(curves->band_high, curves->steps, high));
    canvas_text(canvas, (Point){16, 14}, (TextStyle){.colour = INK},
                "ECDF of the true value's rank, less the uniform. It should stay in the band.");
    for (size_t i = 0; i < curves->count; i++) {
        double reach = fmax(band, less_uniform(curves->shares[i], curves->steps, curve));
        size_t row = i / ACROSS;
        Box box = {LEFT + CELL_WIDTH * (double)(i % ACROSS), TOP + CELL_HEIGHT * (double)row,
                   CELL_WIDTH - LEFT, CELL_HEIGHT - 56};
        Panel panel = {canvas, box, {.high = 1}, axis_around(-reach, reach)};
        panel_area(&panel, low, high, points, faded(BLUE, 0.14));
        panel_segment(&panel, (Point){0, 0}, (Point){1, 0}, 1, RULE);
        panel_curve(&panel, curve, points, 1.5, curves->failed[i] ? RED : BLUE);
        panel_x_axis(&panel, NULL);
        panel_y_axis(&panel, NULL);
        panel_title(&panel, curves->names[i]);
    }
    free(low);
    return canvas_finish(canvas);
}
