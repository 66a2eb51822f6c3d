#include "tools/plot/canvas.h"

#include "tools/common/memory.h"
#include "tools/plot/libraries.h"

#include <math.h>
#include <string.h>

enum { PIXELS_PER_UNIT = 2, MOST_TEXT_BYTES = 1000 };

struct Canvas {
    PictureFormat format;
    Picture picture;
    FILE *stream;
    cairo_surface_t *surface, *bitmap;
    cairo_t *page, *pen; /* they differ while there is a bitmap */
    Box bitmap_box;
    PangoLayout *layout;
    PangoFontDescription *fonts[2];
};

/* Okabe and Ito's colours, without the red that marks divergences. */
Colour chain_colour(size_t chain) {
    static const Colour colours[] = {0x0072b2ff, 0xe69f00ff, 0x009e73ff, 0xcc79a7ff,
                                     0x56b4e9ff, 0x555555ff, 0x8c6d31ff, 0x7b4fb5ff};
    return colours[chain % (sizeof colours / sizeof *colours)];
}

static cairo_status_t append(void *stream, const unsigned char *bytes, unsigned length) {
    return fwrite(bytes, 1, length, stream) == length ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_NO_MEMORY;
}

static cairo_t *open_bitmap(Box box, cairo_surface_t **surface) {
    *surface = cairo.cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)ceil(box.width * PIXELS_PER_UNIT),
                                                (int)ceil(box.height * PIXELS_PER_UNIT));
    cairo_t *pen = cairo.cairo_create(*surface);
    cairo.cairo_scale(pen, PIXELS_PER_UNIT, PIXELS_PER_UNIT);
    cairo.cairo_translate(pen, -box.x, -box.y);
    return pen;
}

static void set_colour(Canvas *canvas, Colour colour) {
    cairo.cairo_set_source_rgba(canvas->pen, (colour >> 24) / 255.0, (colour >> 16 & 255) / 255.0,
                                (colour >> 8 & 255) / 255.0, (colour & 255) / 255.0);
}

static void clear(Canvas *canvas) {
    set_colour(canvas, WHITE);
    cairo.cairo_paint(canvas->pen);
    cairo.cairo_set_line_join(canvas->pen, CAIRO_LINE_JOIN_BEVEL);
}

/* Unhinted, so that a text is as wide in either format. */
static void open_layout(Canvas *canvas) {
    canvas->layout = cairo.pango_cairo_create_layout(canvas->page);
    PangoContext *context = cairo.pango_layout_get_context(canvas->layout);
    cairo_font_options_t *options = cairo.cairo_font_options_create();
    cairo.cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo.cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo.pango_cairo_context_set_font_options(context, options);
    cairo.cairo_font_options_destroy(options);
    cairo.pango_context_set_round_glyph_positions(context, false);
    cairo.pango_layout_set_ellipsize(canvas->layout, PANGO_ELLIPSIZE_MIDDLE);
    cairo.pango_layout_set_single_paragraph_mode(canvas->layout, true);
    canvas->fonts[false] = cairo.pango_font_description_from_string("Sans 10.5px");
    canvas->fonts[true] = cairo.pango_font_description_from_string("Sans Bold 12px");
}

Canvas *canvas_new(PictureFormat format, double width, double height) {
    Canvas *canvas = NEW_ARRAY(Canvas, 0);
    canvas->format = format;
    canvas->picture.width = width;
    canvas->stream = command_need(open_memstream(&canvas->picture.bytes, &canvas->picture.size));
    if (format == PICTURE_PNG) {
        canvas->page = open_bitmap((Box){0, 0, width, height}, &canvas->surface);
    } else {
        canvas->surface = cairo.cairo_svg_surface_create_for_stream(append, canvas->stream, width, height);
        canvas->page = cairo.cairo_create(canvas->surface);
    }
    canvas->pen = canvas->page;
    clear(canvas);
    open_layout(canvas);
    return canvas;
}

Picture canvas_finish(Canvas *canvas) {
    cairo_status_t status = cairo.cairo_status(canvas->page);
    if (!status && canvas->format == PICTURE_PNG)
        status = cairo.cairo_surface_write_to_png_stream(canvas->surface, append, canvas->stream);
    cairo.g_object_unref(canvas->layout);
    cairo.pango_font_description_free(canvas->fonts[false]);
    cairo.pango_font_description_free(canvas->fonts[true]);
    cairo.cairo_destroy(canvas->page);
    cairo.cairo_surface_finish(canvas->surface);
    cairo.cairo_surface_destroy(canvas->surface);
    if (ferror(canvas->stream) || fclose(canvas->stream) != 0) command_need(NULL);
    Picture picture = canvas->picture;
    free(canvas);
    if (!status) return picture;
    command_fail("cannot draw a plot: %s", cairo.cairo_status_to_string(status));
    free(picture.bytes);
    return (Picture){0};
}

/* Quarters of a pixel are short in an SVG file. */
static double snap(double coordinate) {
    return round(4 * coordinate) / 4;
}

static void trace_path(Canvas *canvas, const Point *points, size_t count, Colour colour) {
    set_colour(canvas, colour);
    bool is_down = false;
    for (const Point *point = points; point < points + count; point++) {
        bool is_known = isfinite(point->x + point->y);
        if (is_known)
            (is_down ? cairo.cairo_line_to : cairo.cairo_move_to)(canvas->pen, snap(point->x),
                                                                  snap(point->y));
        is_down = is_known;
    }
}

void canvas_line(Canvas *canvas, const Point *points, size_t count, double width, Colour colour) {
    trace_path(canvas, points, count, colour);
    cairo.cairo_set_line_width(canvas->pen, width);
    cairo.cairo_stroke(canvas->pen);
}

void canvas_polygon(Canvas *canvas, const Point *points, size_t count, Colour colour) {
    trace_path(canvas, points, count, colour);
    cairo.cairo_close_path(canvas->pen);
    cairo.cairo_fill(canvas->pen);
}

void canvas_box(Canvas *canvas, Box box, Colour colour) {
    double right = box.x + box.width, bottom = box.y + box.height;
    canvas_polygon(canvas, (Point[]){{box.x, box.y}, {right, box.y}, {right, bottom}, {box.x, bottom}}, 4,
                   colour);
}

void canvas_dot(Canvas *canvas, Point centre, double radius, Colour colour) {
    if (!isfinite(centre.x + centre.y)) return;
    set_colour(canvas, colour);
    cairo.cairo_arc(canvas->pen, centre.x, centre.y, radius, 0, 2 * M_PI);
    cairo.cairo_fill(canvas->pen);
}

void canvas_clip(Canvas *canvas, Box box, bool dense) {
    cairo.cairo_rectangle(canvas->page, box.x, box.y, box.width, box.height);
    cairo.cairo_clip(canvas->page);
    if (!dense || canvas->format == PICTURE_PNG) return;
    canvas->bitmap_box = box;
    canvas->pen = open_bitmap(box, &canvas->bitmap);
    clear(canvas);
}

void canvas_unclip(Canvas *canvas) {
    if (canvas->pen != canvas->page) {
        cairo.cairo_destroy(canvas->pen);
        canvas->pen = canvas->page;
        cairo.cairo_save(canvas->page);
        cairo.cairo_translate(canvas->page, canvas->bitmap_box.x, canvas->bitmap_box.y);
        cairo.cairo_scale(canvas->page, 1.0 / PIXELS_PER_UNIT, 1.0 / PIXELS_PER_UNIT);
        cairo.cairo_set_source_surface(canvas->page, canvas->bitmap, 0, 0);
        cairo.cairo_paint(canvas->page);
        cairo.cairo_restore(canvas->page);
        cairo.cairo_surface_destroy(canvas->bitmap);
    }
    cairo.cairo_reset_clip(canvas->page);
}

static Point lay_out(Canvas *canvas, TextStyle style, const char *text) {
    char *valid = cairo.g_utf8_make_valid(text, (gssize)strnlen(text, MOST_TEXT_BYTES));
    cairo.pango_layout_set_text(canvas->layout, valid, -1);
    cairo.g_free(valid);
    cairo.pango_layout_set_font_description(canvas->layout, canvas->fonts[style.is_title]);
    cairo.pango_layout_set_width(canvas->layout, style.room > 0 ? (int)ceil(style.room * PANGO_SCALE) : -1);
    int width, height;
    cairo.pango_layout_get_size(canvas->layout, &width, &height);
    return (Point){(double)width / PANGO_SCALE, (double)height / PANGO_SCALE};
}

double canvas_text_width(Canvas *canvas, TextStyle style, const char *text) {
    return lay_out(canvas, style, text).x;
}

double canvas_text(Canvas *canvas, Point at, TextStyle style, const char *text) {
    Point size = lay_out(canvas, style, text);
    set_colour(canvas, style.colour ?: style.is_title ? INK : MUTED);
    cairo.cairo_save(canvas->pen);
    cairo.cairo_translate(canvas->pen, at.x, at.y);
    if (style.is_upward) cairo.cairo_rotate(canvas->pen, -M_PI / 2);
    cairo.cairo_move_to(canvas->pen, -style.align * size.x, -size.y / 2);
    cairo.pango_cairo_show_layout(canvas->pen, canvas->layout);
    cairo.cairo_new_path(canvas->pen);
    cairo.cairo_restore(canvas->pen);
    return size.x;
}
