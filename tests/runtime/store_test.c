#include "funnel/run.h"
#include "runtime/data/dataset.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDTH = 3, DRAWS = 25000 }; /* more than two blocks */

static funnel_error error;

static funnel_run *must_open(const char *path, funnel_run_mode mode) {
    funnel_run *run = funnel_run_open(path, mode, &error);
    ck_assert_msg(run, "%s", error.message);
    return run;
}

static void commit_and_close(funnel_run *run) {
    ck_assert_msg(!funnel_run_commit(run, &error), "%s", error.message);
    funnel_run_close(run);
}

static void check_refused(const char *path, funnel_run_mode mode, const char *message) {
    ck_assert_ptr_null(funnel_run_open(path, mode, &error));
    ck_assert_msg(strstr(error.message, message), "%s", error.message);
}

/* Each number is its own place in the chain plus `offset`, and negative in the second chain. */
static void write_draws(funnel_run *run, size_t first, size_t count, double offset) {
    static double rows[2][DRAWS * WIDTH];
    for (size_t i = 0; i < count * WIDTH; i++) rows[1][i] = -(rows[0][i] = first * WIDTH + i + offset);
    funnel_run_write(run, first, count, (const double *[]){rows[0], rows[1]});
}

static const char *make_run(void) {
    const char *path = scratch_path("a.run");
    funnel_run *run = must_open(path, FUNNEL_RUN_CREATE);
    funnel_run_set_text(run, "note", "first");
    funnel_run_set_shape(run, &(funnel_run_shape){.chains = 2,
                                                  .value_count = 2,
                                                  .column_count = WIDTH,
                                                  .names = (const char *[]){"a", "b[1]", "lp__"},
                                                  .continuous_count = 1});
    write_draws(run, 0, DRAWS, 0);
    commit_and_close(run);
    return path;
}

START_TEST(settings_last_only_if_committed) {
    const char *path = make_run();
    funnel_run *run = must_open(path, FUNNEL_RUN_UPDATE);
    funnel_run_set(run, "bytes", "a\0b", 3);
    funnel_run_set_text(run, "empty", "");
    ck_assert(!funnel_run_commit(run, &error));
    funnel_run_set_text(run, "note", NULL);
    ck_assert_ptr_null(funnel_run_get(run, "note", NULL));
    funnel_run_close(run);

    run = must_open(path, FUNNEL_RUN_READ);
    size_t size;
    ck_assert_mem_eq(funnel_run_get(run, "bytes", &size), "a\0b", 4);
    ck_assert_uint_eq(size, 3);
    ck_assert_str_eq(funnel_run_get(run, "empty", NULL), "");
    ck_assert_str_eq(funnel_run_get(run, "note", NULL), "first");
    funnel_run_set_text(run, "note", "second");
    ck_assert_int_eq(funnel_run_commit(run, &error), FUNNEL_BAD_USAGE);
    funnel_run_close(run);
}
END_TEST

START_TEST(draws_can_be_cut_and_extended) {
    const char *path = make_run();
    funnel_run *run = must_open(path, FUNNEL_RUN_UPDATE);
    write_draws(run, 12000, 5, 0.5);
    write_draws(run, 12005, 11000, 0.5);
    commit_and_close(run);

    run = must_open(path, FUNNEL_RUN_READ);
    static double rows[DRAWS * WIDTH];
    ck_assert_uint_eq(funnel_run_get_shape(run)->draws, 23005);
    ck_assert(!funnel_run_read(run, 1, 0, 23005, rows, &error));
    for (size_t i = 0; i < 23005 * WIDTH; i++)
        if (rows[i] != -(i + (i >= 12000 * WIDTH) * 0.5)) ck_abort_msg("number %zu is %g", i, rows[i]);
    ck_assert_int_eq(funnel_run_read(run, 0, 23005, 1, rows, &error), FUNNEL_BAD_USAGE);
    funnel_run_close(run);
}
END_TEST

START_TEST(a_selection_is_summarised) {
    funnel_run *run = must_open(make_run(), FUNNEL_RUN_READ);
    const funnel_fit *fit = funnel_run_fit(
        run, &(funnel_selection){.from = 2, .to = 24002, .every = 1000, .keep = "b"}, 1, &error);
    ck_assert_msg(fit, "%s", error.message);
    ck_assert_uint_eq(fit->draws, 25);
    ck_assert_uint_eq(fit->column_count, 2);
    ck_assert_str_eq(fit->names[0], "b[1]");
    for (size_t i = 0; i < 25; i++) ck_assert_double_eq(fit->rows[0][2 * i], (1 + 1000 * i) * WIDTH + 1);
    ck_assert_double_eq_tol(fit->summaries[0].mean, 0, 1e-6);
    ck_assert(!fit->verdict.trusted);
    ck_assert_ptr_null(funnel_run_fit(run, &(funnel_selection){.from = DRAWS + 1}, 1, &error));
    funnel_run_close(run);
}
END_TEST

START_TEST(only_the_named_data_is_stored) {
    funnel_data *data = funnel_data_new();
    static double big[40000];
    big[39999] = 7;
    funnel_data_read(data, scratch_write("d.csv", "g,secret\n2,x\nNA,y\nb,z\n"), NULL);
    funnel_data_add(data, "m", 2, (size_t[]){200, 200}, big, NULL);
    funnel_data_set(data, "none=[]", NULL);
    const char *path = scratch_path("d.run");
    funnel_run *run = must_open(path, FUNNEL_RUN_CREATE);
    funnel_run_set_data(run, data, (const char *[]){"g", "m", "none", "g"}, 4);
    commit_and_close(run);
    funnel_data_free(data);

    run = must_open(path, FUNNEL_RUN_READ);
    const funnel_data *stored = funnel_run_data(run, &error);
    ck_assert_uint_eq(dataset_count(stored), 3);
    const DataArray *g = dataset_find(stored, "g"), *m = dataset_find(stored, "m");
    ck_assert(g->values[0] == 1 && isnan(g->values[1]) && g->values[2] == 2 && g->first_text == 2);
    ck_assert_str_eq(g->labels[1], "b");
    ck_assert(m->rank == 2 && m->dims[1] == 200 && m->values[39999] == 7);
    ck_assert_uint_eq(dataset_find(stored, "none")->size, 0);
    funnel_run_close(run);
}
END_TEST

START_TEST(no_file_is_lost_unasked) {
    const char *path = make_run(), *other = scratch_write("data.csv", "y\n1\n"),
               *unused = scratch_path("b.run");
    check_refused(path, FUNNEL_RUN_CREATE, "already holds a run");
    check_refused(other, FUNNEL_RUN_REPLACE, "is not a run file");
    char *text = scratch_read(other);
    ck_assert_str_eq(text, "y\n1\n");
    free(text);
    funnel_run_close(must_open(unused, FUNNEL_RUN_CREATE));
    ck_assert_int_ne(access(unused, F_OK), 0);

    funnel_run_close(must_open(path, FUNNEL_RUN_REPLACE));
    funnel_run *reader = must_open(path, FUNNEL_RUN_READ);
    ck_assert_uint_eq(funnel_run_get_shape(reader)->draws, DRAWS);
    commit_and_close(must_open(path, FUNNEL_RUN_REPLACE));
    ck_assert(funnel_run_read(reader, 0, 0, 1, (double[WIDTH]){0}, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "started afresh"));
    funnel_run_close(reader);
    struct stat status;
    ck_assert(!stat(path, &status) && status.st_size < DRAWS * WIDTH * 8);
}
END_TEST

START_TEST(a_kill_before_the_first_commit_leaves_the_name_free) {
    const char *path = scratch_path("a.run");
    if (fork() == 0) {
        funnel_run_set_text(must_open(path, FUNNEL_RUN_CREATE), "note", "lost");
        _exit(0);
    }
    wait(NULL);
    check_refused(path, FUNNEL_RUN_UPDATE, "before it saved anything");
    commit_and_close(must_open(path, FUNNEL_RUN_CREATE));
    check_refused(scratch_write("byte", "1"), FUNNEL_RUN_CREATE, "left alone");
}
END_TEST

START_TEST(one_writes_while_others_read) {
    const char *path = make_run();
    funnel_run *writer = must_open(path, FUNNEL_RUN_UPDATE), *reader = must_open(path, FUNNEL_RUN_READ);
    check_refused(path, FUNNEL_RUN_UPDATE, "being written by another run");
    check_refused(path, FUNNEL_RUN_REPLACE, "being written by another run");
    write_draws(writer, DRAWS, 10, 0);
    commit_and_close(writer);
    double row[WIDTH];
    ck_assert(!funnel_run_read(reader, 0, DRAWS - 1, 1, row, &error));
    ck_assert_double_eq(row[0], (DRAWS - 1) * WIDTH);
    funnel_run_close(reader);
}
END_TEST

START_TEST(a_newer_file_is_refused) {
    const char *path = make_run();
    sqlite3 *database;
    sqlite3_open(path, &database);
    sqlite3_exec(database, "PRAGMA user_version = 1000", NULL, NULL, NULL);
    sqlite3_close(database);
    check_refused(path, FUNNEL_RUN_READ, "newer Funnel");
    check_refused(path, FUNNEL_RUN_REPLACE, "newer Funnel");
}
END_TEST

START_TEST(a_damaged_file_is_refused) {
    const char *path = make_run();
    FILE *file = fopen(path, "r+b");
    ck_assert_ptr_nonnull(file);
    fseek(file, 0, SEEK_END);
    long size = ftell(file);
    fseek(file, size - 100001, SEEK_SET);
    fputc(0x55, file);
    fclose(file);
    funnel_run *run = must_open(path, FUNNEL_RUN_READ);
    ck_assert_ptr_null(funnel_run_fit(run, NULL, 1, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "checksum"));
    funnel_run_close(run);
    for (long length = size - 1; length > 100; length /= 3) {
        ck_assert_int_eq(truncate(path, length), 0);
        check_refused(path, FUNNEL_RUN_UPDATE, "cut short");
    }
}
END_TEST

SUITE(store) {
    tcase_add_test(tests, settings_last_only_if_committed);
    tcase_add_test(tests, draws_can_be_cut_and_extended);
    tcase_add_test(tests, a_selection_is_summarised);
    tcase_add_test(tests, only_the_named_data_is_stored);
    tcase_add_test(tests, no_file_is_lost_unasked);
    tcase_add_test(tests, a_kill_before_the_first_commit_leaves_the_name_free);
    tcase_add_test(tests, one_writes_while_others_read);
    tcase_add_test(tests, a_newer_file_is_refused);
    tcase_add_test(tests, a_damaged_file_is_refused);
}
