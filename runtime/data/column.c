#include "runtime/data/column.h"

#include "runtime/data/cell.h"

#include <math.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

struct Label {
    const char *text;
    size_t length, code; /* codes count from 0 in order of arrival */
};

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

static int compare_labels(const void *left, const void *right) {
    const Label *a = left, *b = right;
    int order = memcmp(a->text, b->text, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static const Label *intern(Column *column, const char *text, size_t length) {
    Label **found = tfind(&(Label){.text = text, .length = length}, &column->label_tree, compare_labels);
    if (found) return *found;
    Label *label = calloc(1, sizeof *label + length + 1);
    if (!label) return NULL;
    *label = (Label){memcpy(label + 1, text, length), length, column->label_count};
    if (!tsearch(label, &column->label_tree, compare_labels)) {
        free(label);
        return NULL;
    }
    column->label_count++;
    return label;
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
    const Label *label = NULL;
    if (is_ascii(text, length)) {
        label = intern(column, text, length);
        column->failed |= !label;
    } else {
        char *composed = column_compose(text, length);
        if (composed) label = intern(column, composed, strlen(composed));
        column->not_utf8 |= !composed;
        column->failed |= composed && !label;
        free(composed);
    }
    column_add(column, label ? (double)label->code : NAN);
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

typedef struct {
    const char **labels;
    size_t *sorted_code, count;
} Sorting;

static void visit_label(const void *node, VISIT visit, void *context) {
    if (visit != postorder && visit != leaf) return;
    const Label *label = *(Label *const *)node;
    Sorting *sorting = context;
    sorting->labels[sorting->count++] = label->text;
    sorting->sorted_code[label->code] = sorting->count;
}

static bool sort_labels(Column *column) {
    column->labels = calloc(column->label_count, sizeof *column->labels);
    Sorting sorting = {column->labels, calloc(column->label_count, sizeof(size_t)), 0};
    bool ready = sorting.labels && sorting.sorted_code;
    if (ready) twalk_r(column->label_tree, visit_label, &sorting);
    for (size_t i = 0; ready && i < column->size; i++)
        if (!isnan(column->values[i])) column->values[i] = sorting.sorted_code[(size_t)column->values[i]];
    free(sorting.sorted_code);
    return ready;
}

bool column_finish(Column *column) {
    if (column->failed || (column->label_count && !sort_labels(column))) return false;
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
    free(column->labels);
    tdestroy(column->label_tree, free);
    *column = (Column){0};
}
