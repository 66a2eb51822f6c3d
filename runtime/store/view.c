#include "runtime/store/view.h"

#include "runtime/sampling/columns.h"
#include "runtime/support/error.h"

#include <string.h>

static funnel_status keep_columns(View *view, const char *keep, Arena *arena, funnel_error *error) {
    funnel_run_shape all = view->shape, *shape = &view->shape;
    Density stored = {.value_count = all.value_count, .value_names = all.names, .value_labels = all.labels};
    Columns kept;
    funnel_status status = columns_init(&kept, &stored, keep, &(KernelPlan){0}, arena, error);
    if (status != FUNNEL_OK) return status;
    size_t count = kept.value_count + all.column_count - all.value_count;
    size_t *sources = ARENA_NEW(arena, size_t, count);
    const char **names = ARENA_NEW(arena, const char *, count),
               **labels = ARENA_NEW(arena, const char *, count);
    bool *is_fixed = ARENA_NEW(arena, bool, count);
    *shape = (funnel_run_shape){all.chains, all.draws, kept.value_count, count, names, labels, 0, is_fixed};
    for (size_t i = 0; i < count; i++) {
        sources[i] = i < kept.value_count ? kept.sources[i] : all.value_count + i - kept.value_count;
        names[i] = all.names[sources[i]];
        labels[i] = all.labels[sources[i]];
        is_fixed[i] = all.is_fixed[sources[i]];
        shape->continuous_count += sources[i] < all.continuous_count;
    }
    view->sources = sources;
    return FUNNEL_OK;
}

funnel_status view_init(View *view, const funnel_run *run, const funnel_selection *selection, Arena *arena,
                        funnel_error *error) {
    funnel_selection wanted = selection ? *selection : (funnel_selection){0};
    size_t stored = run->shape.draws, from = MAX(wanted.from, 1), to = wanted.to ? wanted.to : stored;
    if (!run->shape.chains) return error_set(error, FUNNEL_BAD_INPUT, "%s holds no draws yet", run->path);
    if (to > stored || wanted.from > to)
        return error_set(error, FUNNEL_BAD_INPUT,
                         "%s holds %zu draws of each chain, so there are no draws %zu to %zu", run->path,
                         stored, from, to);
    *view = (View){.shape = run->shape, .first = from - 1, .step = MAX(MIN(wanted.every, stored), 1)};
    view->shape.draws = stored ? (to - from) / view->step + 1 : 0;
    if (!wanted.keep) return FUNNEL_OK;
    jmp_buf no_memory;
    arena->on_failure = &no_memory;
    funnel_status status;
    if (setjmp(no_memory))
        status = error_no_memory(error);
    else
        status = keep_columns(view, selection->keep, arena, error);
    arena->on_failure = NULL;
    return status;
}

static void copy_row(const View *view, const char *stored, double *row) {
    if (!view->sources) memcpy(row, stored, view->shape.column_count * sizeof *row);
    for (size_t i = 0; view->sources && i < view->shape.column_count; i++)
        memcpy(row + i, stored + view->sources[i] * sizeof *row, sizeof *row);
}

/* Reads from the one block that holds a stored draw, and returns how many of `count` rows it gave. */
static size_t read_block(const View *view, funnel_run *run, size_t chain, size_t draw, size_t count,
                         double *rows) {
    size_t row_size = run->shape.column_count * sizeof *rows, size = 0, given = 0;
    sqlite3_stmt *block = store_query(run,
                                      "SELECT first, numbers, checksum FROM draws WHERE chain = ? AND first "
                                      "<= ? ORDER BY first DESC LIMIT 1",
                                      "ii", chain, draw);
    const char *numbers = store_next(run, block) ? store_checked_blob(run, block, 1, &size) : NULL;
    size_t at = numbers ? draw - sqlite3_column_int64(block, 0) : 0;
    for (; numbers && given < count && at < size / row_size; at += view->step)
        copy_row(view, numbers + at * row_size, rows + given++ * view->shape.column_count);
    sqlite3_finalize(block);
    if (!given) store_fail_damaged(run, "some of its draws are missing");
    return given;
}

/* The file is let go between blocks, so that a long read never holds up the run that is writing it. */
funnel_status view_read(const View *view, funnel_run *run, size_t chain, size_t first, size_t count,
                        double *rows, funnel_error *error) {
    for (size_t done = 0; done < count && store_ok(run);) {
        store_begin_reading(run);
        done += read_block(view, run, chain, view->first + (first + done) * view->step, count - done,
                           rows + done * view->shape.column_count);
        store_end_reading(run, NULL);
    }
    return store_status(run, error);
}

funnel_status funnel_run_read(funnel_run *run, size_t chain, size_t first, size_t count, double *rows,
                              funnel_error *error) {
    const funnel_run_shape *shape = &run->shape;
    if (chain >= shape->chains || first > shape->draws || count > shape->draws - first)
        return error_set(error, FUNNEL_BAD_USAGE, "%s holds only %zu chains of %zu draws", run->path,
                         shape->chains, shape->draws);
    return view_read(&(View){.shape = *shape, .step = 1}, run, chain, first, count, rows, error);
}
