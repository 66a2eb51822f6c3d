#include "tools/mpi/table.h"

#include "tools/common/memory.h"
#include "tools/mpi/world.h"
#include "tools/predict/simulator.h"

#include <math.h>
#include <string.h>

typedef struct {
    funnel_array *items;
    size_t count, rows;
} Columns;

static Columns find_columns(const funnel_data *data, const Declared *declared) {
    size_t most = 0;
    while (declared[most].name) most++;
    Columns columns = {.items = NEW_ARRAY(funnel_array, most)};
    for (; declared->name; declared++) {
        funnel_array array = funnel_data_find(data, declared->column);
        if (array.name) columns.items[columns.count++] = array;
        if (array.name) columns.rows = array.size;
    }
    return columns;
}

static funnel_status check_columns(const Columns *columns, const char *path, funnel_error *error) {
    if (!columns->count)
        return command_error(error, "the model uses no column that the first line of %s names", path);
    for (const funnel_array *array = columns->items; array < columns->items + columns->count; array++) {
        if (array->problem) return command_error(error, "%s", array->problem);
        for (size_t i = 0; i < array->size; i++)
            if (isnan(array->values[i]))
                return command_error(
                    error, "%s, row %zu of share %zu: \"%s\" is missing, which --shard cannot impute", path,
                    i + 1, world.rank + 1, array->name);
    }
    return FUNNEL_OK;
}

/* A sum of small hashes of the rows, which is exact in any order. */
static double fingerprint_of(const Columns *columns) {
    double sum = 0;
    for (size_t row = 0; row < columns->rows; row++) {
        uint64_t hash = 0, bits = 0;
        for (const funnel_array *array = columns->items; array < columns->items + columns->count; array++) {
            const char *label = array->labels ? array->labels[(size_t)array->values[row] - 1] : NULL;
            if (!label) memcpy(&bits, &array->values[row], sizeof bits);
            for (; label && *label; label++) bits = bits * 257 + (unsigned char)*label;
            hash = seed_of_repeat(hash ^ hash >> 32 ^ bits, 1);
        }
        sum += (double)(seed_of_repeat(hash ^ hash >> 32, 0) >> 44);
    }
    return sum;
}

/* Returns their rows, in order. */
static size_t *find_anchors(const Columns *columns, size_t *count) {
    size_t *rows = NEW_ARRAY(size_t, columns->rows); /* first as flags */
    for (const funnel_array *array = columns->items; array < columns->items + columns->count; array++) {
        bool *is_seen = NEW_ARRAY(bool, array->label_count);
        size_t least = 0, most = 0;
        for (size_t i = 0; i < array->size; i++) {
            if (array->values[i] < array->values[least]) least = i;
            if (array->values[i] > array->values[most]) most = i;
            if (!array->labels || is_seen[(size_t)array->values[i]]) continue;
            rows[i] = is_seen[(size_t)array->values[i]] = true;
        }
        rows[least] = rows[most] = true;
        free(is_seen);
    }
    *count = 0;
    for (size_t i = 0; i < columns->rows; i++)
        if (rows[i]) rows[(*count)++] = i;
    return rows;
}

static funnel_data *pick_rows(const Columns *columns, const size_t *rows, size_t count) {
    funnel_data *picked = command_need(funnel_data_new());
    funnel_error error;
    for (size_t i = 0; i < columns->count; i++)
        if (rows_add(picked, &(Rows){&columns->items[i], count, rows}, 1, &error))
            world.abandon(error.message);
    return picked;
}

/* Every rank's candidates, end to end; `*first` is where this rank's start. Fails on every rank or none. */
static funnel_status pool(const funnel_data *own, funnel_data *pooled, size_t *first, funnel_error *error) {
    funnel_data **copies = NEW_ARRAY(funnel_data *, world.size);
    funnel_array *arrays = NEW_ARRAY(funnel_array, world.size);
    Rows *parts = NEW_ARRAY(Rows, world.size);
    for (size_t rank = 0; rank < world.size; rank++) {
        copies[rank] = world_copy_data(rank, own, NULL, 0);
        if (rank < world.rank) *first += funnel_data_array(copies[rank], 0).size;
    }
    funnel_status status = FUNNEL_OK;
    for (size_t i = 0; !status && funnel_data_array(own, i).name; i++) {
        for (size_t rank = 0; rank < world.size; rank++) {
            arrays[rank] = funnel_data_find(copies[rank], funnel_data_array(own, i).name);
            parts[rank] = (Rows){&arrays[rank], arrays[rank].size, NULL};
            if (!arrays[rank].name || !arrays[rank].labels != !arrays[0].labels)
                status = command_error(
                    error, "\"%s\" holds only numbers in one share of the rows, but text in another",
                    funnel_data_array(own, i).name);
        }
        if (!status) status = rows_add(pooled, parts, world.size, error);
    }
    for (size_t rank = 0; rank < world.size; rank++) funnel_data_free(copies[rank]);
    free(parts);
    free(arrays);
    free(copies);
    return world_agree(status, error);
}

/* The anchors of the whole table are among those of the shares. */
static funnel_status choose_anchors(SharedTable *table, const Columns *columns, const Declared *declared,
                                    funnel_error *error) {
    size_t count, chosen_count, first = 0, *candidates = find_anchors(columns, &count);
    funnel_data *own = pick_rows(columns, candidates, count), *pooled = command_need(funnel_data_new());
    funnel_status status = pool(own, pooled, &first, error);
    if (!status) {
        Columns all = find_columns(pooled, declared);
        size_t *chosen = find_anchors(&all, &chosen_count);
        table->anchors = pick_rows(&all, chosen, chosen_count);
        size_t *rows = table->own_rows = NEW_ARRAY(size_t, columns->rows); /* first as flags */
        for (size_t i = 0; i < chosen_count; i++)
            if (chosen[i] >= first && chosen[i] < first + count) rows[candidates[chosen[i] - first]] = true;
        for (size_t i = 0; i < columns->rows; i++)
            if (!rows[i]) rows[table->own_count++] = i;
        free(chosen);
        free(all.items);
    }
    funnel_data_free(pooled);
    funnel_data_free(own);
    free(candidates);
    return status;
}

funnel_status shared_table_init(SharedTable *table, const char *path, const char *model_text,
                                funnel_error *error) {
    *table = (SharedTable){.share = command_need(funnel_data_new())};

    funnel_status status = funnel_data_read_share(table->share, path, world.rank, world.size, error);
    Declared *declared = model_text_columns(model_text, table->share);
    Columns columns = find_columns(table->share, declared);
    status = world_agree(status ?: check_columns(&columns, path, error), error);
    if (!status) {
        table->fingerprint = fingerprint_of(&columns);
        world.sum(&table->fingerprint, 1);
        status = choose_anchors(table, &columns, declared, error);
    }
    free(columns.items);
    declared_free(declared);
    return status;
}

void shared_table_clear(SharedTable *table) {
    funnel_data_free(table->share);
    funnel_data_free(table->anchors);
    free(table->own_rows);
    *table = (SharedTable){0};
}

funnel_data *shared_table_data(const SharedTable *table, const funnel_data *rest, const size_t *rows,
                               size_t count, bool anchors_last, funnel_error *error) {
    funnel_data *data = command_need(funnel_data_new());
    funnel_status status = FUNNEL_OK;
    funnel_array array;
    for (size_t i = 0; !status && (array = funnel_data_array(rest, i)).name; i++)
        status =
            funnel_data_find(table->anchors, array.name).name
                ? command_error(error, "\"%s\" is given both in the shared table and elsewhere", array.name)
                : rows_add_whole(data, &array, error);
    for (size_t i = 0; !status && (array = funnel_data_array(table->anchors, i)).name; i++) {
        funnel_array own = funnel_data_find(table->share, array.name);
        Rows parts[2];
        parts[anchors_last] = (Rows){&array, array.size, NULL};
        parts[!anchors_last] = (Rows){&own, count, rows};
        status = rows_add(data, parts, 2, error);
    }
    if (!status) return data;
    funnel_data_free(data);
    return NULL;
}
