/* Any bytes, as a sampler program, are refused or are bound to two densities and run for a few iterations,
 * with a save and a restore in between. Each run has a budget of evaluations, since a program may rightly
 * take for ever. */
#include "funnel/program.h"
#include "funnel/sample.h"
#include "runtime/programs/program.h"
#include "tests/fuzz/fuzz.h"
#include "tests/runtime/programs/target.h"

#include <math.h>
#include <string.h>

enum { ITERATIONS = 3, MOST_EVALUATIONS = 3000, MOST_UPDATES = 2000 };

static const Density *target;
static size_t evaluations;
static jmp_buf spent;

static void count_evaluation(void) {
    if (++evaluations > MOST_EVALUATIONS) longjmp(spent, 1);
}

static double logp_grad(void *workspace, const double *position, double *grad) {
    count_evaluation();
    return target->logp_grad(workspace, position, grad);
}

static double logp(void *workspace, const double *position) {
    double grad[TARGET_LARGE_SIZE];
    return logp_grad(workspace, position, grad);
}

static double logp_touching(void *workspace, const double *position, size_t coordinate) {
    count_evaluation();
    return target->logp_touching(workspace, position, coordinate);
}

static double tempered(void *workspace, const double *position, double weight, double *log_likelihood,
                       double *grad) {
    count_evaluation();
    return target->parts.tempered(workspace, position, weight, log_likelihood, grad);
}

/* Some operations, such as `negate`, evaluate nothing, so their turns are counted from the text. */
static double count_updates(const Program *program, Body body) {
    double count = 0, temperatures = (double)program->schedule.count;
    for (const Step *step = body.first; step; step = step->next)
        count += fmax(1, (double)step->count) * (1 + count_updates(program, step->body)) *
                 (step->operation == &tempered_transition_operation ? 2 * temperatures : 1);
    return count;
}

static bool is_brief(const char *text) {
    jmp_buf no_memory;
    if (setjmp(no_memory)) abort();
    Arena arena = {.on_failure = &no_memory};
    Program program;
    bool brief =
        !program_parse(text, &arena, &program, NULL) && count_updates(&program, program.body) <= MOST_UPDATES;
    arena_clear(&arena);
    return brief;
}

static void iterate(funnel_program *program) {
    double position[TARGET_LARGE_SIZE] = {0}, momentum[TARGET_LARGE_SIZE];
    funnel_iteration iteration;
    evaluations = 0;
    if (setjmp(spent)) return;
    funnel_program_place(program, position);
    for (int i = 0; i < ITERATIONS && !funnel_program_iterate(program, NULL); i++) {
        funnel_program_observe(program, position, momentum, &iteration);
        size_t size;
        void *state = funnel_program_save(program, &size);
        if (!state || funnel_program_restore(program, state, size, NULL)) abort();
        free(state);
    }
}

static void run_on(const Density *density, const char *text) {
    Density counted = *(target = density);
    counted.logp_grad = logp_grad;
    counted.logp = density->logp ? logp : NULL;
    counted.logp_touching = density->logp_touching ? logp_touching : NULL;
    counted.parts.tempered = tempered;
    funnel_error error;
    funnel_program *program = funnel_program_new(&counted, text, &error);
    if (program && is_brief(text)) iterate(program);
    funnel_program_free(program);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = strndup((const char *)bytes, size);
    funnel_scale scale;
    unsigned needs;
    funnel_error error;
    if (!funnel_sample_needs(&(funnel_sample_options){.sampler = text, .threads = 1}, &scale, &needs,
                             &error)) {
        run_on(&small_target, text);
        run_on(&large_target, text);
    }
    free(text);
    return 0;
}
