#include "tests/support/suite.h"

#include <stdlib.h>

enum { TIMEOUT_SECONDS = 300 }; /* only to end a hang: no test is timed */

static SRunner *runner;

void suite_register(const char *name, void (*add_tests)(TCase *tests)) {
    Suite *suite = suite_create(name);
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    if (!runner) runner = srunner_create(NULL);
    srunner_add_suite(runner, suite);
}

int main(void) {
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
