#include "runtime/store/store.h"

#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <errno.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

funnel_status store_status(const funnel_run *run, funnel_error *error) {
    return store_ok(run) ? FUNNEL_OK : error_set(error, run->failure.status, "%s", run->failure.message);
}

void store_fail(funnel_run *run, funnel_status status, const char *format, ...) {
    if (!store_ok(run)) return;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(run->failure.message, sizeof run->failure.message, format, arguments);
    va_end(arguments);
    run->failure.status = status;
}

void store_fail_damaged(funnel_run *run, const char *part) {
    store_fail(run, FUNNEL_BAD_INPUT, "%s is damaged or cut short (%s)", run->path, part);
}

static const char *cause_of(sqlite3 *database, int code) {
    int detail = sqlite3_extended_errcode(database), cause = sqlite3_system_errno(database);
    if (detail == SQLITE_READONLY_DIRECTORY)
        return "its folder is read-only, and a commit needs a journal there";
    if (detail == SQLITE_READONLY_ROLLBACK)
        return "a commit was cut off; copy the file and its -journal to where you can write, and open it "
               "there";
    if (detail == SQLITE_READONLY_DBMOVED) return "it was moved or deleted meanwhile";
    if (code == SQLITE_FULL) return strerror(ENOSPC);
    return (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause ? strerror(cause)
                                                                      : sqlite3_errmsg(database);
}

bool store_check(funnel_run *run, int code) {
    switch (code) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE: break;
    case SQLITE_NOTADB: store_fail(run, FUNNEL_BAD_INPUT, "%s is not a run file", run->path); break;
    case SQLITE_CORRUPT:
    case SQLITE_CONSTRAINT:
    case SQLITE_ERROR: store_fail_damaged(run, sqlite3_errmsg(run->database)); break;
    case SQLITE_NOMEM: store_fail(run, FUNNEL_NO_MEMORY, "out of memory"); break;
    default:
        store_fail(run, FUNNEL_IO_ERROR, "cannot %s %s: %s", run->lock < 0 ? "read" : "write", run->path,
                   cause_of(run->database, code));
    }
    return store_ok(run);
}

static sqlite3_stmt *prepare(funnel_run *run, const char *sql, const char *types, va_list arguments) {
    sqlite3_stmt *statement = NULL;
    if (store_ok(run)) store_check(run, sqlite3_prepare_v2(run->database, sql, -1, &statement, NULL));
    for (int i = 0; store_ok(run) && types[i]; i++) {
        if (types[i] == 'i') {
            store_check(run, sqlite3_bind_int64(statement, i + 1, va_arg(arguments, int64_t)));
        } else if (types[i] == 't') {
            store_check(run, sqlite3_bind_text(statement, i + 1, va_arg(arguments, const char *), -1, NULL));
        } else {
            const void *bytes = va_arg(arguments, const void *);
            size_t size = va_arg(arguments, size_t);
            store_check(run, sqlite3_bind_blob64(statement, i + 1, size ? bytes : "", size, NULL));
        }
    }
    return statement;
}

sqlite3_stmt *store_query(funnel_run *run, const char *sql, const char *types, ...) {
    va_list arguments;
    va_start(arguments, types);
    sqlite3_stmt *statement = prepare(run, sql, types, arguments);
    va_end(arguments);
    return statement;
}

bool store_next(funnel_run *run, sqlite3_stmt *statement) {
    if (!store_ok(run)) return false;
    int code = sqlite3_step(statement);
    return store_check(run, code) && code == SQLITE_ROW;
}

int64_t store_ask(funnel_run *run, const char *sql) {
    sqlite3_stmt *row = store_query(run, sql, "");
    int64_t answer = store_next(run, row) ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_finalize(row);
    return answer;
}

int64_t store_size(funnel_run *run) {
    return store_ask(run, "PRAGMA page_count") * store_ask(run, "PRAGMA page_size");
}

void store_execute(funnel_run *run, const char *sql) {
    if (store_ok(run)) store_check(run, sqlite3_exec(run->database, sql, NULL, NULL, NULL));
}

void store_begin_changes(funnel_run *run) {
    if (run->lock < 0) store_fail(run, FUNNEL_BAD_USAGE, "%s was opened only for reading", run->path);
    if (store_ok(run) && sqlite3_get_autocommit(run->database)) store_execute(run, "BEGIN IMMEDIATE");
}

void store_change(funnel_run *run, const char *sql, const char *types, ...) {
    store_begin_changes(run);
    va_list arguments;
    va_start(arguments, types);
    sqlite3_stmt *statement = prepare(run, sql, types, arguments);
    va_end(arguments);
    store_next(run, statement);
    sqlite3_finalize(statement);
}

void store_begin_reading(funnel_run *run) {
    if (run->lock >= 0) return; /* no one else writes */
    store_execute(run, "BEGIN");
    if (store_ask(run, "SELECT generation FROM run") != run->generation)
        store_fail(run, FUNNEL_IO_ERROR, "the run in %s started afresh while it was being read; try again",
                   run->path);
}

funnel_status store_end_reading(funnel_run *run, funnel_error *error) {
    if (run->lock < 0) sqlite3_exec(run->database, "ROLLBACK", NULL, NULL, NULL);
    return store_status(run, error);
}

int64_t store_checksum(const void *bytes, size_t size) {
    return (int64_t)XXH3_64bits(bytes, size);
}

const void *store_checked_blob(funnel_run *run, sqlite3_stmt *row, int column, size_t *size) {
    const void *bytes = sqlite3_column_blob(row, column);
    *size = bytes ? sqlite3_column_bytes(row, column) : 0;
    if (!bytes) bytes = "";
    if (store_checksum(bytes, *size) == sqlite3_column_int64(row, column + 1)) return bytes;
    store_fail_damaged(run, "a checksum does not match");
    return NULL;
}

const char *store_text(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}
