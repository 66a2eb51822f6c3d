/* Opening, committing and closing. SQLite's rollback journal makes each commit atomic, and unlike its
 * write-ahead log it works on network file systems and leaves one file at rest. */
#include "runtime/store/store.h"
#include "runtime/support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1 };
enum { BUSY_MILLISECONDS = 60 * 1000 }; /* a reader waits out a commit, and a commit a block's reader */

static const char SCHEMA[] =
    "CREATE TABLE run (generation INTEGER, chains INTEGER, draws INTEGER);"
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB, checksum INTEGER);"
    "CREATE TABLE arrays (name TEXT PRIMARY KEY, source TEXT, first_text INTEGER,"
    " dims BLOB, dims_checksum INTEGER, labels BLOB, labels_checksum INTEGER);"
    "CREATE TABLE array_blocks (name TEXT, first INTEGER, numbers BLOB, checksum INTEGER,"
    " PRIMARY KEY (name, first));"
    "CREATE TABLE columns (position INTEGER PRIMARY KEY, name TEXT, label TEXT, kind TEXT, is_fixed INTEGER);"
    "CREATE TABLE draws (chain INTEGER, first INTEGER, numbers BLOB, checksum INTEGER,"
    " PRIMARY KEY (chain, first));"
    "INSERT INTO run VALUES (0, 0, 0);";

static const char EMPTYING[] = "DELETE FROM settings; DELETE FROM arrays; DELETE FROM array_blocks;"
                               "DELETE FROM columns; DELETE FROM draws;"
                               "UPDATE run SET generation = generation + 1, chains = 0, draws = 0;";

/* The writer holds the file's first byte, which SQLite never locks. The system frees it at any exit. */
static void lock_for_writing(funnel_run *run, bool may_create) {
    run->lock = open(run->path, O_RDWR | O_CLOEXEC | (may_create ? O_CREAT : 0), 0666);
    struct flock first_byte = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    if (run->lock >= 0 && fcntl(run->lock, F_OFD_SETLK, &first_byte) == 0) return;
    if (run->lock >= 0 && (errno == EAGAIN || errno == EACCES))
        store_fail(run, FUNNEL_IO_ERROR, "%s is being written by another run", run->path);
    store_fail(run, FUNNEL_IO_ERROR, "cannot write %s: %m", run->path);
}

static void open_database(funnel_run *run) {
    struct stat status;
    if (stat(run->path, &status) != 0)
        store_fail(run, FUNNEL_IO_ERROR, "cannot read %s: %m", run->path);
    else if (!S_ISREG(status.st_mode))
        store_fail(run, FUNNEL_BAD_INPUT, "%s is not a run file", run->path);
    char *plain_path = sqlite3_mprintf("%s%s", run->path[0] == '/' ? "" : "./", run->path); /* never a URI */
    if (!plain_path) store_fail(run, FUNNEL_NO_MEMORY, "out of memory");
    /* A reader too asks for writing, where that is allowed, to roll back a commit that was cut off. */
    if (store_ok(run))
        store_check(run, sqlite3_open_v2(plain_path, &run->database, SQLITE_OPEN_READWRITE, NULL));
    sqlite3_free(plain_path);
    if (!store_ok(run)) return;
    sqlite3_busy_timeout(run->database, BUSY_MILLISECONDS);
    /* The file may come from a stranger, so it gets to run no SQL of its own. */
    sqlite3_db_config(run->database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(run->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(run->database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(run->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    store_execute(run, "PRAGMA cell_size_check = ON; PRAGMA synchronous = FULL");
}

static int64_t file_size(const funnel_run *run) {
    struct stat status;
    return stat(run->path, &status) == 0 ? status.st_size : -1;
}

/* As a run leaves it that is killed before its first commit. Asking rolls back a commit that was cut off. */
static bool is_empty(funnel_run *run) {
    bool has_no_table = store_ask(run, "SELECT count(*) FROM sqlite_schema") == 0;
    return store_ok(run) && has_no_table && file_size(run) == store_size(run);
}

static void check_format(funnel_run *run) {
    if (is_empty(run))
        store_fail(run, FUNNEL_BAD_INPUT, "%s is empty: its run stopped before it saved anything", run->path);
    if (store_ask(run, "PRAGMA application_id") != STORE_APPLICATION_ID)
        store_fail(run, FUNNEL_BAD_INPUT, "%s is not a run file", run->path);
    int64_t version = store_ask(run, "PRAGMA user_version");
    if (version > FORMAT_VERSION)
        store_fail(run, FUNNEL_BAD_INPUT,
                   "%s was written by a newer Funnel: its format is %ld, and this one reads up to %d",
                   run->path, version, FORMAT_VERSION);
    if (file_size(run) < store_size(run)) store_fail_damaged(run, "its end is missing");
}

static void load(funnel_run *run) {
    store_execute(run, "BEGIN");
    check_format(run);
    store_load_settings(run);
    store_load_shape(run);
    store_execute(run, "COMMIT");
}

static void create(funnel_run *run, bool may_replace) {
    if (is_empty(run)) {
        run->is_blank = true;
        store_execute(run, "PRAGMA page_size = 8192; PRAGMA auto_vacuum = FULL");
        store_begin_changes(run);
        char marks[80];
        sqlite3_snprintf(sizeof marks, marks, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                         STORE_APPLICATION_ID, FORMAT_VERSION);
        store_execute(run, marks);
        store_execute(run, SCHEMA);
        return;
    }
    check_format(run);
    if (run->failure.status == FUNNEL_BAD_INPUT) {
        funnel_error reason = run->failure;
        error_set(&run->failure, FUNNEL_BAD_INPUT,
                  "%s, so it is left alone\nhint: choose another name, or delete it", reason.message);
    }
    if (!may_replace)
        store_fail(run, FUNNEL_BAD_INPUT,
                   "%s already holds a run\nhint: go on with it by --resume, or replace it by --overwrite",
                   run->path);
    store_begin_changes(run);
    store_execute(run, EMPTYING);
    store_load_shape(run);
}

funnel_run *funnel_run_open(const char *path, funnel_run_mode mode, funnel_error *error) {
    funnel_run *run = calloc(1, sizeof *run);
    if (run) run->path = strdup(path);
    if (!run || !run->path) {
        free(run);
        error_no_memory(error);
        return NULL;
    }
    run->lock = -1;
    bool is_new = mode == FUNNEL_RUN_CREATE || mode == FUNNEL_RUN_REPLACE;
    if (mode != FUNNEL_RUN_READ) lock_for_writing(run, is_new);
    open_database(run);
    if (is_new)
        create(run, mode == FUNNEL_RUN_REPLACE);
    else
        load(run);
    if (store_status(run, error) == FUNNEL_OK) return run;
    funnel_run_close(run);
    return NULL;
}

funnel_status funnel_run_commit(funnel_run *run, funnel_error *error) {
    if (store_ok(run) && !sqlite3_get_autocommit(run->database)) store_execute(run, "COMMIT");
    if (store_ok(run)) run->is_blank = false;
    return store_status(run, error);
}

/* After a failed write SQLite leaves the rollback to the next reader. By then the file may have been moved
 * off the full disk, without its journal. */
static void roll_back(funnel_run *run) {
    sqlite3_exec(run->database, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_exec(run->database, "SELECT count(*) FROM sqlite_schema", NULL, NULL, NULL);
}

void funnel_run_close(funnel_run *run) {
    if (!run) return;
    if (run->database && run->lock >= 0 && run->failure.status == FUNNEL_IO_ERROR) roll_back(run);
    sqlite3_close(run->database);
    if (run->is_blank) unlink(run->path);
    if (run->lock >= 0) close(run->lock);
    store_free_settings(run);
    funnel_data_free(run->data);
    diagnosis_clear(&run->diagnosis);
    arena_clear(&run->shape_arena);
    arena_clear(&run->fit_arena);
    free(run->path);
    free(run);
}
