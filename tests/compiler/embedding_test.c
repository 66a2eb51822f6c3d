/* What a long-lived host with many threads needs. `make test-threads` runs this suite under ThreadSanitizer.
 */
#include "funnel.h"
#include "tests/support/suite.h"

#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 8, DIMENSION = 10, QUICK_CYCLES = 60 };

static const char funnel_text[] = "v ~ Normal(0, 3^2); x[1:9] ~ Normal(0, Exp(v))";

static funnel_model *compile(const char *text) {
    funnel_error error;
    return funnel_model_new(text, strlen(text), NULL, NULL, &error);
}

typedef struct {
    const funnel_model *model;
    double sum;
} Work;

static double evaluate(const funnel_model *model) {
    funnel_error error;
    funnel_evaluator *evaluator = funnel_evaluator_new(model, FUNNEL_UNCONSTRAINED, &error);
    if (!evaluator) return NAN;
    double point[DIMENSION] = {0}, grad[DIMENSION], values[DIMENSION], logp = NAN, sum = 0;
    for (int i = 0; i < 100; i++) {
        point[i % DIMENSION] += 0.1;
        sum += funnel_log_density_gradient(evaluator, point, grad) + grad[0];
        funnel_log_densities(evaluator, 1, point, &logp, NULL, &error);
        funnel_constrain(evaluator, point, values);
        sum += logp + values[1];
    }
    funnel_evaluator_free(evaluator);
    return sum;
}

static void *work(void *context) {
    Work *job = context;
    funnel_error error;
    funnel_model *own = compile(funnel_text);
    funnel_fit *fit =
        funnel_model_sample(job->model, &(funnel_sample_options){.draws = 50, .threads = 2}, &error);
    job->sum = fit && own ? evaluate(job->model) + evaluate(own) + fit->summaries[0].mean : NAN;
    funnel_fit_free(fit);
    funnel_model_free(own);
    return NULL;
}

START_TEST(eight_threads_on_one_model_get_what_one_gets) {
    funnel_model *model = compile(funnel_text);
    Work jobs[THREADS], alone = {.model = model};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        jobs[i] = alone;
        ck_assert_int_eq(pthread_create(&threads[i], NULL, work, &jobs[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    work(&alone);
    for (int i = 0; i < THREADS; i++) ck_assert_double_eq(jobs[i].sum, alone.sum);
    funnel_model_free(model);
}
END_TEST

/* The heap in use, and the address space, which also holds the machine code. */
typedef struct {
    size_t heap, mapped;
} Footprint;

static Footprint cycle(long count) {
    static const char *const mistakes[] = {"x ~ Normal(0,", "x ~ Normal(q, 1)",
                                           "a[1:2] ~ Normal(Vector(1, 2, 3), 1)"};
    for (long i = 0; i < count; i++) {
        funnel_model *model = compile(funnel_text);
        ck_assert(model && isfinite(evaluate(model)) && !compile(mistakes[i % 3]));
        funnel_model_free(model);
    }
    char line[100] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(line, sizeof line, file));
    fclose(file);
    struct mallinfo2 heap = mallinfo2();
    return (Footprint){heap.uordblks + heap.hblkhd,
                       strtoul(line, NULL, 10) * getpagesize() - heap.arena - heap.hblkhd};
}

/* FUNNEL_CYCLES=2000 makes it a long run. Sanitizers have allocators, and leak checks, of their own. */
START_TEST(compiling_and_freeing_does_not_grow_memory) {
    const char *asked = getenv("FUNNEL_CYCLES");
    long count = asked ? strtol(asked, NULL, 10) : QUICK_CYCLES;
    Footprint before = cycle(QUICK_CYCLES / 2), after = cycle(count);
    if (asked)
        printf("heap %zu -> %zu bytes, other mappings %zu -> %zu\n", before.heap, after.heap, before.mapped,
               after.mapped);
    if (!before.heap) return;
    ck_assert_uint_le(after.heap, before.heap + 65536);
    ck_assert_uint_le(after.mapped, before.mapped + 65536);
}
END_TEST

SUITE(embedding) {
    tcase_add_test(tests, eight_threads_on_one_model_get_what_one_gets);
    tcase_add_test(tests, compiling_and_freeing_does_not_grow_memory);
}
