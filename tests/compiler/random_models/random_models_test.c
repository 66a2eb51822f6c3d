/* Random valid models must give one density and gradient by every route. FUNNEL_RANDOM_MODELS sets how many
 * are tried and FUNNEL_RANDOM_SEED the first seed. A failure is shrunk, then printed as files for mcmc-check.
 */
#include "tests/compiler/random_models/compare.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUICK_COUNT = 20, HANG_SECONDS = 120, NO_TIMEOUT = 0 };

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

/* In a process of its own, so that a crash can be shrunk like any other failure. */
static Finding examine(RandomModel *model) {
    Finding *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(shared != MAP_FAILED);
    pid_t child = fork();
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(HANG_SECONDS);
        compare_routes(model, shared);
        exit(EXIT_SUCCESS);
    }
    int status;
    ck_assert(child > 0 && waitpid(child, &status, 0) == child);
    Finding finding = *shared;
    munmap(shared, sizeof *shared);
    if (status) {
        finding.outcome = OUTCOME_CRASHED;
        snprintf(finding.detail, sizeof finding.detail, "the process ended with status %d", status);
    }
    return finding;
}

/* A refusal's cause follows "error:"; its line number changes as statements go. */
static bool same_cause(const char *one, const char *other) {
    one = strstr(one, "error:");
    other = strstr(other, "error:");
    return !one || !other ? one == other : !strncmp(one, other, strcspn(one, "\n"));
}

static bool still_fails(RandomModel *model, Finding *finding) {
    Finding now = examine(model);
    if (now.outcome != finding->outcome || strcmp(now.route, finding->route) != 0 ||
        !same_cause(now.detail, finding->detail))
        return false;
    *finding = now;
    return true;
}

static void shrink(RandomModel *model, Finding *finding) {
    for (size_t i = model->statements.count; i-- > 0;) {
        model->statements.items[i].dropped = true;
        model->statements.items[i].dropped = still_fails(model, finding);
    }
    size_t rows = model->rows;
    for (size_t fewer = 2; fewer < rows; fewer += fewer / 2) {
        random_model_set_rows(model, fewer);
        if (still_fails(model, finding)) return;
    }
    random_model_set_rows(model, rows);
}

static void print_failure(RandomModel *model, const Finding *finding) {
    printf("Seed %llu, %s: %s\n", (unsigned long long)model->seed, finding->route, finding->detail);
    printf("--- model.dsl\n%s", random_model_text(model, 0));
    if (strstr(finding->route, "other spelling")) printf("--- other.dsl\n%s", random_model_text(model, 1));
    printf("--- data.json\n%s\n\n", random_model_json(model));
    fflush(stdout);
}

START_TEST(all_routes_agree) {
    uint64_t count = setting("FUNNEL_RANDOM_MODELS", QUICK_COUNT), first = setting("FUNNEL_RANDOM_SEED", 1);
    size_t failed = 0, extreme = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        RandomModel model;
        random_model_init(&model, seed);
        Finding finding = examine(&model);
        if (finding.outcome > OUTCOME_EXTREME) {
            shrink(&model, &finding);
            print_failure(&model, &finding);
            failed++;
        }
        extreme += finding.outcome == OUTCOME_EXTREME;
        random_model_clear(&model);
    }
    if (count != QUICK_COUNT)
        printf("%zu models failed, and %zu were too extreme to compare\n", failed, extreme);
    fflush(stdout);
    ck_assert_msg(!failed, "%zu random models failed", failed);
    ck_assert_msg(extreme <= 1 + count / 10, "%zu random models were too extreme to compare", extreme);
}
END_TEST

SUITE(random_models) {
    tcase_set_timeout(tests, NO_TIMEOUT); /* each model has its own */
    tcase_add_test(tests, all_routes_agree);
}
