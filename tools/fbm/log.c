#include "tools/fbm/log.h"

#include "tools/fbm/arguments.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { BLOCK_ROWS = 4096, FIGURE_COUNT = sizeof(RowFigures) / sizeof(double) };

static Log current;

static void close_current(void) {
    log_close(&current);
}

static Log *begin(const char *path, funnel_run_mode mode) {
    static bool closes_at_exit;
    if (!closes_at_exit) closes_at_exit = atexit(close_current) == 0;
    funnel_error error;
    current = (Log){.path = path, .run = funnel_run_open(path, mode, &error)};
    fbm_expect(current.run, &error);
    return &current;
}

static void read_names(Log *log) {
    const char *names = log_text(log, LOG_VARIABLES);
    if (!names) fbm_fail("%s was not made by dist-spec", log->path);
    for (; *(names += strspn(names, ", ")) && log->dim < MOST_VARIABLES; names += strcspn(names, ","))
        snprintf(log->names[log->dim++], NAME_SIZE, "%.*s", (int)strcspn(names, ","), names);
    log->width = 2 * log->dim + FIGURE_COUNT;
}

Log *log_open(const char *path, funnel_run_mode mode) {
    Log *log = begin(path, mode);
    read_names(log);
    if (funnel_run_get_shape(log->run)->column_count != log->width)
        fbm_fail("%s does not have the columns of a log file", path);
    return log;
}

static void set_columns(const Log *log) {
    static const char *const figure_names[FIGURE_COUNT] = {
#define NAME(name) #name "__",
        FUNNEL_ITERATION_FIGURES(NAME) "index__", "minutes__"
#undef NAME
    };
    const char *names[2 * MOST_VARIABLES + FIGURE_COUNT];
    char momentum_names[MOST_VARIABLES][16];
    memcpy(names + log->dim, figure_names, sizeof figure_names);
    for (size_t j = 0; j < log->dim; j++) {
        snprintf(momentum_names[j], sizeof *momentum_names, "momentum_%s__", log->names[j]);
        names[j] = log->names[j];
        names[log->dim + FIGURE_COUNT + j] = momentum_names[j];
    }
    funnel_run_set_shape(log->run, &(funnel_run_shape){.chains = 1,
                                                       .value_count = log->dim,
                                                       .column_count = log->width,
                                                       .names = names,
                                                       .continuous_count = log->dim});
}

Log *log_create(const char *path, const char *variables) {
    bool exists = access(path, F_OK) == 0;
    if (exists) {
        Log *old = begin(path, FUNNEL_RUN_READ);
        if (!log_text(old, LOG_VARIABLES))
            fbm_fail("%s exists and was not made by dist-spec, so it is not replaced", path);
        log_close(old);
    }
    Log *log = begin(path, exists ? FUNNEL_RUN_REPLACE : FUNNEL_RUN_CREATE);
    funnel_run_set_text(log->run, LOG_VARIABLES, variables);
    read_names(log);
    set_columns(log);
    return log;
}

void log_commit(Log *log) {
    funnel_error error;
    fbm_expect(!funnel_run_commit(log->run, &error), &error);
}

void log_close(Log *log) {
    if (log->run) funnel_run_close(log->run);
    free(log->block);
    *log = (Log){0};
}

const char *log_text(const Log *log, const char *setting) {
    return funnel_run_get(log->run, setting, NULL);
}

size_t log_variable(const Log *log, const char *name, size_t length) {
    size_t j = 0;
    while (j < log->dim && (strlen(log->names[j]) != length || memcmp(log->names[j], name, length) != 0)) j++;
    return j;
}

size_t log_row_count(const Log *log) {
    return funnel_run_get_shape(log->run)->draws;
}

const double *log_row(Log *log, size_t row) {
    if (row < log->first || row >= log->first + log->count) {
        if (!log->block) log->block = command_need(calloc(BLOCK_ROWS, log->width * sizeof(double)));
        size_t left = log_row_count(log) - row;
        log->first = row;
        log->count = left < BLOCK_ROWS ? left : BLOCK_ROWS;
        funnel_error error;
        fbm_expect(!funnel_run_read(log->run, 0, row, log->count, log->block, &error), &error);
    }
    return log->block + (row - log->first) * log->width;
}

void log_append(Log *log, const double *rows, size_t count) {
    if (count) funnel_run_write(log->run, log_row_count(log), count, &rows);
}

size_t log_first_row_from(Log *log, long index) {
    size_t low = 0, high = MIN(log_row_count(log), (size_t)MAX(index, 0)); /* indices rise from 0 or more */
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (row_figures(log, log_row(log, middle))->index < (double)index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

long log_last_index(Log *log) {
    size_t count = log_row_count(log);
    return count ? (long)row_figures(log, log_row(log, count - 1))->index : -1;
}

void log_expect_no_iterations(Log *log) {
    if (log_last_index(log) > 0) fbm_fail("%s has iterations already; start again with dist-spec", log->path);
}

void log_record(Log *log, const char *setting, const char *text) {
    const char *before = log_text(log, setting);
    long index = log_last_index(log);
    char *history = new_text("%s%ld %s\n", before ? before : "", index < 0 ? 0 : index, text);
    funnel_run_set_text(log->run, setting, history);
    free(history);
}

char *log_recall(const Log *log, const char *setting, long index) {
    const char *found = NULL;
    for (const char *line = log_text(log, setting); line && *line; line += strspn(line, "\n")) {
        char *text;
        if (strtol(line, &text, 10) <= index) found = text + (*text == ' ');
        line += strcspn(line, "\n");
    }
    return found ? new_text("%.*s", (int)strcspn(found, "\n"), found) : NULL;
}
