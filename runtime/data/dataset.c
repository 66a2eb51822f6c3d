#include "runtime/data/dataset.h"

#include "runtime/data/source.h"
#include "runtime/support/arena.h"
#include "runtime/support/error.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    DataSource held;
} NamedSource;

struct funnel_data {
    Arena arena;
    LIST(NamedSource) sources;
    LIST(DataArray *) arrays;
    void *by_name;
};

funnel_data *funnel_data_new(void) {
    return calloc(1, sizeof(funnel_data));
}

static void keep(void *array) {
    (void)array;
}

void funnel_data_free(funnel_data *data) {
    if (!data) return;
    LIST_EACH (source, data->sources) source_clear(&source->held);
    tdestroy(data->by_name, keep);
    arena_clear(&data->arena);
    free(data);
}

Column *source_add_column(DataSource *source) {
    size_t count = source->column_count;
    if ((count & (count - 1)) == 0) {
        Column *columns = reallocarray(source->columns, count ? 2 * count : 1, sizeof *columns);
        if (!columns) return NULL;
        source->columns = columns;
    }
    return memset(&source->columns[source->column_count++], 0, sizeof(Column));
}

void source_clear(DataSource *source) {
    for (size_t i = 0; i < source->column_count; i++) column_clear(&source->columns[i]);
    free(source->columns);
    free(source->marks);
    *source = (DataSource){0};
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const DataArray *)a)->name, ((const DataArray *)b)->name);
}

static DataArray view(const Column *column, size_t source) {
    DataArray array = {.name = column->name,
                       .source = source,
                       .rank = column->rank,
                       .size = column->size,
                       .values = column->values,
                       .labels = column->labels.sorted,
                       .label_count = column->labels.count,
                       .first_text = column->first_text,
                       .problem = column->problem};
    memcpy(array.dims, column->dims, sizeof array.dims);
    for (size_t i = 0; i < array.size; i++) array.missing_count += isnan(array.values[i]) != 0;
    return array;
}

static bool are_equal(const DataArray *a, const DataArray *b) {
    if (a->problem || b->problem || a->rank != b->rank || a->label_count != b->label_count) return false;
    for (size_t i = 0; i < a->label_count; i++)
        if (strcmp(a->labels[i], b->labels[i]) != 0) return false;
    return memcmp(a->dims, b->dims, sizeof a->dims) == 0 &&
           memcmp(a->values, b->values, a->size * sizeof(double)) == 0;
}

static void settle_clash(funnel_data *data, DataArray *known, const DataArray *array) {
    const NamedSource *old = &data->sources.items[known->source], *new = &data->sources.items[array->source];
    if (old->held.overrides != new->held.overrides) {
        if (new->held.overrides) *known = *array;
    } else if (!are_equal(known, array)) {
        known->problem =
            old == new
                ? arena_format(&data->arena, "%s has \"%s\" twice; rename one", old->name, known->name)
                : arena_format(&data->arena, "%s and %s give \"%s\" different values; rename or drop one",
                               old->name, new->name, known->name);
    }
}

static void add_array(funnel_data *data, const Column *column, size_t source) {
    DataArray *array = ARENA_NEW(&data->arena, DataArray, 1);
    *array = view(column, source);
    array->from_memory = data->sources.items[source].held.from_memory;
    if (column->not_utf8 && !array->problem)
        array->problem =
            arena_format(&data->arena, "%s: the text in \"%s\" is not UTF-8; save the file as UTF-8",
                         data->sources.items[source].name, array->name);
    DataArray **entry = tsearch(array, &data->by_name, compare_names);
    if (!entry) longjmp(*data->arena.on_failure, 1);
    if (*entry == array)
        LIST_PUSH(&data->arena, data->arrays, array);
    else
        settle_clash(data, *entry, array);
}

static void add_source(funnel_data *data, const char *name, DataSource *source) {
    DataSource held = *source;
    LIST_PUSH(&data->arena, data->sources, (NamedSource){arena_format(&data->arena, "%s", name), held});
    *source = (DataSource){0};
    for (size_t i = 0; i < held.column_count; i++)
        if (held.columns[i].name) add_array(data, &held.columns[i], data->sources.count - 1);
}

static bool try_to_add_source(funnel_data *data, const char *name, DataSource *source) {
    jmp_buf on_failure;
    data->arena.on_failure = &on_failure;
    if (setjmp(on_failure)) {
        data->arena.on_failure = NULL;
        return false;
    }
    add_source(data, name, source);
    data->arena.on_failure = NULL;
    return true;
}

funnel_status dataset_adopt(funnel_data *data, const char *name, DataSource *source, funnel_error *error) {
    bool done = true;
    for (size_t i = 0; i < source->column_count; i++) done = done && column_finish(&source->columns[i]);
    done = done && try_to_add_source(data, name, source);
    source_clear(source);
    return done ? FUNNEL_OK : error_no_memory(error);
}

size_t dataset_count(const funnel_data *data) {
    return data ? data->arrays.count : 0;
}

const DataArray *dataset_array(const funnel_data *data, size_t index) {
    return data->arrays.items[index];
}

const DataArray *dataset_find(const funnel_data *data, const char *name) {
    DataArray **entry = data ? tfind(&(DataArray){.name = name}, &data->by_name, compare_names) : NULL;
    return entry ? *entry : NULL;
}

size_t dataset_source_count(const funnel_data *data) {
    return data ? data->sources.count : 0;
}

const char *dataset_source_name(const funnel_data *data, size_t source) {
    return data->sources.items[source].name;
}

static size_t line_of_row(const DataSource *source, size_t row) {
    const LineMark *mark = source->marks + source->mark_count - 1;
    while (mark->row > row) mark--;
    return mark->line + (row - mark->row);
}

void dataset_describe_cell(const funnel_data *data, const DataArray *array, size_t element, Text *out) {
    const NamedSource *source = &data->sources.items[array->source];
    if (source->held.mark_count) {
        text_add(out, "%s, line %zu, column \"%s\"", source->name, line_of_row(&source->held, element),
                 array->name);
        return;
    }
    text_add(out, "%s, %s", source->name, array->name);
    size_t stride = array->size;
    for (int axis = 0; array->size && axis < array->rank; axis++) {
        stride /= array->dims[axis];
        text_add(out, "%c%zu%s", axis ? ',' : '[', element / stride % array->dims[axis] + 1,
                 axis + 1 == array->rank ? "]" : "");
    }
}

const double *funnel_data_values(const funnel_data *data, const char *name, size_t *size) {
    const DataArray *array = dataset_find(data, name);
    bool usable = array && !array->problem;
    if (size) *size = usable ? array->size : 0;
    return usable ? array->values : NULL;
}
