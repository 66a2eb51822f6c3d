/* The drawing libraries. They are loaded on first use, since linking them would slow every command's start.
 */
#pragma once

#include <gvc.h>
#include <pango/pangocairo.h>
#include <stdbool.h>

#include <cairo-svg.h>

// clang-format off
#define CAIRO_CALLS(X) \
    X(cairo_clip) X(cairo_close_path) X(cairo_create) X(cairo_destroy) X(cairo_fill) X(cairo_arc) \
    X(cairo_image_surface_create) X(cairo_line_to) X(cairo_move_to) X(cairo_new_path) X(cairo_paint) \
    X(cairo_rectangle) X(cairo_reset_clip) X(cairo_restore) X(cairo_rotate) X(cairo_save) X(cairo_scale) \
    X(cairo_set_line_join) X(cairo_set_line_width) X(cairo_set_source_rgba) X(cairo_set_source_surface) \
    X(cairo_status) X(cairo_status_to_string) X(cairo_stroke) X(cairo_surface_destroy) X(cairo_surface_finish) \
    X(cairo_surface_write_to_png_stream) X(cairo_svg_surface_create_for_stream) X(cairo_translate) \
    X(cairo_font_options_create) X(cairo_font_options_destroy) X(cairo_font_options_set_hint_metrics) \
    X(cairo_font_options_set_antialias) X(g_object_unref) X(g_utf8_make_valid) X(g_free) \
    X(pango_cairo_context_set_font_options) X(pango_cairo_create_layout) X(pango_cairo_show_layout) \
    X(pango_context_set_round_glyph_positions) X(pango_font_description_free) \
    X(pango_font_description_from_string) X(pango_layout_get_context) X(pango_layout_get_size) \
    X(pango_layout_set_ellipsize) X(pango_layout_set_font_description) \
    X(pango_layout_set_single_paragraph_mode) X(pango_layout_set_text) X(pango_layout_set_width)

#define GRAPHVIZ_CALLS(X) \
    X(agclose) X(agmemread) X(gvContext) X(gvFreeContext) X(gvFreeLayout) X(gvLayout) X(gvRender)
// clang-format on

#define CALL_FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)

typedef struct {
    CAIRO_CALLS(CALL_FIELD)
} CairoCalls;

typedef struct {
    GRAPHVIZ_CALLS(CALL_FIELD)
} GraphvizCalls;

extern CairoCalls cairo;
extern GraphvizCalls graphviz;

/* Each returns false, having printed which package to install. */
bool libraries_load_cairo(void);
bool libraries_load_graphviz(void);
