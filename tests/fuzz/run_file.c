/* Any bytes, as a run file, are refused or can be summarised and exported. */
#include "funnel/export.h"
#include "runtime/store/store.h"
#include "tests/fuzz/fuzz.h"

static void checksum(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const void *bytes = sqlite3_value_blob(values[0]);
    sqlite3_result_int64(context, store_checksum(bytes, sqlite3_value_bytes(values[0])));
}

/* So that changed contents reach the code behind the checksums. */
static void mend_checksums(const char *path) {
    sqlite3 *database;
    sqlite3_open(path, &database);
    sqlite3_create_function(database, "checksum", 1, SQLITE_UTF8, NULL, checksum, NULL, NULL);
    sqlite3_exec(database,
                 "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                 "UPDATE settings SET checksum = checksum(value);"
                 "UPDATE arrays SET dims_checksum = checksum(dims), labels_checksum = checksum(labels);"
                 "UPDATE array_blocks SET checksum = checksum(numbers);"
                 "UPDATE draws SET checksum = checksum(numbers)",
                 NULL, NULL, NULL);
    sqlite3_close(database);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *path = fuzz_file(bytes, size);
    mend_checksums(path);
    funnel_error error;
    funnel_run *run = funnel_run_open(path, FUNNEL_RUN_READ, &error);
    if (!run) return 0;
    funnel_run_fit(run, NULL, 1, &error);
    funnel_selection some = {.from = 2, .every = 3, .keep = "a"};
    funnel_export_run(run, &some, &(funnel_export_options){.path = "/dev/null", .labels = true, .threads = 1},
                      &error);
    funnel_run_data(run, &error);
    funnel_run_close(run);
    return 0;
}
