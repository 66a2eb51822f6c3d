#include "runtime/data/column.h"

#include "runtime/data/cell.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

bool column_grow(Column *column) {
    size_t capacity = column->capacity ? 2 * column->capacity : 16;
    double *values = reallocarray(column->values, capacity, sizeof *values);
    if (!values) {
        column->failed = true;
        return false;
    }
    column->values = values;
    column->capacity = capacity;
    return true;
}

char *column_compose(const char *text, size_t length) {
    utf8proc_uint8_t *composed = NULL;
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the options are flags
    utf8proc_map((const utf8proc_uint8_t *)text, length, &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    return (char *)composed;
}

static bool is_ascii(const char *text, size_t length) {
    unsigned char bits = 0;
    for (size_t i = 0; i < length; i++) bits |= text[i];
    return bits < 0x80;
}

void column_add_label(Column *column, const char *text, size_t length) {
    if (!column->has_words && cell_read((Cell){text, length}).kind == CELL_TEXT) {
        column->has_words = true;
        column->first_text = column->size;
    }
    bool is_plain = is_ascii(text, length);
    char *composed = is_plain ? NULL : column_compose(text, length);
    if (!is_plain && !composed) {
        column->not_utf8 = true;
        column_add(column, NAN);
        return;
    }
    int64_t code = labels_code(&column->labels, composed ?: text, composed ? strlen(composed) : length);
    free(composed);
    column->failed |= code < 0;
    column_add(column, code < 0 ? NAN : (double)code);
}

void column_refuse(Column *column, const char *format, ...) {
    if (column->problem) return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(message, sizeof message, format, arguments);
    va_end(arguments);
    column->problem = strdup(message);
    column->failed |= !column->problem;
}

bool column_finish(Column *column) {
    if (column->failed || !labels_sort(&column->labels, column->values, column->size)) return false;
    size_t capacity = column->size ? column->size : 1;
    double *values = reallocarray(column->values, capacity, sizeof *values);
    if (!values) return false;
    column->values = values;
    column->capacity = capacity;
    return true;
}

void column_clear(Column *column) {
    free(column->name);
    free(column->problem);
    free(column->values);
    labels_clear(&column->labels);
    *column = (Column){0};
}
