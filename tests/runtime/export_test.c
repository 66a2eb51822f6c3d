#include "funnel/export.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static funnel_error error;

static const char *const NAMES[] = {"L[1,1]", "L[1,2]", "L[2,1]", "L[2,2]", "lp__"};
static const char *const LABELS[] = {"=1+1", "a[x;@y]", "a[5\"]", "a[-1]", "lp__"};
static const double FIRST[] = {1, 0.5, -2.25, 1e-9, NAN}, SECOND[] = {0, 0.1, INFINITY, 4, -7};
static const double *const ROWS[] = {FIRST, SECOND};
static const funnel_fit SMALL = {.chains = 2,
                                 .draws = 1,
                                 .value_count = 4,
                                 .column_count = 5,
                                 .names = NAMES,
                                 .labels = LABELS,
                                 .rows = ROWS};

static void check_contains(const char *path, const char *expected) {
    char *text = scratch_read(path);
    ck_assert_msg(strstr(text, expected), "%s", text);
    free(text);
}

START_TEST(each_layout_is_as_documented) {
    funnel_export_options options = {.path = scratch_path("fit.csv")};
    ck_assert(!funnel_export_fit(&SMALL, &options, &error));
    check_contains(options.path, ".chain,.iteration,.draw,\"L[1,1]\",\"L[1,2]\",\"L[2,1]\",\"L[2,2]\",lp__\n"
                                 "1,1,1,1,0.5,-2.25,1E-9,NaN\n2,1,2,0,0.1,Inf,4,-7\n");
    options.format = FUNNEL_EXPORT_CMDSTAN;
    ck_assert(!funnel_export_fit(&SMALL, &options, &error));
    check_contains(scratch_path("fit_2.csv"), "\nlp__,L.1.1,L.2.1,L.1.2,L.2.2\n-7,0,Inf,0.1,4\n");
}
END_TEST

START_TEST(no_heading_becomes_a_formula) {
    funnel_export_options options = {.path = scratch_path("fit.csv"), .labels = true};
    ck_assert(!funnel_export_fit(&SMALL, &options, &error));
    check_contains(options.path, ".draw,'=1+1,\"a[x;'@y]\",\"a[5\"\"]\",a[-1],lp__\n");
}
END_TEST

START_TEST(many_threads_keep_order_and_digits) {
    enum { CHAINS = 3, DRAWS = 20011, WIDTH = 5 };
    static double numbers[CHAINS][DRAWS * WIDTH];
    for (size_t chain = 0; chain < CHAINS; chain++)
        for (size_t i = 0; i < DRAWS * WIDTH; i++) numbers[chain][i] = tan(i + 0.1 * chain);
    funnel_fit fit = SMALL;
    fit.chains = CHAINS;
    fit.draws = DRAWS;
    fit.rows = (const double *[]){numbers[0], numbers[1], numbers[2]};
    funnel_export_options options = {.path = scratch_path("fit.csv"), .threads = 1 + _i};
    ck_assert(!funnel_export_fit(&fit, &options, &error));
    char *text = scratch_read(options.path), *next = strchr(text, '\n');
    for (size_t row = 0; row < CHAINS * DRAWS; row++) {
        size_t chain = row / DRAWS, draw = row % DRAWS;
        double numbering[] = {chain + 1, draw + 1, row + 1};
        for (size_t i = 0; i < 3 + WIDTH; i++)
            if (strtod(next + 1, &next) != (i < 3 ? numbering[i] : numbers[chain][draw * WIDTH + i - 3]))
                ck_abort_msg("row %zu, column %zu", row, i);
    }
    ck_assert_str_eq(next, "\n");
    free(text);
}
END_TEST

START_TEST(only_an_earlier_export_is_replaced) {
    funnel_export_options options = {.path = scratch_write("data.csv", "y\n1\n")};
    ck_assert_int_eq(funnel_export_check(&options, &error), FUNNEL_BAD_INPUT);
    ck_assert_int_eq(funnel_export_fit(&SMALL, &options, &error), FUNNEL_BAD_INPUT);
    options.overwrite = true;
    ck_assert(!funnel_export_check(&options, &error));
    check_contains(options.path, "y\n1\n");
    ck_assert(!funnel_export_fit(&SMALL, &options, &error));
    options.overwrite = false;
    ck_assert(!funnel_export_fit(&SMALL, &options, &error));
    options.path = scratch_path("absent/fit.csv");
    ck_assert_int_eq(funnel_export_check(&options, &error), FUNNEL_IO_ERROR);
}
END_TEST

START_TEST(a_failed_write_keeps_the_old_file) {
    funnel_export_options options = {.path = scratch_write("fit.csv", ".chain,.iteration,.draw,old\n")};
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){80, limit.rlim_max});
    funnel_status status = funnel_export_fit(&SMALL, &options, &error);
    setrlimit(RLIMIT_FSIZE, &limit);
    ck_assert_int_eq(status, FUNNEL_IO_ERROR);
    check_contains(options.path, "old\n");
}
END_TEST

START_TEST(the_files_of_chains_are_replaced_together) {
    funnel_export_options options = {.format = FUNNEL_EXPORT_CMDSTAN, .path = scratch_path("fit.csv")};
    const char *first = scratch_write("fit_1.csv", "# generator = Funnel, earlier\n"),
               *second = scratch_write("fit_2.csv", "y\n"),
               *third = scratch_write("fit_3.csv", "# generator = Funnel, earlier\n"),
               *other = scratch_write("fit_4.csv", "y\n");
    ck_assert_int_eq(funnel_export_fit(&SMALL, &options, &error), FUNNEL_BAD_INPUT);
    check_contains(first, "earlier");
    check_contains(third, "earlier");
    unlink(second);
    ck_assert(!funnel_export_fit(&SMALL, &options, &error));
    check_contains(first, "lp__");
    ck_assert(access(third, F_OK) != 0 && access(other, F_OK) == 0);
}
END_TEST

START_TEST(the_check_looks_for_room) {
    funnel_export_options options = {.path = scratch_path("fit.csv")};
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000});
    ck_assert(!funnel_export_check_room(&options, 1000, &error));
    ck_assert_int_eq(funnel_export_check_room(&options, 200000, &error), FUNNEL_IO_ERROR);
    ck_assert(access(options.path, F_OK) != 0);
}
END_TEST

SUITE(export) {
    tcase_add_test(tests, the_files_of_chains_are_replaced_together);
    tcase_add_test(tests, the_check_looks_for_room);
    tcase_add_test(tests, each_layout_is_as_documented);
    tcase_add_test(tests, no_heading_becomes_a_formula);
    tcase_add_loop_test(tests, many_threads_keep_order_and_digits, 0, 3);
    tcase_add_test(tests, only_an_earlier_export_is_replaced);
    tcase_add_test(tests, a_failed_write_keeps_the_old_file);
}
