/* Data that comes from no file: assignments, and the caller's memory. */
#include "runtime/data/cell.h"
#include "runtime/data/source.h"
#include "runtime/support/error.h"
#include "runtime/support/number.h"

#include <math.h>
#include <string.h>

static Column *add_named_column(DataSource *source, Cell name, funnel_error *error) {
    Column *column = source_add_column(source);
    if (!column) {
        error_no_memory(error);
        return NULL;
    }
    column->name = name.length ? column_compose(name.text, name.length) : NULL;
    if (column->name) return column;
    error_set(error, FUNNEL_BAD_USAGE, "a data name must be UTF-8 text, and not empty");
    source_clear(source);
    return NULL;
}

static funnel_status read_assigned(const char *origin, Cell text, Column *column, funnel_error *error) {
    double value;
    if (number_parse(text.text, text.length, &value)) {
        column_add(column, value);
        return FUNNEL_OK;
    }
    if (!text.length || !strchr("[\"tfn", text.text[0]))
        return error_set(error, FUNNEL_BAD_USAGE,
                         "%s: the value must be a number, or an array such as [1,2,3]", origin);
    DataFile file = {.path = origin, .stream = fmemopen((char *)text.text, text.length, "r")};
    if (!file.stream) return error_no_memory(error);
    funnel_status status = json_read_value(&file, column, error);
    fclose(file.stream);
    if (status == FUNNEL_OK && column->problem)
        return error_set(error, FUNNEL_BAD_INPUT, "%s", column->problem);
    return status;
}

funnel_status funnel_data_set(funnel_data *data, const char *assignment, funnel_error *error) {
    char origin[128];
    Cell whole = {assignment, strlen(assignment)};
    snprintf(origin, sizeof origin, "--set %.*s", CELL_SHOWN(whole));
    const char *equals = strchr(assignment, '=');
    if (!equals) return error_set(error, FUNNEL_BAD_USAGE, "%s: expected NAME=VALUE", origin);
    DataSource source = {.overrides = true};
    Column *column = add_named_column(&source, cell_trim((Cell){assignment, equals - assignment}), error);
    if (!column) return FUNNEL_BAD_USAGE;
    funnel_status status =
        read_assigned(origin, cell_trim((Cell){equals + 1, strlen(equals + 1)}), column, error);
    if (status == FUNNEL_OK) return dataset_adopt(data, origin, &source, error);
    source_clear(&source);
    return status;
}

static funnel_status adopt_from_memory(funnel_data *data, const char *name, DataSource *source,
                                       funnel_error *error) {
    char origin[128];
    snprintf(origin, sizeof origin, "the array \"%.100s\"", name);
    source->from_memory = true;
    return dataset_adopt(data, origin, source, error);
}

funnel_status funnel_data_add(funnel_data *data, const char *name, int rank, const size_t *dims,
                              const double *values, funnel_error *error) {
    if (rank < 0 || rank > FUNNEL_MAX_RANK)
        return error_set(error, FUNNEL_BAD_USAGE, "\"%s\" has %d dimensions; the limit is %d", name, rank,
                         FUNNEL_MAX_RANK);
    size_t size = 1;
    for (int axis = 0; axis < rank; axis++)
        if (__builtin_mul_overflow(size, dims[axis], &size)) return error_no_memory(error);
    DataSource source = {0};
    Column *column = add_named_column(&source, (Cell){name, strlen(name)}, error);
    if (!column) return FUNNEL_BAD_USAGE;
    column->rank = rank;
    for (int axis = 0; axis < rank; axis++) column->dims[axis] = dims[axis];
    for (size_t i = 0; i < size && !column->failed; i++) column_add(column, values[i]);
    return adopt_from_memory(data, name, &source, error);
}

funnel_status funnel_data_add_text(funnel_data *data, const char *name, size_t count,
                                   const char *const *cells, funnel_error *error) {
    DataSource source = {0};
    Column *column = add_named_column(&source, (Cell){name, strlen(name)}, error);
    if (!column) return FUNNEL_BAD_USAGE;
    column->rank = 1;
    column->dims[0] = count;
    for (size_t i = 0; i < count; i++) {
        if (cells[i])
            column_add_label(column, cells[i], strlen(cells[i]));
        else
            column_add(column, NAN);
    }
    while (column->first_text + 1 < count && !cells[column->first_text]) column->first_text++;
    return adopt_from_memory(data, name, &source, error);
}
