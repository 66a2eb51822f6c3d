/* Lines, shapes and text on a page, in CSS pixels from its top left. Text is never read as markup. */
#pragma once

#include "tools/plot/picture.h"

#include <stdint.h>

typedef struct Canvas Canvas;

typedef uint32_t Colour; /* 0xRRGGBBAA */

typedef struct {
    double x, y;
} Point;

typedef struct {
    double x, y, width, height;
} Box;

static const Colour INK = 0x1f2933ff, MUTED = 0x616e7cff, RULE = 0xb8c0c8ff, GRID = 0xeceff2ff,
                    BLUE = 0x1f68a8ff, RED = 0xd7301fff, WHITE = 0xffffffff;

static inline Colour faded(Colour colour, double opacity) {
    return (colour & ~0xffU) | (Colour)(255 * opacity);
}

Colour chain_colour(size_t chain);

/* The libraries must have been loaded. */
Canvas *canvas_new(PictureFormat format, double width, double height);
Picture canvas_finish(Canvas *canvas); /* frees the canvas */

void canvas_line(Canvas *canvas, const Point *points, size_t count, double width, Colour colour);
void canvas_polygon(Canvas *canvas, const Point *points, size_t count, Colour colour);
void canvas_box(Canvas *canvas, Box box, Colour colour);
void canvas_dot(Canvas *canvas, Point centre, double radius, Colour colour);

/* Until canvas_unclip, only the box is drawn in. If `dense`, all that is drawn there becomes one bitmap,
 * which keeps thousands of marks small and quick. */
void canvas_clip(Canvas *canvas, Box box, bool dense);
void canvas_unclip(Canvas *canvas);

/* All zero is a small, muted line that starts at the point. */
typedef struct {
    double align; /* 0.5 centres the text on the point, and 1 ends it there */
    double room;  /* a wider text is shortened; 0 for no limit */
    bool is_title, is_upward;
    Colour colour;
} TextStyle;

/* The point is at half the height of the line. Each returns the width. */
double canvas_text(Canvas *canvas, Point at, TextStyle style, const char *text);
double canvas_text_width(Canvas *canvas, TextStyle style, const char *text);
