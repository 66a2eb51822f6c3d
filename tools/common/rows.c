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

/* A label that spells a number. */
typedef struct {
    double number;
    const char *text;
} Spelling;

typedef struct {
    Spelling *items; /* sorted by number */
    size_t count;
} Spellings;

static int compare_spellings(const void *left, const void *right) {
    double a = ((const Spelling *)left)->number, b = ((const Spelling *)right)->number;
    return (a > b) - (a < b);
}

static Spellings find_spellings(const funnel_array *array) {
    Spellings spellings = {NEW_ARRAY(Spelling, array->label_count), 0};
    for (size_t i = 0; i < array->label_count; i++) {
        char *end;
        double number = strtod(array->labels[i], &end);
        if (!*end && !isnan(number) && !strpbrk(array->labels[i], "xX"))
            spellings.items[spellings.count++] = (Spelling){number, array->labels[i]};
    }
    qsort(spellings.items, spellings.count, sizeof(Spelling), compare_spellings);
    return spellings;
}

/* The label that was read as this number, as "007" is; null if several could be. The caller frees it. */
static char *spell(const Spellings *spellings, double number) {
    const Spelling *first = spellings->items, *end = first + spellings->count;
    const Spelling *found =
        bsearch(&(Spelling){number, NULL}, first, end - first, sizeof *first, compare_spellings);
    if (!found) return new_text("%.*g", number == floor(number) ? 17 : 15, number);
    bool is_unclear =
        (found > first && found[-1].number == number) || (found + 1 < end && found[1].number == number);
    return is_unclear ? NULL : new_text("%s", found->text);
}

/* A part in which every cell looked like a number was read as numbers. */
static funnel_status add_text(funnel_data *data, const Rows *parts, size_t count, size_t total,
                              funnel_error *error) {
    const char **cells = NEW_ARRAY(const char *, total), *name = parts->array->name;
    char **numbers = NEW_ARRAY(char *, total);
    Spellings spellings = find_spellings(parts->array);
    funnel_status status = FUNNEL_OK;
    size_t next = 0;
    for (const Rows *part = parts; part < parts + count; part++)
        for (size_t i = 0; i < part->count && !status; i++, next++) {
            double cell = cell_of(part, 1, i);
            if (isnan(cell)) continue;
            if (part->array->labels)
                cells[next] = part->array->labels[(size_t)cell - 1];
            else
                cells[next] = numbers[next] = spell(&spellings, cell);
            if (!cells[next])
                status =
                    command_error(error,
                                  "the new rows of \"%s\" were read as numbers, and several of its labels "
                                  "spell %g\nhint: add a row whose label is no number",
                                  name, cell);
        }
    if (!status) status = funnel_data_add_text(data, name, total, cells, error);
    for (size_t i = 0; i < total; i++) free(numbers[i]);
    free(spellings.items);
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
