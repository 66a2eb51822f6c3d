/* FBM's log file, kept as a run file: specifications are settings, and each saved iteration is a draw. Every
 * failure here is printed and ends the process, with the file as it was at its last commit. */
#pragma once

#include "funnel/program.h"
#include "funnel/run.h"
#include "tools/common/command.h"

/* Names of settings. All are text but the last. */
#define LOG_VARIABLES "fbm.variables" /* "u, v0, v", in FBM's order */
#define LOG_CONSTANTS "fbm.constants" /* "a=1;b=2;" */
#define LOG_ENERGY "fbm.energy"       /* the prior, if there is a likelihood */
#define LOG_LIKELIHOOD "fbm.likelihood"
#define LOG_PER_CASE "fbm.per-case" /* set if the likelihood reads inputs or targets */
#define LOG_ZERO_TEMPER "fbm.zero-temper"
#define LOG_DATA_SPEC "fbm.data-spec"
#define LOG_COLUMNS "fbm.columns" /* "i0, i, t0, t" */
#define LOG_CASES "fbm.cases"     /* their number */
#define LOG_SEED "fbm.seed"
#define LOG_SCHEDULE "fbm.schedule"
#define LOG_OPERATIONS \
    "fbm.operations" /* these two have a line for each change: an index, a space, the text */
#define LOG_STEPSIZES "fbm.stepsizes"
#define LOG_STATE "fbm.state"

enum { MOST_VARIABLES = 66, NAME_SIZE = 3 };

typedef struct {
    const char *path;
    funnel_run *run;
    size_t dim, width; /* state variables, and columns in a row */
    char names[MOST_VARIABLES][NAME_SIZE];

    /* Rows `first` to `first + count - 1`, as last read. */
    double *block;
    size_t first, count;
} Log;

/* A row is the state variables, then this, then the momentum. */
typedef struct {
    funnel_iteration iteration;
    double index, minutes;
} RowFigures;

static inline RowFigures *row_figures(const Log *log, const double *row) {
    return (RowFigures *)(row + log->dim);
}
static inline double *row_momentum(const Log *log, const double *row) {
    return (double *)(row_figures(log, row) + 1);
}

/* One log is open at a time. */
Log *log_open(const char *path, funnel_run_mode mode);
Log *log_create(const char *path, const char *variables);
void log_commit(Log *log);
void log_close(Log *log);

const char *log_text(const Log *log, const char *setting);            /* null if it is not set */
size_t log_variable(const Log *log, const char *name, size_t length); /* `dim` if there is none */

size_t log_row_count(const Log *log);
const double *log_row(Log *log, size_t row); /* borrowed until the next call */
void log_append(Log *log, const double *rows, size_t count);
size_t log_first_row_from(Log *log, long index); /* the count of rows if all come before it */
long log_last_index(Log *log);                   /* -1 if there are no rows */

/* Fails if iterations have been run, since they would no longer belong to the specification. */
void log_expect_no_iterations(Log *log);

/* For settings that have a history. The text in force at an index is the caller's to free; null if none is.
 */
void log_record(Log *log, const char *setting, const char *text);
char *log_recall(const Log *log, const char *setting, long index);
