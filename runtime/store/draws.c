/* The columns of a run, and writing its draws. A block is consecutive whole rows of one chain. */
#include "runtime/store/store.h"

#include <string.h>

static const char *copy_text(funnel_run *run, const char *text) {
    const char *copy = arena_copy(&run->shape_arena, text, strlen(text) + 1, 1);
    if (!copy) store_fail(run, FUNNEL_NO_MEMORY, "out of memory");
    return copy;
}

static void load_columns(funnel_run *run, size_t count) {
    funnel_run_shape *shape = &run->shape;
    const char **names = ARENA_NEW(&run->shape_arena, const char *, count);
    const char **labels = ARENA_NEW(&run->shape_arena, const char *, count);
    bool *is_fixed = ARENA_NEW(&run->shape_arena, bool, count);
    if (!names || !labels || !is_fixed) {
        store_fail(run, FUNNEL_NO_MEMORY, "out of memory");
        return;
    }
    sqlite3_stmt *row =
        store_query(run, "SELECT name, label, kind, is_fixed FROM columns ORDER BY position", "");
    for (size_t i = 0; i < count && store_next(run, row); i++) {
        names[i] = copy_text(run, store_text(row, 0));
        labels[i] = copy_text(run, store_text(row, 1));
        is_fixed[i] = sqlite3_column_int(row, 3);
        shape->continuous_count += strcmp(store_text(row, 2), "continuous") == 0;
        shape->value_count += strcmp(store_text(row, 2), "statistic") != 0;
        shape->column_count++;
    }
    sqlite3_finalize(row);
    shape->names = names;
    shape->labels = labels;
    shape->is_fixed = is_fixed;
}

/* No more numbers are claimed than the file has room for, so a reader may allocate by the shape. */
static bool is_possible(const funnel_run_shape *shape, int64_t file_size) {
    if (!shape->chains || !shape->column_count)
        return !shape->chains && !shape->column_count && !shape->draws;
    return shape->chains <= FUNNEL_MAX_CHAINS &&
           shape->draws <= file_size / sizeof(double) / shape->chains / shape->column_count;
}

void store_load_shape(funnel_run *run) {
    run->shape = (funnel_run_shape){0};
    sqlite3_stmt *row =
        store_query(run, "SELECT generation, chains, draws, (SELECT count(*) FROM columns) FROM run", "");
    if (store_next(run, row)) {
        run->generation = sqlite3_column_int64(row, 0);
        run->shape.chains = sqlite3_column_int64(row, 1);
        run->shape.draws = sqlite3_column_int64(row, 2);
        load_columns(run, sqlite3_column_int64(row, 3));
    }
    sqlite3_finalize(row);
    if (!is_possible(&run->shape, store_size(run)))
        store_fail_damaged(run, "its count of draws is impossible");
    if (!store_ok(run)) run->shape = (funnel_run_shape){0};
}

const funnel_run_shape *funnel_run_get_shape(const funnel_run *run) {
    return &run->shape;
}

void funnel_run_set_shape(funnel_run *run, const funnel_run_shape *shape) {
    if (!shape->chains || shape->chains > FUNNEL_MAX_CHAINS || !shape->column_count)
        store_fail(run, FUNNEL_BAD_USAGE, "a run needs a column, and from 1 to %d chains", FUNNEL_MAX_CHAINS);
    store_change(run, "DELETE FROM draws", "");
    store_change(run, "DELETE FROM columns", "");
    store_change(run, "UPDATE run SET generation = generation + 1, chains = ?, draws = 0", "i",
                 shape->chains);
    for (size_t i = 0; i < shape->column_count; i++) {
        bool is_value = i < shape->value_count;
        store_change(run, "INSERT INTO columns VALUES (?, ?, ?, ?, ?)", "ittti", i, shape->names[i],
                     (shape->labels ? shape->labels : shape->names)[i],
                     !is_value                     ? "statistic"
                     : i < shape->continuous_count ? "continuous"
                                                   : "value",
                     (int64_t)(is_value && shape->is_fixed && shape->is_fixed[i]));
    }
    store_load_shape(run);
}

static void write_block(funnel_run *run, size_t chain, size_t first, const void *rows, size_t count) {
    size_t size = count * run->shape.column_count * sizeof(double);
    store_change(run, "INSERT OR REPLACE INTO draws VALUES (?, ?, ?, ?)", "iibi", chain, first, rows, size,
                 store_checksum(rows, size));
}

static void drop_draws_after(funnel_run *run, size_t count) {
    store_change(run, "DELETE FROM draws WHERE first >= ?", "i", count);
    store_change(run, "UPDATE run SET generation = generation + 1", "");
    size_t row_size = run->shape.column_count * sizeof(double);
    for (size_t chain = 0; count && chain < run->shape.chains; chain++) {
        sqlite3_stmt *block = store_query(
            run, "SELECT first, numbers, checksum FROM draws WHERE chain = ? ORDER BY first DESC LIMIT 1",
            "i", chain);
        size_t size = 0;
        const void *rows = store_next(run, block) ? store_checked_blob(run, block, 1, &size) : NULL;
        size_t first = rows ? sqlite3_column_int64(block, 0) : 0;
        if (rows && count - first < size / row_size) write_block(run, chain, first, rows, count - first);
        sqlite3_finalize(block);
    }
}

void funnel_run_write(funnel_run *run, size_t first, size_t count, const double *const *rows) {
    funnel_run_shape *shape = &run->shape;
    if (!shape->column_count || first > shape->draws) {
        store_fail(run, FUNNEL_BAD_USAGE, "draws must follow the shape and the draws before them");
        return;
    }
    if (first < shape->draws) drop_draws_after(run, first);
    size_t block = MAX(1, STORE_BLOCK_NUMBERS / shape->column_count);
    for (size_t chain = 0; chain < shape->chains; chain++)
        for (size_t done = 0; done < count; done += block)
            write_block(run, chain, first + done, rows[chain] + done * shape->column_count,
                        MIN(block, count - done));
    store_change(run, "UPDATE run SET draws = ?", "i", first + count);
    if (store_ok(run)) shape->draws = first + count;
}
