/* An open run file. The first failure sticks: later calls do nothing, and nothing more is committed. */
#pragma once

#include "funnel/run.h"
#include "runtime/diagnostics/diagnose.h"
#include "runtime/support/arena.h"

#include <sqlite3.h>
#include <sys/param.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a run file's numbers are little-endian");

/* "Funl". SQLite keeps it in the file's header, big-endian. */
enum { STORE_APPLICATION_ID = 0x46756e6c, STORE_APPLICATION_ID_OFFSET = 68 };

typedef struct Setting Setting;

struct funnel_run {
    char *path;
    sqlite3 *database;
    int lock;      /* the descriptor that holds the writer's lock, or -1 */
    bool is_blank; /* opened to be created, and never committed */
    funnel_error failure;

    Setting *settings;
    funnel_run_shape shape;
    Arena shape_arena;
    int64_t generation; /* rises whenever stored draws are dropped, so that a reader can tell */
    funnel_data *data;

    funnel_fit fit;
    Diagnosis diagnosis;
    Arena fit_arena;
};

/* Numbers in a block of draws or data, unless one row has more. */
enum { STORE_BLOCK_NUMBERS = 1 << 15 };

static inline bool store_ok(const funnel_run *run) {
    return run->failure.status == FUNNEL_OK;
}

/* Copies out any failure. */
funnel_status store_status(const funnel_run *run, funnel_error *error);

void store_fail(funnel_run *run, funnel_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void store_fail_damaged(funnel_run *run, const char *part);

/* Records SQLite's last error unless `code` is a success. */
bool store_check(funnel_run *run, int code);

/* Null after a failure. Each letter of `types` binds arguments, which are borrowed until the statement is
 * finalised: i, a 64-bit integer; t, text; b, a pointer and a size. */
sqlite3_stmt *store_query(funnel_run *run, const char *sql, const char *types, ...);

/* True if the statement, which may be null, has another row. */
bool store_next(funnel_run *run, sqlite3_stmt *statement);

/* The one integer that a query gives, or 0. */
int64_t store_ask(funnel_run *run, const char *sql);

/* The bytes that the file should have. */
int64_t store_size(funnel_run *run);

/* Runs statements that take no arguments. */
void store_execute(funnel_run *run, const char *sql);

/* As store_query, but runs the statement, within the open transaction. */
void store_change(funnel_run *run, const char *sql, const char *types, ...);
void store_begin_changes(funnel_run *run);

/* Reads between these two see one commit: that which the file had when it was opened, or a longer one. */
void store_begin_reading(funnel_run *run);
funnel_status store_end_reading(funnel_run *run, funnel_error *error);

/* SQLite does not notice a changed byte, so each blob is followed by a column with its checksum. */
int64_t store_checksum(const void *bytes, size_t size);
const void *store_checked_blob(funnel_run *run, sqlite3_stmt *row, int column, size_t *size);

/* Never null. */
const char *store_text(sqlite3_stmt *row, int column);

/* settings.c */
void store_load_settings(funnel_run *run);
void store_free_settings(funnel_run *run);

/* Settings that hold a number as text. One that is absent is 0. */
void store_set_count(funnel_run *run, const char *name, uint64_t count);
uint64_t store_get_count(const funnel_run *run, const char *name);
void store_set_real(funnel_run *run, const char *name, double value);
double store_get_real(const funnel_run *run, const char *name);

/* draws.c */
void store_load_shape(funnel_run *run);

/* sampling.c. What the sampler found, for a fit made later: counts, times, and the verdict's problems end to
 * end, each with its terminator, or null if it has not finished. */
void store_load_outcome(const funnel_run *run, funnel_fit *fit, const char **problems, size_t *size);
