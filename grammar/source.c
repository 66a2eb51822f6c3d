/* Messages that show a place in the text. */
#include "grammar/parse.h"
#include "runtime/support/error.h"

#include <string.h>

enum { BYTES_BEFORE = 80, BYTES_SHOWN = 160 }; /* of a long line */

static bool is_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static bool is_continuation(char byte) {
    return (byte & 0xC0) == 0x80;
}

const char *source_name(const Source *source) {
    return source->file_name ? source->file_name : "model";
}

size_t source_line(const Source *source, uint32_t offset) {
    size_t line = 1;
    for (size_t i = 0; i < offset && i < source->length; i++) {
        bool starts_pair = source->text[i] == '\r' && i + 1 < source->length && source->text[i + 1] == '\n';
        line += is_break(source->text[i]) && !starts_pair;
    }
    return line;
}

/* The bytes of the character at `offset`, or 0 if they are a control code or not UTF-8. */
static size_t printable_length(const Source *source, size_t offset) {
    unsigned char lead = source->text[offset];
    if (lead < 0x80) return lead >= ' ' && lead != 0x7F;
    size_t length = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
    for (size_t i = 1; i < length; i++)
        if (offset + i >= source->length || !is_continuation(source->text[offset + i])) return 0;
    return lead == 0xC2 && (unsigned char)source->text[offset + 1] < 0xA0 ? 0 : length;
}

static void show_line(const Source *source, size_t line_start, Span span, Text *line, Text *marks) {
    size_t start = span.start - line_start > BYTES_BEFORE ? span.start - BYTES_BEFORE : line_start;
    while (start > line_start && start < span.start && is_continuation(source->text[start])) start++;
    text_add(line, "%s", start > line_start ? "..." : "");
    text_add(marks, "%s", start > line_start ? "   " : "");
    size_t at = start;
    while (at < source->length && !is_break(source->text[at]) && at - start < BYTES_SHOWN) {
        size_t length = printable_length(source, at);
        if (length)
            text_add(line, "%.*s", (int)length, source->text + at);
        else
            text_add(line, "%c", source->text[at] == '\t' ? ' ' : '?');
        if (at <= span.start || at < span.end)
            text_add(marks, "%c", at < span.start ? ' ' : at == span.start ? '^' : '~');
        at += length ? length : 1;
    }
    if (at <= span.start) text_add(marks, "^");
    if (at < source->length && !is_break(source->text[at])) text_add(line, "...");
}

funnel_status source_error(const Source *source, Span span, const char *message, const char *hint,
                           funnel_error *error) {
    if (span.start > source->length) span.start = source->length;
    size_t line_start = span.start, column = 1;
    while (line_start && !is_break(source->text[line_start - 1])) line_start--;
    if (!line_start && span.start >= 3 && !memcmp(source->text, "\xEF\xBB\xBF", 3)) line_start = 3;
    for (size_t i = line_start; i < span.start; i++) column += !is_continuation(source->text[i]);

    Text line = {0}, marks = {0};
    show_line(source, line_start, span, &line, &marks);
    error_set(error, FUNNEL_BAD_INPUT, "%s:%zu:%zu: error: %s\n  %s\n  %s%s%s", source_name(source),
              source_line(source, span.start), column, message, line.chars ? line.chars : "",
              marks.chars ? marks.chars : "", hint ? "\nhint: " : "", hint ? hint : "");
    text_clear(&line);
    text_clear(&marks);
    return FUNNEL_BAD_INPUT;
}
