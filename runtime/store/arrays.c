/* The data of a run. An array's labels are stored end to end, each with its terminator. */
#include "runtime/data/source.h"
#include "runtime/store/store.h"

#include <stdlib.h>
#include <string.h>

static void save_array(funnel_run *run, const funnel_data *data, const DataArray *array) {
    Text labels = {0};
    for (size_t i = 0; i < array->label_count; i++) text_add(&labels, "%s%c", array->labels[i], '\0');
    if (labels.failed) store_fail(run, FUNNEL_NO_MEMORY, "out of memory");
    size_t dims_size = array->rank * sizeof *array->dims;
    store_change(run, "INSERT OR REPLACE INTO arrays VALUES (?, ?, ?, ?, ?, ?, ?)", "ttibibi", array->name,
                 dataset_source_name(data, array->source), array->first_text, array->dims, dims_size,
                 store_checksum(array->dims, dims_size), labels.chars, labels.length,
                 store_checksum(labels.chars, labels.length));
    text_clear(&labels);
    for (size_t first = 0; first < array->size; first += STORE_BLOCK_NUMBERS) {
        size_t size = MIN(array->size - first, STORE_BLOCK_NUMBERS) * sizeof(double);
        store_change(run, "INSERT OR REPLACE INTO array_blocks VALUES (?, ?, ?, ?)", "tibi", array->name,
                     first, array->values + first, size, store_checksum(array->values + first, size));
    }
}

void funnel_run_set_data(funnel_run *run, const funnel_data *data, const char *const *names, size_t count) {
    store_change(run, "DELETE FROM arrays", "");
    store_change(run, "DELETE FROM array_blocks", "");
    for (size_t i = 0; i < (names ? count : dataset_count(data)); i++) {
        const DataArray *array = names ? dataset_find(data, names[i]) : dataset_array(data, i);
        if (!array)
            store_fail(run, FUNNEL_BAD_USAGE, "the data has no \"%s\" to store", names ? names[i] : "");
        else if (array->problem)
            store_fail(run, FUNNEL_BAD_INPUT, "%s", array->problem);
        else
            save_array(run, data, array);
    }
    if (run->data == data) return;
    funnel_data_free(run->data);
    run->data = NULL;
}

static void load_labels(funnel_run *run, sqlite3_stmt *row, Column *column) {
    size_t size;
    const char *labels = store_checked_blob(run, row, 5, &size);
    for (size_t at = 0; labels && at < size;) {
        size_t length = strnlen(labels + at, size - at);
        column_add_label(column, labels + at, length);
        at += length + 1;
    }
    column->size = 0;
    column->first_text = sqlite3_column_int64(row, 2);
}

static void load_values(funnel_run *run, Column *column) {
    sqlite3_stmt *row = store_query(
        run, "SELECT numbers, checksum FROM array_blocks WHERE name = ? ORDER BY first", "t", column->name);
    while (store_next(run, row)) {
        size_t size;
        const char *numbers = store_checked_blob(run, row, 0, &size);
        for (size_t i = 0; numbers && i < size / sizeof(double); i++) {
            double value;
            memcpy(&value, numbers + i * sizeof value, sizeof value);
            if (column->labels.count && (value < 1 || value > (double)column->labels.count))
                store_fail_damaged(run, "a code in its data has no label");
            column_add(column, column->labels.count ? value - 1 : value);
        }
    }
    sqlite3_finalize(row);
}

static bool has_its_shape(const Column *column) {
    size_t size = 1;
    for (int axis = 0; axis < column->rank; axis++)
        if (__builtin_mul_overflow(size, column->dims[axis], &size)) return false;
    return size == column->size && (column->first_text < size || !column->labels.count);
}

static void load_array(funnel_run *run, sqlite3_stmt *row, Column *column) {
    size_t size;
    const void *dims = store_checked_blob(run, row, 3, &size);
    column->rank = MIN(size, sizeof column->dims) / sizeof *column->dims;
    if (dims) memcpy(column->dims, dims, column->rank * sizeof *column->dims);
    load_labels(run, row, column);
    load_values(run, column);
    if (!column->failed && !has_its_shape(column)) store_fail_damaged(run, "some of its data is missing");
}

static void load_arrays(funnel_run *run) {
    sqlite3_stmt *row = store_query(
        run, "SELECT name, source, first_text, dims, dims_checksum, labels, labels_checksum FROM arrays", "");
    while (store_next(run, row)) {
        DataSource source = {0};
        Column *column = source_add_column(&source);
        if (column) column->name = strdup(store_text(row, 0));
        if (column && column->name)
            load_array(run, row, column);
        else
            store_fail(run, FUNNEL_NO_MEMORY, "out of memory");
        if (store_ok(run)) dataset_adopt(run->data, store_text(row, 1), &source, &run->failure);
        source_clear(&source);
    }
    sqlite3_finalize(row);
}

const funnel_data *funnel_run_data(funnel_run *run, funnel_error *error) {
    if (!run->data) {
        run->data = funnel_data_new();
        if (!run->data) store_fail(run, FUNNEL_NO_MEMORY, "out of memory");
        store_begin_reading(run);
        load_arrays(run);
        store_end_reading(run, NULL);
    }
    return store_status(run, error) == FUNNEL_OK ? run->data : NULL;
}
