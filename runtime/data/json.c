/* Stan-style JSON: one object whose members are numbers and rectangular nested arrays. A member of any other
 * form is an error only if a model uses it. A second pass is made for members that turn out to be text after
 * some numbers, so that "01" and "1" stay two labels. */
#include "runtime/data/cell.h"
#include "runtime/data/json_events.h"
#include "runtime/data/source.h"
#include "runtime/support/error.h"
#include "runtime/support/number.h"

#include <math.h>
#include <string.h>

enum { MAX_NESTING = 100 }; /* the parser recurses */

typedef struct {
    const char *path;
    DataSource *source; /* null when reading one value */
    const char *refusal;
    int nesting; /* of all brackets */
    size_t members;
    bool wants_second_pass, is_second_pass;

    Column *column;
    int depth; /* of brackets within the member */
    bool rank_known, is_skipped;
    bool closed[FUNNEL_MAX_RANK];   /* that axis has its length */
    size_t counts[FUNNEL_MAX_RANK]; /* of items in each open array */
} JsonReader;

/* The numbers before the first word wait for the second pass. */
static void turn_to_text(JsonReader *reader) {
    Column *column = reader->column;
    for (size_t i = 0; i < column->size; i++) {
        reader->wants_second_pass |= !isnan(column->values[i]);
        column->values[i] = NAN;
    }
    column->has_words = true;
    column->first_text = column->size;
}

static void add_number(JsonReader *reader, Cell cell) {
    Column *column = reader->column;
    char text[NUMBER_MAX_LENGTH];
    double value;
    if (!number_parse(cell.text, cell.length, &value))
        column_refuse(column, "%s: \"%s\" holds %.*s, which is too large", reader->path, column->name,
                      CELL_SHOWN(cell));
    else if (column->has_words && !isnan(value))
        column_add_label(column, text, number_format(value, text) - text);
    else
        column_add(column, value);
}

static void add_string(JsonReader *reader, Cell cell) {
    Column *column = reader->column;
    double value;
    bool is_number = number_parse(cell.text, cell.length, &value) && !isnan(value);
    if (is_number && !column->has_words) {
        column_add(column, value);
    } else if (!is_number && cell_read(cell).kind == CELL_MISSING) {
        column_add(column, NAN);
    } else if (memchr(cell.text, '\0', cell.length)) {
        column_refuse(column, "%s: the text in \"%s\" holds \\u0000", reader->path, column->name);
    } else {
        if (!column->has_words) turn_to_text(reader);
        column_add_label(column, cell.text, cell.length);
    }
}

static void refuse_ragged(JsonReader *reader, const char *detail) {
    Text place = {0};
    for (int axis = 0; axis < reader->depth; axis++) text_add(&place, "[%zu]", reader->counts[axis]);
    column_refuse(reader->column, "%s: \"%s\" is not rectangular: %s%s %s", reader->path,
                  reader->column->name, reader->column->name, place.chars ? place.chars : "", detail);
    text_clear(&place);
}

static void close_array(JsonReader *reader) {
    Column *column = reader->column;
    int axis = --reader->depth;
    if (!reader->rank_known) column->rank = axis + 1;
    reader->rank_known = true;
    if (reader->closed[axis] && column->dims[axis] != reader->counts[axis]) {
        char detail[100];
        snprintf(detail, sizeof detail, "has length %zu, but those before it have %zu", reader->counts[axis],
                 column->dims[axis]);
        refuse_ragged(reader, detail);
    }
    reader->closed[axis] = true;
    column->dims[axis] = reader->counts[axis];
}

static void read_member(JsonReader *reader, JsonEvent event, Cell cell) {
    Column *column = reader->column;
    if (event == JSON_ARRAY_END) {
        close_array(reader);
        return;
    }
    if (reader->depth) reader->counts[reader->depth - 1]++;
    if (event == JSON_OBJECT_START) {
        column_refuse(column, "%s: \"%s\" holds an object; give each array its own name at the top level",
                      reader->path, column->name);
    } else if (event != JSON_ARRAY_START) {
        if (!reader->rank_known) column->rank = reader->depth;
        reader->rank_known = true;
        if (reader->depth != column->rank) refuse_ragged(reader, "is a single value among arrays");
        if (event == JSON_STRING)
            add_string(reader, cell_trim(cell));
        else
            add_number(reader, cell);
    } else if (reader->rank_known && reader->depth == column->rank) {
        refuse_ragged(reader, "is an array among single values");
    } else if (reader->depth == FUNNEL_MAX_RANK) {
        column_refuse(column, "%s: \"%s\" has more than %d dimensions", reader->path, column->name,
                      FUNNEL_MAX_RANK);
    } else {
        reader->counts[reader->depth++] = 0;
    }
}

static void start_value(JsonReader *reader, Column *column) {
    reader->column = column;
    reader->depth = 0;
    reader->rank_known = false;
    memset(reader->closed, 0, sizeof reader->closed);
    reader->is_skipped = reader->is_second_pass && (!column->has_words || column->problem);
    if (!reader->is_skipped) column->size = 0;
}

static void start_member(JsonReader *reader, Cell name) {
    DataSource *source = reader->source;
    if (!reader->is_second_pass) {
        Column *column = source_add_column(source);
        if (column) column->name = column_compose(name.text, name.length);
        if (!column || !column->name) reader->refusal = column ? "A name is not UTF-8." : "Out of memory.";
    } else if (reader->members == source->column_count) {
        reader->refusal = "It changed while it was being read.";
    }
    if (!reader->refusal) start_value(reader, &source->columns[reader->members++]);
}

static bool handle(void *context, JsonEvent event, const char *text, size_t length) {
    JsonReader *reader = context;
    int outer = reader->nesting;
    reader->nesting += event == JSON_OBJECT_START || event == JSON_ARRAY_START;
    reader->nesting -= event == JSON_OBJECT_END || event == JSON_ARRAY_END;
    if (reader->nesting > MAX_NESTING) {
        reader->refusal = "Brackets are nested more than 100 deep.";
    } else if (reader->source && (outer == 0 || reader->nesting == 0)) {
        if (event != JSON_OBJECT_START && event != JSON_OBJECT_END)
            reader->refusal =
                "The data must be one object of named arrays, as in {\"y\": [1, 2]}; save a table as CSV.";
    } else if (reader->source && outer == 1 && event == JSON_KEY) {
        start_member(reader, (Cell){text, length});
    } else if (!reader->is_skipped && !reader->column->problem && !reader->column->failed) {
        read_member(reader, event, (Cell){text, length});
    }
    return !reader->refusal;
}

static funnel_status make_pass(const DataFile *file, JsonReader *reader, funnel_error *error) {
    size_t offset = 0, line = 1, column = 1;
    fseek(file->stream, file->start, SEEK_SET);
    const char *fault = json_events(file->stream, handle, reader, &offset);
    if (ferror(file->stream)) return error_set(error, FUNNEL_IO_ERROR, "cannot read %s: %m", file->path);
    if (!fault) return FUNNEL_OK;
    fseek(file->stream, file->start, SEEK_SET);
    for (size_t i = 0; i < offset; i++) {
        bool ends_line = getc_unlocked(file->stream) == '\n';
        line += ends_line;
        column = ends_line ? 1 : column + 1;
    }
    return error_set(error, FUNNEL_BAD_INPUT, "%s:%zu:%zu: cannot read this JSON. %s", file->path, line,
                     column, reader->refusal ? reader->refusal : fault);
}

static funnel_status parse(const DataFile *file, JsonReader *reader, funnel_error *error) {
    funnel_status status = make_pass(file, reader, error);
    if (status != FUNNEL_OK || !reader->wants_second_pass) return status;
    reader->is_second_pass = true;
    reader->members = 0;
    if (!reader->source) start_value(reader, reader->column);
    return make_pass(file, reader, error);
}

funnel_status json_read(const DataFile *file, DataSource *source, funnel_error *error) {
    return parse(file, &(JsonReader){.path = file->path, .source = source}, error);
}

funnel_status json_read_value(const DataFile *file, Column *column, funnel_error *error) {
    return parse(file, &(JsonReader){.path = file->path, .column = column}, error);
}
