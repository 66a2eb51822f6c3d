#include "tools/predict/fake.h"

#include "funnel/file.h"
#include "tools/common/memory.h"
#include "tools/common/output_json.h"
#include "tools/common/rows.h"

#include <math.h>
#include <string.h>

/* The row-major place of an element that is named as "y[3,2]". */
static size_t place_of(const char *name, const funnel_array *array) {
    size_t place = 0;
    char *at = strchr(name, '[');
    for (int axis = 0; at && axis < array->rank; axis++)
        place = place * array->dims[axis] + strtoul(at + 1, &at, 10) - 1;
    return place;
}

static funnel_status add_simulated(funnel_data *fake, const Simulator *simulator,
                                   const funnel_variable *variable, funnel_array array, bool keeps_missing,
                                   funnel_error *error) {
    double *values = NEW_ARRAY(double, array.size);
    const char **cells = NEW_ARRAY(const char *, variable->levels ? array.size : 0);
    memcpy(values, array.values, array.size * sizeof *values);
    for (size_t i = 0; variable->levels && array.labels && i < array.size; i++)
        cells[i] = isnan(values[i]) ? NULL : array.labels[(size_t)values[i] - 1];
    funnel_status status = FUNNEL_OK;
    for (size_t i = 0; !status && i < variable->size; i++) {
        const char *name = funnel_model_value_name(simulator->model, variable->offset + i);
        size_t place = variable->size == array.size ? i : place_of(name, &array);
        double value = simulator->values[variable->offset + i];
        if (keeps_missing && isnan(variable->observed[i])) continue;
        if (variable->levels && !(value >= 1 && value <= (double)variable->level_count))
            status =
                command_error(error, "%s was drawn as %g, which stands for none of its levels", name, value);
        else if (variable->levels)
            cells[place] = variable->levels[(size_t)value - 1];
        values[place] = value;
    }
    if (!status)
        status = variable->levels ? funnel_data_add_text(fake, array.name, array.size, cells, error)
                                  : funnel_data_add(fake, array.name, array.rank, array.dims, values, error);
    free(cells);
    free(values);
    return status;
}

const char *fake_derived_name(const Simulator *simulator, size_t index) {
    Declared *declared = model_text_declared(simulator->text);
    const char *name = NULL;
    for (size_t v = 0; !name && v < funnel_model_variable_count(simulator->model); v++) {
        const funnel_variable *variable = funnel_model_variable(simulator->model, v);
        const Declared *item = declared;
        while (item->name && strcmp(item->name, variable->name) != 0) item++;
        if (variable->observed && !item->name && index-- == 0) name = variable->name;
    }
    declared_free(declared);
    return name;
}

char *fake_model_text(const Simulator *simulator, funnel_error *error) {
    char *text = new_text("%s", simulator->text);
    const char *name;
    for (size_t i = 0; text && (name = fake_derived_name(simulator, i)); i++) {
        char *changed = model_text_undefine(text, name);
        if (!changed)
            command_error(error, "%s is computed from the data in parts; give it as a column", name);
        free(text);
        text = changed;
    }
    return text;
}

funnel_data *fake_data_new(const Simulator *simulator, const funnel_data *data, bool keeps_missing,
                           funnel_error *error) {
    funnel_data *fake = command_need(funnel_data_new());
    Declared *declared = model_text_columns(simulator->text, data);
    funnel_status status = FUNNEL_OK;
    for (const Declared *item = declared; !status && item->name; item++) {
        funnel_array array = funnel_data_find(data, item->column);
        const funnel_variable *variable = model_find_variable(simulator->model, item->name);
        if (variable && variable->observed)
            status = add_simulated(fake, simulator, variable, array, keeps_missing, error);
        else if (array.name)
            status = rows_add_whole(fake, &array, error);
    }
    const char *name;
    for (size_t i = 0; !status && (name = fake_derived_name(simulator, i)); i++) {
        const funnel_variable *variable = model_find_variable(simulator->model, name);
        funnel_array array = {
            name, variable->rank, {variable->size}, variable->size, .values = variable->observed};
        status = add_simulated(fake, simulator, variable, array, keeps_missing, error);
    }
    declared_free(declared);
    if (!status) return fake;
    funnel_data_free(fake);
    return NULL;
}

/* An apostrophe keeps a spreadsheet from taking the text for a formula. One that splits at semicolons or tabs
 * starts a cell after each, whatever the quotes. */
static void write_text(FILE *stream, const char *text) {
    putc('"', stream);
    for (bool starts_cell = true; *text; text++) {
        if (starts_cell && text[1] && strchr("=+-@", *text)) putc('\'', stream);
        if (*text == '"') putc('"', stream);
        putc(*text, stream);
        starts_cell = strchr(";\t\r\n", *text) || (starts_cell && strchr("\" ", *text));
    }
    putc('"', stream);
}

static void write_cell(FILE *stream, const funnel_array *array, size_t row) {
    double value = array->values[array->rank ? row : 0];
    if (isnan(value)) {
        fputs("NA", stream);
    } else if (array->labels) {
        write_text(stream, array->labels[(size_t)value - 1]);
    } else {
        char digits[32];
        snprintf(digits, sizeof digits, "%.15g", value);
        if (strtod(digits, NULL) != value) snprintf(digits, sizeof digits, "%.17g", value);
        fputs(digits, stream);
    }
}

static funnel_status write_csv(FILE *stream, const funnel_data *data, funnel_error *error) {
    size_t rows = funnel_data_array(data, 0).size;
    funnel_array array;
    for (size_t i = 0; (array = funnel_data_array(data, i)).name; i++) {
        if (array.rank != 1 || array.size != rows)
            return command_error(error,
                                 "the data is no table, since \"%s\" has a shape of its own; write FILE.json",
                                 array.name);
        if (i) putc(',', stream);
        write_text(stream, array.name);
    }
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; (array = funnel_data_array(data, i)).name; i++) {
            putc(i ? ',' : '\n', stream);
            write_cell(stream, &array, row);
        }
    return FUNNEL_OK;
}

static json_t *json_cells(const funnel_array *array, int axis, size_t *next) {
    if (axis == array->rank) {
        double value = array->values[(*next)++];
        if (isnan(value)) return json_null();
        if (array->labels) return json_string(array->labels[(size_t)value - 1]);
        return value == floor(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value)
                                                             : output_json_number(value);
    }
    json_t *list = command_need(json_array());
    for (size_t i = 0; i < array->dims[axis]; i++)
        json_array_append_new(list, command_need(json_cells(array, axis + 1, next)));
    return list;
}

static void write_json(FILE *stream, const funnel_data *data) {
    json_t *object = command_need(json_object());
    funnel_array array;
    for (size_t i = 0; (array = funnel_data_array(data, i)).name; i++)
        json_object_set_new(object, array.name, command_need(json_cells(&array, 0, &(size_t){0})));
    json_dumpf(object, stream, 0);
    json_decref(object);
}

funnel_status fake_data_write(const funnel_data *data, const char *path, bool overwrite,
                              funnel_error *error) {
    char *bytes;
    size_t size;
    FILE *stream = command_need(open_memstream(&bytes, &size));
    funnel_status status = FUNNEL_OK;
    if (strcasecmp(strrchr(path, '.') ?: "", ".json") == 0)
        write_json(stream, data);
    else
        status = write_csv(stream, data, error);
    putc('\n', stream);
    if (ferror(stream) || fclose(stream) != 0) command_need(NULL);
    if (!status) status = funnel_write_file(path, NULL, overwrite, bytes, size, error);
    free(bytes);
    return status;
}
