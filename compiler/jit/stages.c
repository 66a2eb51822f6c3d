/* A processor overlaps the passes of a loop only as far as its queue of waiting operations reaches, so a body
 * with a long chain of them leaves most of its units idle. Such a loop runs over a block of rows in several
 * short stages, which hand their values on through the stack. */
#include "compiler/jit/emit.h"

/* Measured on Zen 5. A block's values stay in the first cache. */
enum { STAGE_CYCLES = 40, BLOCK_VECTORS = 32, MIN_PASSES = 400, MIN_VECTORS = 6, MAX_STEPS = 320 };

typedef struct Value {
    const Step *step;
    struct Value *operands[3]; /* those of the body */
    int stage, cycles;         /* the earliest, and how far into that stage it is ready */
    int made_in, present_in;   /* stages, counted from 1 */
    Llvm made, handover;
} Value;

typedef struct {
    Llvm row, end; /* the place in the block, and the instruction after the body */
} Stage;

typedef struct {
    Emitter *e;
    Value *values;
    Stage *stages;
    int current;
    size_t handovers;
} Stager;

static bool is_contiguous(const Step *load, Expr var) {
    double stride;
    return ir_stride(load->node->in[0], var, &stride) && stride == 1;
}

static int latency(const Step *step, Expr var) {
    if (step->kind != STEP_COMPUTE) return step->kind == STEP_LOAD && !is_contiguous(step, var) ? 15 : 0;
    if (ir_is_data(step->node)) return 0;
    int cost = step->node->op < OP_CONSTANT ? op_info[step->node->op].cost : op_info[OP_POW].cost;
    return 2 * cost + 1;
}

/* It stays in its earliest stage; cheaper steps wait until they are needed. */
static bool is_anchor(const Step *step, Expr var) {
    return step_writes(step) || latency(step, var) > 2 * op_info[OP_DIV].cost;
}

static bool is_straight(Emitter *e, StepList body) {
    Map written = {.arena = e->arena};
    LIST_EACH (step, body) {
        if (step->scope || step->kind == STEP_RESET) return false;
        if (step_writes(step)) map_add(&written, step->buffer, NULL);
    }
    LIST_EACH (step, body) {
        if (step->kind == STEP_LOAD && map_get(&written, step->buffer, NULL)) return false;
    }
    return true;
}

/* Gives the number of stages. */
static int plan(Emitter *e, const Step *loop, Value *values) {
    Map by_register = {.arena = e->arena};
    int last = 0;
    for (size_t i = 0; i < loop->body.count; i++) {
        const Step *step = &loop->body.items[i];
        Value *value = &values[i];
        *value = (Value){.step = step, .stage = 1};
        for (int k = 0; k < step_arity(step); k++) {
            Value *operand = value->operands[k] = map_get(&by_register, &e->registers[step->in[k]], NULL);
            if (operand && (operand->stage != value->stage ? operand->stage > value->stage
                                                           : operand->cycles > value->cycles)) {
                value->stage = operand->stage;
                value->cycles = operand->cycles;
            }
        }
        if (value->cycles >= STAGE_CYCLES && !step_writes(step)) {
            value->stage++;
            value->cycles = 0;
        }
        value->cycles += latency(step, loop->node);
        if (!step_writes(step)) map_put(&by_register, &e->registers[step->result], NULL, value);
        last = value->stage > last ? value->stage : last;
    }
    return last;
}

static Llvm handover_address(Stager *s, Llvm handover, int stage) {
    return LLVMBuildInBoundsGEP2(s->e->builder, s->e->real, handover, &s->stages[stage].row, 1, "");
}

/* Goes back to the stage that made the value, to store it. */
static void hand_over(Stager *s, Value *value) {
    Emitter *e = s->e;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->builder);
    /* The odd length keeps the arrays in different sets of the cache. */
    if (s->handovers == e->handovers.count)
        LIST_PUSH(e->arena, e->handovers, emit_stack_array(e, e->vector, BLOCK_VECTORS + 1));
    value->handover = e->handovers.items[s->handovers++];
    LLVMPositionBuilderBefore(e->builder, s->stages[value->made_in].end);
    LLVMBuildStore(e->builder, value->made, handover_address(s, value->handover, value->made_in));
    LLVMPositionBuilderAtEnd(e->builder, here);
}

static bool is_worth_keeping(const Emitter *e, const Step *step) {
    const Operand *operand = &e->registers[step->result];
    if (operand->type != TYPE_REAL || !operand->varies) return false;
    return step->kind == STEP_LOAD ? !is_contiguous(step, e->loop.step->node) : step->node->op != OP_NEG;
}

static void provide(Stager *s, Value *value) {
    Emitter *e = s->e;
    if (!value || value->present_in == s->current) return;
    value->present_in = s->current;
    if (value->made) {
        if (!value->handover) hand_over(s, value);
        e->registers[value->step->result].value =
            LLVMBuildLoad2(e->builder, e->vector, handover_address(s, value->handover, s->current), "");
        return;
    }
    for (int k = 0; k < 3; k++) provide(s, value->operands[k]);
    emit_step(e, value->step);
    if (step_writes(value->step) || !is_worth_keeping(e, value->step)) return;
    value->made = e->registers[value->step->result].value;
    value->made_in = s->current;
}

static void emit_stage(Stager *s, Llvm block, Llvm block_end, Llvm end) {
    Emitter *e = s->e;
    const Step *loop = e->loop.step;
    StepList anchors = {0};
    LIST(Value *) values = {0};
    for (Value *value = s->values; value < s->values + loop->body.count; value++) {
        if (value->stage != s->current || !is_anchor(value->step, loop->node)) continue;
        LIST_PUSH(e->arena, anchors, *value->step);
        LIST_PUSH(e->arena, values, value);
    }
    if (!values.count) return;
    Circuit circuit = circuit_open(e, block, carried_by(e, anchors, true));
    s->stages[s->current].row = LLVMBuildNSWSub(e->builder, circuit.counter, block, "");
    begin_lanes(e, circuit.counter, end);
    LIST_EACH (value, values) {
        provide(s, *value);
    }
    s->stages[s->current].end = circuit_close(e, circuit, e->width, block_end);
}

bool emit_in_stages(Emitter *e, Llvm first, Llvm end) {
    const Step *loop = e->loop.step;
    int64_t rows = (int64_t)BLOCK_VECTORS * e->width, extent = (int64_t)ir_extent(loop->node);
    if (e->passes < MIN_PASSES || extent < (int64_t)MIN_VECTORS * e->width || loop->body.count > MAX_STEPS ||
        !is_straight(e, loop->body))
        return false;
    Stager s = {e, .values = ARENA_NEW(e->arena, Value, loop->body.count)};
    int count = plan(e, loop, s.values);
    if (count < 2) return false;
    s.stages = ARENA_NEW(e->arena, Stage, count + 1);
    Circuit blocks = circuit_open(e, first, carried_by(e, loop->body, true));
    e->loop.preheader_end = blocks.entering;
    Llvm block = extent > rows ? blocks.counter : first;
    Llvm block_end =
        extent > rows
            ? emit_math(e, "llvm.smin", LLVMBuildNSWAdd(e->builder, block, emit_int(e, rows), ""), end, NULL)
            : end;
    for (s.current = 1; s.current <= count; s.current++) emit_stage(&s, block, block_end, end);
    circuit_close(e, blocks, rows, extent > rows ? end : NULL);
    return true;
}
