#include "compiler/jit/linkage.h"

#include "runtime/simd/kernels.h"
#include "runtime/support/crew.h"

#include <float.h>
#include <string.h>

#define X(name, text, arity, is_step, cost, value)             \
    static double apply_##name(double a, double b, double c) { \
        (void)b, (void)c;                                      \
        return value;                                          \
    }
IR_SCALAR_OPS(X)
#undef X

typedef double Ternary(double, double, double);

const void *linkage_function(Expr node) {
#define X(name, ...) apply_##name,
    static Ternary *const functions[] = {IR_SCALAR_OPS(X)};
#undef X
    if (node->op == OP_NATIVE) return node->function->native->unary;
    if (node->op == OP_EXP || node->op == OP_LOG) return node->op == OP_EXP ? exp : log;
    return node->op < OP_CONSTANT && op_info[node->op].cost > op_info[OP_SQRT].cost ? functions[node->op]
                                                                                    : NULL;
}

/* `lanes` holds a vector for each of three operands, and the results replace the first. */
static void apply_lanes(const void *function, int64_t arity, int64_t count, double *lanes) {
    if (function == sin || function == cos) {
        kernels()->wave((size_t)count, function == sin, lanes);
        return;
    }
    NativeFunction native = {.arity = (int)arity, .unary = function};
    for (int64_t i = 0; i < count; i++)
        lanes[i] = function_apply(&native, lanes[i], lanes[TILE_ROWS + i], lanes[2 * TILE_ROWS + i]);
}

/* With one logarithm, unless the product leaves the range of a double. */
static double sum_logs(const double *values, int64_t count) {
    double sum = 0, product = 1;
    for (int64_t i = 0; i < count; i++) {
        double next = product * values[i];
        if (next >= DBL_MIN && next <= DBL_MAX)
            product = next;
        else
            sum += log(values[i]);
    }
    return sum + log(product);
}

/* Each value is from 0 to 2^120. */
static double sum_log1ps(const double *values, int64_t count) {
    double excess = 0;
    for (int64_t i = 0; i < count; i++) excess += values[i] * (1 + excess);
    return log1p(excess);
}

static void fold_lanes(double *totals, const double *lanes, int64_t count, int64_t width) {
    for (int64_t i = 0; i < count; i++) {
        double sum = 0;
        for (int64_t lane = 0; lane < width; lane++) sum += lanes[i * width + lane];
        totals[i] += sum;
    }
}

typedef struct {
    double values[TILE_ROWS];
    int32_t places[TILE_ROWS];
} Scattered;

static void add_lanes(double *array, int64_t count, const Scattered *lanes) {
    for (int64_t i = 0; i < count; i++) array[lanes->places[i]] += lanes->values[i];
}

static void store_lanes(double *array, int64_t count, const Scattered *lanes) {
    for (int64_t i = 0; i < count; i++) array[lanes->places[i]] = lanes->values[i];
}

CALLS_GENERATED_CODE static void run_part(void *context, size_t index) {
    const Parts *p = context;
    size_t first = index * p->passes, end = first + p->passes;
    double *own = memset(p->own + index * p->size, 0, p->summed * sizeof *own);
    p->function(p->input, p->output, p->work, p->state, p->table, own, p->invariants, first,
                end < p->total ? end : p->total);
}

/* Leaves the sums in the first part's memory. */
static void run_parts(Parts *parts) {
    size_t count = (parts->total + parts->passes - 1) / parts->passes;
    Crew *crew;
    memcpy(&crew, &parts->state[STATE_CREW], sizeof crew);
    crew_run(crew, count, run_part, parts);
    for (size_t i = 1; i < count; i++)
        kernels()->axpy(parts->summed, 1, parts->own + i * parts->size, parts->own);
}

static void link_address(Linkage *linkage, const void *address) {
    Arena *arena = linkage->slots.arena;
    if (!address || map_get(&linkage->slots, address, NULL)) return;
    map_put(&linkage->slots, address, NULL, arena_copy(arena, &linkage->table.count, 1, sizeof(size_t)));
    LIST_PUSH(arena, linkage->table, address);
}

static void link_steps(Linkage *linkage, StepList steps) {
    LIST_EACH (step, steps) {
        if (step->kind == STEP_COMPUTE) link_address(linkage, linkage_function(step->node));
        if (step->buffer) link_address(linkage, linkage_data(step->buffer));
        if (step->call) {
            link_address(linkage, step->call->is_adjoint ? step->call->routine->adjoint
                                                         : step->call->routine->forward);
            link_address(linkage, step->call->context);
            for (int i = 0; i < step->call->count; i++)
                link_address(linkage, step->call->buffers[i] ? linkage_data(step->call->buffers[i]) : NULL);
        }
        link_steps(linkage, step->body);
    }
}

Linkage linkage_new(Arena *arena, const Kernel *kernel) {
    Linkage linkage = {.slots = {.arena = arena}};
    const void *fixed[LINK_FIXED] = {
        [LINK_APPLY_LANES] = apply_lanes, [LINK_SUM_LOGS] = sum_logs,   [LINK_SUM_LOG1PS] = sum_log1ps,
        [LINK_FOLD_LANES] = fold_lanes,   [LINK_ADD_LANES] = add_lanes, [LINK_STORE_LANES] = store_lanes,
        [LINK_RUN_PARTS] = run_parts};
    for (int i = 0; i < LINK_FIXED; i++) link_address(&linkage, fixed[i]);
    link_steps(&linkage, kernel->steps);
    return linkage;
}

size_t linkage_slot(const Linkage *linkage, const void *address) {
    return *(const size_t *)map_get(&linkage->slots, address, NULL);
}
