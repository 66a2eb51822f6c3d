/* A sampler program as a kernel of the chain runner. Every draw that it gives is an unweighted one at
 * temperature 1: under sim-temp the program runs until it is back there, and each finished AIS run is an
 * independence proposal, accepted by the ratio of its weight to that of the run last accepted. */
#include "runtime/sampling/kernel.h"
#include "funnel/program.h"
#include "runtime/programs/walker.h"
#include "runtime/support/error.h"

#include <string.h>

enum { WARMUP = 200, ADAPTIVE_WARMUP = 1000 };
enum { MOST_PASSES = 100000 }; /* per temperature; a sim-temp chain that stays away for longer is put back */

typedef struct {
    Walker walker;
    double *kept_position, kept_log_weight;
} Runner;

typedef struct {
    Program program;
    Runner *runners;
    size_t chain_count;
    bool anneals;
} Shared;

static const char *const statistic_names[] = {"rejection__", "evaluations__", "divergent__", "log_weight__"};
static const char *const thinning_names[] = {"rejection__", "evaluations__", "divergent__", "flips__",
                                             "violations__"};

static funnel_status parse_for_needs(const char *text, Arena *arena, unsigned *needs, funnel_error *error) {
    jmp_buf no_memory;
    if (setjmp(no_memory)) return error_no_memory(error);
    arena->on_failure = &no_memory;
    Program program;
    funnel_status status = program_parse(text, arena, &program, error);
    arena->on_failure = NULL;
    *needs = program.needs;
    return status;
}

funnel_status funnel_program_needs(const char *text, unsigned *needs, funnel_error *error) {
    Arena arena = {0};
    funnel_status status = parse_for_needs(text, &arena, needs, error);
    arena_clear(&arena);
    return status;
}

static funnel_status needs(const funnel_sample_options *options, funnel_scale *scale, unsigned *wanted,
                           funnel_error *error) {
    *scale = FUNNEL_UNCONSTRAINED;
    return funnel_program_needs(options->sampler, wanted, error);
}

/* A coordinate that never moves would look like a certain one, and one that binary-gibbs alone moves would be
 * wrong without a sign. */
static funnel_status check_coverage(const Program *program, Arena *arena, funnel_error *error) {
    const Density *density = program->density;
    size_t size = density->dim + density->discrete_count;
    bool *moves = ARENA_NEW(arena, bool, size);
    for (size_t i = 0; i < program->steps.count; i++) {
        const Step *step = program->steps.items[i];
        const Operation *operation = step->operation;
        if (operation == &annealing_operation) memset(moves, true, size);
        for (size_t k = 0;
             operation != &heatbath_operation && operation != &negate_operation && k < step->coordinate_count;
             k++) {
            size_t j = step->coordinates[k];
            if (operation == &binary_gibbs_operation && j < density->dim)
                return program_error(error, operation->name, "%s is continuous",
                                     density->coordinate_names[j]);
            moves[j] = true;
        }
    }
    for (size_t j = 0; j < size; j++)
        if (!moves[j])
            return program_error(
                error, density->coordinate_names[j], "no operation updates it%s",
                j < density->dim ? "" : "; for a discrete parameter, add gibbs, slice-1 or met-1");
    return FUNNEL_OK;
}

static funnel_status setup(const funnel_sample_options *options, Chain *chains, Arena *arena,
                           KernelPlan *plan, funnel_error *error) {
    Shared *shared = plan->shared = ARENA_NEW(arena, Shared, 1);
    Program *program = &shared->program;
    funnel_status status = program_parse(options->sampler, arena, program, error);
    if (!status) status = program_bind(program, chains->density, arena, error);
    if (!status) status = check_coverage(program, arena, error);
    if (status) return status;
    shared->runners = ARENA_NEW(arena, Runner, options->chains);
    while (shared->chain_count < options->chains) {
        Runner *runner = &shared->runners[shared->chain_count];
        walker_init(&runner->walker, &chains[shared->chain_count++], program, arena);
        runner->kept_position = ARENA_NEW(arena, double, runner->walker.size + CACHE_LINE_DOUBLES);
        runner->kept_log_weight = -INFINITY;
    }
    shared->anneals = program_uses(program, &annealing_operation);
    bool thins = program->traits & OPERATION_THINS; /* never with tempering */
    plan->statistic_names = thins ? thinning_names : statistic_names;
    plan->statistic_count = thins ? 5 : 3 + shared->anneals;
    plan->warmup = program->traits & OPERATION_ADAPTS ? ADAPTIVE_WARMUP : WARMUP;
    return FUNNEL_OK;
}

static bool run_to_target(Walker *walker) {
    size_t target = walker->program->schedule.count - 1;
    for (size_t passes = 0; passes <= MOST_PASSES * target; passes++) {
        walker_run(walker, walker->program->body);
        if (walker->level == target) return true;
    }
    return false;
}

static void step(void *context, Chain *chain, bool warming_up, double *statistics) {
    const Shared *shared = context;
    Runner *runner = &shared->runners[chain->index];
    Walker *walker = &runner->walker;
    size_t bytes = walker->size * sizeof(double);
    uint64_t evaluations = chain->evaluations;
    memcpy(runner->kept_position, chain->position, bytes);
    walker->adapting = warming_up;
    walker_start_iteration(walker);
    bool kept = run_to_target(walker);
    if (shared->anneals) {
        statistics[3] = walker->log_weight;
        kept = kept && walker->log_weight + rng_exponential(&chain->rng) > runner->kept_log_weight;
        if (kept) runner->kept_log_weight = walker->log_weight;
        walker->log_weight = 0;
    }
    if (!kept) {
        memcpy(chain->position, runner->kept_position, bytes);
        walker_set_level(walker, shared->program.schedule.count - 1);
    }
    walker_logp(walker);
    const Tally *tally = &walker->tally;
    statistics[0] = tally->proposals ? (double)tally->rejections / (double)tally->proposals : 0;
    statistics[1] = (double)(chain->evaluations - evaluations);
    statistics[2] = tally->divergences > 0;
    if (!(shared->program.traits & OPERATION_THINS)) return;
    statistics[3] = (double)tally->flips;
    statistics[4] = (double)tally->violations;
}

static void transfer_chain(void *context, size_t index, Archive *archive) {
    Runner *runner = &((Shared *)context)->runners[index];
    walker_transfer(&runner->walker, archive);
    walker_transfer_steps(&runner->walker, archive);
    ARCHIVE(archive, runner->kept_log_weight);
}

static void transfer(void *context, Archive *archive) {
    const Shared *shared = context;
    for (size_t i = 0; i < shared->chain_count; i++) transfer_chain(context, i, archive);
}

static void teardown(void *context) {
    Shared *shared = context;
    for (size_t i = 0; i < shared->chain_count; i++) walker_clear(&shared->runners[i].walker);
    program_unbind(&shared->program);
}

const Kernel program_kernel = {.needs = needs,
                               .setup = setup,
                               .step = step,
                               .transfer = transfer,
                               .transfer_chain = transfer_chain,
                               .teardown = teardown};
