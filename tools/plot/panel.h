/* A box on a canvas with an axis each way. */
#pragma once

#include "tools/plot/canvas.h"

typedef struct {
    double low, high;
    bool is_log, is_whole; /* a whole axis has no tick between whole numbers */
} Axis;

/* With a margin. Any two numbers give a usable axis. */
Axis axis_around(double low, double high);
Axis axis_of_logs(double low, double high);

/* 0 at `low` and 1 at `high`. Values far outside are drawn in, and NaN stays NaN. */
double axis_share(Axis axis, double value);
double axis_value(Axis axis, double share);

typedef struct {
    Canvas *canvas;
    Box box;
    Axis x, y;
} Panel;

Point panel_point(const Panel *panel, double x, double y);
void panel_segment(const Panel *panel, Point from, Point to, double width, Colour colour);
void panel_bar(const Panel *panel, Point corner, Point opposite, Colour colour);

/* Heights at even steps from the left edge to the right. */
void panel_curve(const Panel *panel, const double *heights, size_t count, double width, Colour colour);
void panel_area(const Panel *panel, const double *lows, const double *highs, size_t count, Colour colour);

/* Each draws the axis with its numbers, and a title unless it is null. */
void panel_x_axis(const Panel *panel, const char *title);
void panel_y_axis(const Panel *panel, const char *title);

void panel_x_grid(const Panel *panel);
void panel_frame(const Panel *panel);
void panel_title(const Panel *panel, const char *title);

/* Adds a key that ends at `*end`, and moves that leftwards. */
void panel_key(Canvas *canvas, Point *end, Colour colour, const char *text);
