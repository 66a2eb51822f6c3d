#include "tools/plot/panel.h"

#include "tools/common/memory.h"

#include <float.h>
#include <math.h>

static const double MARGIN = 0.04, TICK_LENGTH = 3.5, X_TICK_GAP = 42, Y_TICK_GAP = 26, Y_NUMBER_ROOM = 48;
enum { MOST_TICKS = 32 };

Axis axis_around(double low, double high) {
    if (!(isfinite(low) && isfinite(high) && low <= high)) return (Axis){.low = 0, .high = 1};
    double size = fmax(fabs(low), fabs(high)), margin = MARGIN * high - MARGIN * low;
    if (low == high) margin = size > 1e-300 ? size / 2 : 1;
    margin = fmax(margin, fmax(8 * DBL_EPSILON * size, 1e-305));
    return (Axis){.low = fmax(low - margin, -DBL_MAX), .high = fmin(high + margin, DBL_MAX)};
}

Axis axis_of_logs(double low, double high) {
    Axis logs = axis_around(log(low), log(high));
    return (Axis){.low = fmax(exp(logs.low), DBL_MIN), .high = fmin(exp(logs.high), DBL_MAX), .is_log = true};
}

/* Halved, so that the difference of any two is finite. */
static double straighten(Axis axis, double value) {
    return (axis.is_log ? log(value) : value) / 2;
}

double axis_share(Axis axis, double value) {
    double low = straighten(axis, axis.low);
    double share = (straighten(axis, value) - low) / (straighten(axis, axis.high) - low);
    return share < -10 ? -10 : share > 11 ? 11 : share;
}

double axis_value(Axis axis, double share) {
    double value = 2 * ((1 - share) * straighten(axis, axis.low) + share * straighten(axis, axis.high));
    return axis.is_log ? exp(value) : value;
}

Point panel_point(const Panel *panel, double x, double y) {
    return (Point){panel->box.x + panel->box.width * axis_share(panel->x, x),
                   panel->box.y + panel->box.height * (1 - axis_share(panel->y, y))};
}

void panel_segment(const Panel *panel, Point from, Point to, double width, Colour colour) {
    Point ends[] = {panel_point(panel, from.x, from.y), panel_point(panel, to.x, to.y)};
    canvas_line(panel->canvas, ends, 2, width, colour);
}

void panel_bar(const Panel *panel, Point corner, Point opposite, Colour colour) {
    Point a = panel_point(panel, corner.x, corner.y), b = panel_point(panel, opposite.x, opposite.y);
    canvas_box(panel->canvas, (Box){a.x, a.y, b.x - a.x, b.y - a.y}, colour);
}

static Point step_point(const Panel *panel, size_t step, size_t count, double height) {
    return (Point){panel->box.x + panel->box.width * (double)step / (double)(count - 1),
                   panel_point(panel, panel->x.low, height).y};
}

void panel_curve(const Panel *panel, const double *heights, size_t count, double width, Colour colour) {
    Point *points = NEW_ARRAY(Point, count);
    for (size_t i = 0; i < count; i++) points[i] = step_point(panel, i, count, heights[i]);
    canvas_line(panel->canvas, points, count, width, colour);
    free(points);
}

void panel_area(const Panel *panel, const double *lows, const double *highs, size_t count, Colour colour) {
    Point *points = NEW_ARRAY(Point, 2 * count);
    for (size_t i = 0; i < count; i++) {
        points[i] = step_point(panel, i, count, highs[i]);
        points[2 * count - 1 - i] = step_point(panel, i, count, lows ? lows[i] : 0);
    }
    canvas_polygon(panel->canvas, points, 2 * count, colour);
    free(points);
}

typedef struct {
    size_t count;
    double values[MOST_TICKS];
    char texts[MOST_TICKS][32];
} Ticks;

static void add_tick(Ticks *ticks, Axis axis, double value, int digits) {
    if (ticks->count == MOST_TICKS || !(value >= axis.low && value <= axis.high)) return;
    char number[28];
    snprintf(number, sizeof number, "%.*g", digits, fabs(value));
    snprintf(ticks->texts[ticks->count], sizeof *ticks->texts, "%s%s", value < 0 ? "−" : "", number);
    ticks->values[ticks->count++] = value;
}

static Ticks log_ticks(Axis axis, double most) {
    Ticks ticks = {0};
    double decades = log10(axis.high) - log10(axis.low);
    int stride = (int)ceil(decades / most);
    for (int power = stride * (int)floor(log10(axis.low) / stride); power <= log10(axis.high);
         power += stride) {
        add_tick(&ticks, axis, pow(10, power), 4);
        if (2 * decades <= most + 1) add_tick(&ticks, axis, 3 * pow(10, power), 4);
    }
    return ticks;
}

/* At the multiples of 1, 2 or 5 times a power of ten. */
static Ticks even_ticks(Axis axis, double most) {
    double least = axis.high / most - axis.low / most, unit = pow(10, floor(log10(least)));
    double step = unit * (least <= unit ? 1 : least <= 2 * unit ? 2 : least <= 5 * unit ? 5 : 10);
    if (axis.is_whole) step = fmax(step, 1);
    double size = fmax(fabs(axis.low), fabs(axis.high));
    int digits = (int)fmin(17, fmax(size < 1e6 ? 6 : 1, floor(log10(size)) - floor(log10(step)) + 1));
    Ticks ticks = {0};
    for (int i = 0; i <= most + 1; i++) add_tick(&ticks, axis, (ceil(axis.low / step) + i) * step, digits);
    return ticks;
}

/* One tick would give no scale. */
static Ticks choose_ticks(Axis axis, double most) {
    most = fmax(most, 2.5);
    if (axis.is_log) return log_ticks(axis, most);
    Ticks ticks = even_ticks(axis, most);
    return ticks.count > 1 ? ticks : even_ticks(axis, 2 * most);
}

static void rule(Canvas *canvas, double x, double y, double width, double height, Colour colour) {
    canvas_line(canvas, (Point[]){{x, y}, {x + width, y + height}}, 2, 1, colour);
}

void panel_x_axis(const Panel *panel, const char *title) {
    Box box = panel->box;
    Ticks ticks = choose_ticks(panel->x, box.width / fmax(X_TICK_GAP, box.width / 9));
    double bottom = box.y + box.height, free_from = -INFINITY;
    TextStyle centred = {.align = 0.5};
    rule(panel->canvas, box.x, bottom, box.width, 0, RULE);
    for (size_t i = 0; i < ticks.count; i++) {
        double x = box.x + box.width * axis_share(panel->x, ticks.values[i]);
        double half = canvas_text_width(panel->canvas, centred, ticks.texts[i]) / 2;
        rule(panel->canvas, x, bottom, 0, TICK_LENGTH, RULE);
        if (x - half < fmax(free_from, box.x - 10) || x + half > box.x + box.width + 14) continue;
        canvas_text(panel->canvas, (Point){x, bottom + 12}, centred, ticks.texts[i]);
        free_from = x + half + 6;
    }
    if (title)
        canvas_text(panel->canvas, (Point){box.x + box.width / 2, bottom + 28},
                    (TextStyle){.align = 0.5, .room = box.width, .colour = INK}, title);
}

void panel_y_axis(const Panel *panel, const char *title) {
    Box box = panel->box;
    Ticks ticks = choose_ticks(panel->y, box.height / fmax(Y_TICK_GAP, box.height / 9));
    rule(panel->canvas, box.x, box.y, 0, box.height, RULE);
    for (size_t i = 0; i < ticks.count; i++) {
        double y = box.y + box.height * (1 - axis_share(panel->y, ticks.values[i]));
        rule(panel->canvas, box.x, y, -TICK_LENGTH, 0, RULE);
        canvas_text(panel->canvas, (Point){box.x - 6, y}, (TextStyle){.align = 1, .room = Y_NUMBER_ROOM},
                    ticks.texts[i]);
    }
    if (title)
        canvas_text(panel->canvas, (Point){box.x - Y_NUMBER_ROOM - 10, box.y + box.height / 2},
                    (TextStyle){.align = 0.5, .room = box.height, .is_upward = true, .colour = INK}, title);
}

void panel_x_grid(const Panel *panel) {
    Box box = panel->box;
    Ticks ticks = choose_ticks(panel->x, box.width / fmax(X_TICK_GAP, box.width / 9));
    for (size_t i = 0; i < ticks.count; i++)
        rule(panel->canvas, box.x + box.width * axis_share(panel->x, ticks.values[i]), box.y, 0, box.height,
             ticks.values[i] == 0 ? RULE : GRID);
}

void panel_frame(const Panel *panel) {
    Box box = panel->box;
    double right = box.x + box.width, bottom = box.y + box.height;
    Point corners[] = {{box.x, box.y}, {right, box.y}, {right, bottom}, {box.x, bottom}, {box.x, box.y}};
    canvas_line(panel->canvas, corners, 5, 1, RULE);
}

void panel_title(const Panel *panel, const char *title) {
    canvas_text(panel->canvas, (Point){panel->box.x, panel->box.y - 12},
                (TextStyle){.is_title = true, .room = panel->box.width}, title);
}

void panel_key(Canvas *canvas, Point *end, Colour colour, const char *text) {
    end->x -= canvas_text(canvas, *end, (TextStyle){.align = 1}, text) + 14;
    canvas_box(canvas, (Box){end->x, end->y - 4, 9, 8}, colour);
    end->x -= 12;
}
