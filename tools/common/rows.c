#include "tools/common/rows.h"

#include "tools/common/memory.h"

#include <math.h>
#include <string.h>

static double cell_of(const Rows *part, size_t width, size_t cell) {
    size_t row = part->picked ? part->picked[cell / width] : cell / width;
    return part->array ? part->array->values[row * width + cell % width] : NAN;
}

static funnel_status add_numbers(funnel_data *data, const Rows *parts, size_t count, const size_t *dims,
                                 size_t width, funnel_error *error) {
    double *values = NEW_ARRAY(double, dims[0] * width), *next = values;
    for (const Rows *part = parts; part < parts + count; part++)
        for (size_t i = 0; i < part->count * width; i++) *next++ = cell_of(part, width, i);
    funnel_status status = funnel_data_add(data, parts->array->name, parts->array->rank, dims, values, error);
    free(values);
    return status;
}

/* A part in which every cell looked like a number was read as numbers. */
static funnel_status add_text(funnel_data *data, const Rows *parts, size_t count, size_t total,
                              funnel_error *error) {
    const char **cells = NEW_ARRAY(const char *, total);
    char **numbers = NEW_ARRAY(char *, total);
    size_t next = 0;
    for (const Rows *part = parts; part < parts + count; part++)
        for (size_t i = 0; i < part->count; i++, next++) {
            double cell = cell_of(part, 1, i);
            if (isnan(cell)) continue;
            if (!part->array->labels) numbers[next] = new_text("%.15g", cell);
            cells[next] = numbers[next] ?: part->array->labels[(size_t)cell - 1];
        }
    funnel_status status = funnel_data_add_text(data, parts->array->name, total, cells, error);
    for (size_t i = 0; i < total; i++) free(numbers[i]);
    free(numbers);
    free(cells);
    return status;
}

funnel_status rows_add(funnel_data *data, const Rows *parts, size_t count, funnel_error *error) {
    const funnel_array *first = parts->array;
    size_t dims[FUNNEL_MAX_RANK] = {0}, width = 1;
    for (int axis = 1; axis < first->rank; axis++) width *= dims[axis] = first->dims[axis];
    for (const Rows *part = parts; part < parts + count; part++) {
        const funnel_array *array = part->array ?: first;
        dims[0] += part->count;
        if (array->problem) return command_error(error, "%s", array->problem);
        if (array->labels && (!first->labels || array->rank > 1))
            return command_error(error, "\"%s\" holds text, such as \"%s\", where numbers are expected",
                                 array->name, array->labels[array->label_count - 1]);
        if ((array->rank ?: 1) != (first->rank ?: 1) ||
            (first->rank > 1 && memcmp(array->dims + 1, dims + 1, (first->rank - 1) * sizeof *dims) != 0))
            return command_error(error, "the new rows of \"%s\" have another shape than the earlier ones",
                                 array->name);
    }
    return first->labels ? add_text(data, parts, count, dims[0], error)
                         : add_numbers(data, parts, count, dims, width, error);
}

funnel_status rows_add_whole(funnel_data *data, const funnel_array *array, funnel_error *error) {
    return rows_add(data, &(Rows){array, row_count(array), NULL}, 1, error);
}
