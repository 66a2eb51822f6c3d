/* Text to syntax tree, and messages that point into the text. */
#pragma once

#include "funnel/error.h"
#include "grammar/ast.h"
#include "runtime/support/arena.h"
#include "runtime/support/text.h"

typedef struct {
    const char *file_name, *text;
    size_t length;
} Source;

typedef enum {
    NAME_FREE,
    NAME_UNARY_FUNCTION, /* takes exactly one argument, so it needs no brackets */
    NAME_FUNCTION,
    NAME_DISTRIBUTION,
} NameClass;

typedef struct {
    bool fbm;
    NameClass (*classify)(const char *name); /* tells the scanner the built-in names */
} ParseOptions;

/* Apart from chains of binary operators, which lean left and may be of any length, a tree is no deeper
 * than this. */
enum { PARSE_MAX_DEPTH = 200 };

enum { PARSE_MAX_BYTES = 8 << 20, PARSE_MAX_NAME = 200, PARSE_MAX_FUNCTIONS = 1000 };

/* Gives the first statement, or null for an empty text. Never jumps, whatever the arena's `on_failure`. */
funnel_status parse_source(Arena *arena, const Source *source, ParseOptions options, AstStatement **first,
                           funnel_error *error);

void ast_print(const AstStatement *first, Text *out);

/* Sets "FILE:LINE:COLUMN: error: MESSAGE", then the line with the span underlined, then "hint: HINT" unless
 * the hint is null. Returns FUNNEL_BAD_INPUT. */
funnel_status source_error(const Source *source, Span span, const char *message, const char *hint,
                           funnel_error *error);

const char *source_name(const Source *source); /* "model" if it has no file name */
size_t source_line(const Source *source, uint32_t offset);

/* The candidate that `name` is most likely a slip for, or null if none is close. */
const char *spelling_nearest(const char *name, const char *const *candidates, size_t count);
