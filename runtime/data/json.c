/* Stan-style JSON: one object whose members are numbers and rectangular nested arrays. A member of any other
 * form is an error only if a model uses it. */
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

    Column *column;
    int depth; /* of brackets within the member */
    bool rank_known;
    bool closed[FUNNEL_MAX_RANK];   /* that axis has its length */
    size_t counts[FUNNEL_MAX_RANK]; /* of items in each open array */
} JsonReader;

static void add_number_as_label(Column *column, double value) {
    char text[NUMBER_MAX_LENGTH];
    if (isnan(value))
        column_add(column, NAN);
    else
        column_add_label(column, text, number_format(value, text) - text);
}

/* Each label takes the place of the number that it spells. */
static void turn_to_text(Column *column) {
    size_t size = column->size;
    for (column->size = 0; column->size < size;) add_number_as_label(column, column->values[column->size]);
}

static void add_value(JsonReader *reader, JsonEvent event, Cell cell) {
    Column *column = reader->column;
    double value;
    if (event == JSON_STRING) cell = cell_trim(cell);
    bool is_number = number_parse(cell.text, cell.length, &value);
    if (!is_number && event == JSON_NUMBER) {
        column_refuse(column, "%s: \"%s\" holds %.*s, which is too large", reader->path, column->name,
                      CELL_SHOWN(cell));
    } else if (!is_number && cell_read(cell).kind == CELL_MISSING) {
        column_add(column, NAN);
    } else if (is_number && !column->label_count) {
        column_add(column, value);
    } else if (is_number) {
        add_number_as_label(column, value);
    } else {
        if (!column->has_words) {
            turn_to_text(column);
            column->has_words = true;
            column->first_text = column->size;
        }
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
        add_value(reader, event, cell);
    } else if (reader->rank_known && reader->depth == column->rank) {
        refuse_ragged(reader, "is an array among single values");
    } else if (reader->depth == FUNNEL_MAX_RANK) {
        column_refuse(column, "%s: \"%s\" has more than %d dimensions", reader->path, column->name,
                      FUNNEL_MAX_RANK);
    } else {
        reader->counts[reader->depth++] = 0;
    }
}

static void start_member(JsonReader *reader, Cell name) {
    Column *column = source_add_column(reader->source);
    *reader = (JsonReader){.path = reader->path, .source = reader->source, .nesting = 1, .column = column};
    if (column) column->name = column_compose(name.text, name.length);
    if (!column || !column->name) reader->refusal = column ? "A name is not UTF-8." : "Out of memory.";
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
    } else if (!reader->column->problem && !reader->column->failed) {
        read_member(reader, event, (Cell){text, length});
    }
    return !reader->refusal;
}

static funnel_status parse(const DataFile *file, JsonReader *reader, funnel_error *error) {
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

funnel_status json_read(const DataFile *file, DataSource *source, funnel_error *error) {
    return parse(file, &(JsonReader){.path = file->path, .source = source}, error);
}

funnel_status json_read_value(const DataFile *file, Column *column, funnel_error *error) {
    return parse(file, &(JsonReader){.path = file->path, .column = column}, error);
}
