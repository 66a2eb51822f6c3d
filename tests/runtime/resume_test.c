/* However a stored run is broken off, going on with it gives the draws of an unbroken run. */
#include "funnel/run.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DIM = 40, CHAINS = 2, DRAWS = 600 };

static funnel_error error;
static long calls_until_killed;

static double normal(void *context, const double *x, double *grad) {
    (void)context;
    if (--calls_until_killed == 0) raise(SIGKILL);
    double logp = 0;
    for (int i = 0; i < DIM; i++) {
        grad[i] = -x[i] / (i + 1);
        logp += x[i] * grad[i] / 2;
    }
    return logp;
}

static bool stop_at_once(void *context, const funnel_progress *progress) {
    (void)context, (void)progress;
    return false;
}

/* Null if the run fails. */
static funnel_fit *sample(const char *path, funnel_sample_options options) {
    funnel_density *density = funnel_density_new(DIM, NULL, normal, NULL, &error);
    options.chains = CHAINS;
    options.seed = 5;
    options.threads = 1;
    funnel_run *run =
        path ? funnel_run_open(path, access(path, F_OK) ? FUNNEL_RUN_CREATE : FUNNEL_RUN_UPDATE, &error)
             : NULL;
    ck_assert_msg(run || !path, "%s", error.message);
    funnel_fit *fit =
        run ? funnel_run_sample(run, density, &options, &error) : funnel_sample(density, &options, &error);
    funnel_run_close(run);
    funnel_density_free(density);
    return fit;
}

static void check_stored_verdict(const char *path, bool complete) {
    funnel_run *run = funnel_run_open(path, FUNNEL_RUN_READ, &error);
    const funnel_fit *fit = run ? funnel_run_fit(run, NULL, 1, &error) : NULL;
    ck_assert_msg(fit, "%s", error.message);
    ck_assert(fit->complete == complete && fit->verdict.trusted == complete);
    funnel_run_close(run);
}

static void check_resumes(const char *path) {
    funnel_fit *unbroken = sample(NULL, (funnel_sample_options){.draws = DRAWS});
    funnel_fit *resumed = sample(path, (funnel_sample_options){0});
    ck_assert_msg(resumed, "%s", error.message);
    funnel_run *run = funnel_run_open(path, FUNNEL_RUN_READ, &error);
    const funnel_fit *stored = funnel_run_fit(run, NULL, 1, &error);
    ck_assert(resumed->draws == DRAWS && stored->draws == DRAWS && stored->gradients == unbroken->gradients);
    for (size_t chain = 0; chain < CHAINS; chain++) {
        size_t size = DRAWS * unbroken->column_count * sizeof(double);
        ck_assert(!memcmp(unbroken->rows[chain], resumed->rows[chain], size));
        ck_assert(!memcmp(unbroken->rows[chain], stored->rows[chain], size));
    }
    ck_assert(stored->verdict.trusted == unbroken->verdict.trusted && stored->complete);
    funnel_run_close(run);
    funnel_fit_free(resumed);
    funnel_fit_free(unbroken);
}

START_TEST(after_a_stop) {
    const char *path = scratch_path("a.run");
    funnel_fit_free(sample(path, (funnel_sample_options){.draws = DRAWS, .progress = stop_at_once}));
    check_stored_verdict(path, false);
    check_resumes(path);
}
END_TEST

START_TEST(after_a_kill_while_being_extended) {
    const char *path = scratch_path("a.run");
    funnel_fit_free(sample(path, (funnel_sample_options){.draws = DRAWS / 3}));
    if (fork() == 0) {
        calls_until_killed = 500;
        sample(path, (funnel_sample_options){.draws = DRAWS});
        _exit(0);
    }
    int status;
    wait(&status);
    ck_assert(WIFSIGNALED(status));
    check_stored_verdict(path, false);
    check_resumes(path);
}
END_TEST

/* A limit on file size stops the run in the middle of a commit: by an error, or else by a signal. */
START_TEST(after_a_full_disk) {
    const char *path = scratch_path("a.run");
    if (fork() == 0) {
        signal(SIGXFSZ, _i ? SIG_DFL : SIG_IGN);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){400000, 400000});
        _exit(!sample(path, (funnel_sample_options){.draws = DRAWS}) && strstr(error.message, "--resume")
                  ? 0
                  : 1);
    }
    int status;
    wait(&status);
    ck_assert(_i ? WIFSIGNALED(status) : status == 0);
    check_stored_verdict(path, false);
    check_resumes(path);
}
END_TEST

SUITE(resume) {
    tcase_add_test(tests, after_a_stop);
    tcase_add_test(tests, after_a_kill_while_being_extended);
    tcase_add_loop_test(tests, after_a_full_disk, 0, 2);
}
