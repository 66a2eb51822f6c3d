/* Turns a program into a kernel. A step is placed when first needed, in the outermost block that its
 * operands allow, so it lands just before the loops that it does not depend on. */
#include "compiler/ir/kernel.h"

typedef struct Block {
    struct Block *parent;
    int depth;
    Step head; /* the loop or guard, whose body grows */
    double passes;
} Block;

typedef struct {
    Block *block;
    int reg;
    size_t epoch;
} Place;

typedef struct {
    Ir *ir;
    Kernel *kernel;
    Block *current;
    Map places, writes, cells, allocated;
    Map loads;    /* by buffer of a recurrence, since it was last stored to */
    size_t epoch; /* what read work memory in an earlier one is stale */
} Scheduler;

static Place place(Scheduler *s, Expr e);

static Block *ancestor_at(Block *block, int depth) {
    while (block->depth > depth) block = block->parent;
    return block;
}

static Block *deeper(Block *a, Block *b) {
    return b->depth > a->depth ? b : a;
}

static void append(Scheduler *s, Block *block, Step step) {
    LIST_PUSH(s->ir->arena, block->head.body, step);
    s->kernel->operations += block->passes;
}

static Place remember(Scheduler *s, Expr e, Block *block) {
    Place result = {block, s->kernel->register_count++, s->epoch};
    map_put(&s->places, e, NULL, arena_copy(s->ir->arena, &result, 1, sizeof result));
    return result;
}

static const Place *available(Scheduler *s, Expr e) {
    const Place *known = map_get(&s->places, e, NULL);
    if (known && e->reads & READS_WORK && known->epoch != s->epoch) return NULL;
    return known && ancestor_at(s->current, known->block->depth) == known->block ? known : NULL;
}

static void allocate(Scheduler *s, Buffer *buffer) {
    if (!buffer || buffer->memory == MEMORY_CELL || !map_add(&s->allocated, buffer, NULL)) return;
    if (buffer->memory == MEMORY_WORK) {
        buffer->offset = s->kernel->work_size;
        s->kernel->work_size += (buffer->size / TILE_ROWS + 1) * TILE_ROWS;
    }
    if (buffer->accumulated) LIST_PUSH(s->ir->arena, s->kernel->zeroed, buffer);
}

/* The register of a cell, which is reset before its loop when first met. */
static int cell_register(Scheduler *s, const Buffer *cell) {
    const int *known = map_get(&s->cells, cell, NULL);
    if (known) return *known;
    Block *block = s->current;
    while (block->parent && block->head.scope != cell->reset) block = block->parent;
    int reg = s->kernel->register_count++;
    append(s, block->parent ? block->parent : block, (Step){.kind = STEP_RESET, .cell = reg, .buffer = cell});
    map_put(&s->cells, cell, NULL, arena_copy(s->ir->arena, &reg, 1, sizeof reg));
    return reg;
}

/* The innermost open block that writes the buffer. */
static Block *writer_of(Scheduler *s, const Buffer *buffer) {
    Block *block = s->current;
    while (block->parent && !map_get(&s->writes, block->head.scope, buffer)) block = block->parent;
    return block;
}

static void open_block(Scheduler *s, const Scope *scope) {
    Place limit = place(s, scope->limit);
    Block *block = ARENA_NEW(s->ir->arena, Block, 1);
    *block = (Block){.parent = s->current, .depth = s->current->depth + 1, .passes = s->current->passes};
    block->head = (Step){
        .kind = scope->var ? STEP_LOOP : STEP_GUARD, .in = {limit.reg}, .scope = scope, .node = scope->var};
    if (scope->var) {
        block->head.result = remember(s, scope->var, block).reg;
        block->passes *= (double)ir_extent(scope->var);
    }
    s->current = block;
}

static void close_block(Scheduler *s) {
    Block *block = s->current;
    s->current = block->parent;
    append(s, s->current, block->head);
}

/* Keeps work under the guards that follow the block, where it may be skipped. */
static Block *sink(Scheduler *s, Block *block) {
    while (block != s->current && ancestor_at(s->current, block->depth + 1)->head.kind == STEP_GUARD)
        block = ancestor_at(s->current, block->depth + 1);
    return block;
}

static Place place_reduction(Scheduler *s, Expr e) {
    Ir *ir = s->ir;
    Block *block = ancestor_at(s->current, 0), *resume = s->current;
    for (const VarSet *set = e->vars; set; set = set->rest) block = deeper(block, place(s, set->var).block);
    ExprList loads = {0};
    ir_find_loads(ir, e, READS_WORK | READS_PENDING, &loads);
    LIST_EACH (load, loads) {
        block = deeper(block, writer_of(s, (*load)->buffer));
    }
    Expr var = available(s, e->in[0]) ? ir_variable(ir, e->in[0]->range) : e->in[0];
    s->current = block = sink(s, block);
    Step update = {.kind = e->op == OP_SUM ? STEP_ADD : STEP_RAISE,
                   .cell = s->kernel->register_count++,
                   .buffer = ir_cell(ir, "sum", NULL),
                   .node = ir->zero,
                   .in = {place(s, ir->zero).reg}};
    append(s, block,
           (Step){.kind = STEP_RESET,
                  .cell = update.cell,
                  .buffer = update.buffer,
                  .start = e->op == OP_SUM ? 0 : -INFINITY});
    open_block(s, scope_copy(ir, NULL, &(Scope){.var = var, .limit = e->in[1], .parallel = true}));
    update.in[1] = place(s, ir_replace(ir, e->in[2], e->in[0], var)).reg;
    append(s, s->current, update);
    close_block(s);
    Place result = remember(s, e, block);
    append(s, block,
           (Step){.kind = STEP_LOAD,
                  .result = result.reg,
                  .in = {update.in[0]},
                  .cell = update.cell,
                  .buffer = update.buffer,
                  .node = e});
    s->current = resume;
    return result;
}

static void note_load(Scheduler *s, Expr load) {
    ExprList *loads = map_get(&s->loads, load->buffer, NULL);
    if (!loads) map_put(&s->loads, load->buffer, NULL, loads = ARENA_NEW(s->ir->scratch, ExprList, 1));
    LIST_PUSH(s->ir->scratch, *loads, load);
}

/* An arm that is not taken may have read this element too early. What follows must read it again. */
static void note_store(Scheduler *s, const Action *store) {
    ExprList *loads = map_get(&s->loads, store->buffer, NULL);
    for (size_t i = 0; loads && i < loads->count; i++) {
        double read_at, stored_at;
        bool is_other = ir_without_offset(loads->items[i]->in[0], &read_at) ==
                            ir_without_offset(store->index, &stored_at) &&
                        read_at < stored_at;
        s->epoch += !is_other;
    }
    if (loads) loads->count = 0;
}

static Place place(Scheduler *s, Expr e) {
    const Place *known = available(s, e);
    if (known) return *known;
    if (e->op == OP_VAR) ir_fail(s->ir, "internal error: a variable is used outside its loop");
    if (ir_is_binder(e)) return place_reduction(s, e);
    Step step = {.kind = e->op == OP_LOAD ? STEP_LOAD : STEP_COMPUTE, .node = e, .buffer = e->buffer};
    Block *block = e->buffer ? writer_of(s, e->buffer) : ancestor_at(s->current, 0);
    for (int i = 0; i < e->arity; i++) {
        Place operand = place(s, e->in[i]);
        step.in[i] = operand.reg;
        block = deeper(block, operand.block);
    }
    if (e->arity) block = sink(s, block);
    allocate(s, e->buffer);
    if (e->buffer && e->buffer->group) note_load(s, e);
    if (e->buffer && e->buffer->memory == MEMORY_CELL) step.cell = cell_register(s, e->buffer);
    Place result = remember(s, e, block);
    step.result = result.reg;
    append(s, block, step);
    return result;
}

static const int *place_all(Scheduler *s, const Expr *values, size_t count) {
    int *registers = ARENA_NEW(s->ir->arena, int, count);
    for (size_t i = 0; i < count; i++) registers[i] = place(s, values[i]).reg;
    return registers;
}

static void place_action(Scheduler *s, const Action *action) {
    static const StepKind kinds[] = {[ACTION_STORE] = STEP_STORE,
                                     [ACTION_ADD] = STEP_ADD,
                                     [ACTION_ADD_LOG] = STEP_ADD_LOG,
                                     [ACTION_CALL] = STEP_CALL,
                                     [ACTION_VISIT] = STEP_VISIT};
    Step step = {.kind = kinds[action->kind],
                 .buffer = action->buffer,
                 .node = action->index,
                 .call = action->call,
                 .visit = action->visit};
    if (action->call) {
        step.arguments = place_all(s, action->call->offsets, action->call->count);
        for (int i = 0; i < action->call->count; i++) allocate(s, action->call->buffers[i]);
    } else if (action->visit) {
        step.arguments = place_all(s, action->visit->values, action->visit->count);
    } else {
        step.in[0] = place(s, action->index).reg;
        step.in[1] = place(s, action->value).reg;
        allocate(s, action->buffer);
        if (action->buffer->memory == MEMORY_CELL) step.cell = cell_register(s, action->buffer);
    }
    append(s, s->current, step);
    if (action->kind == ACTION_STORE && action->group) note_store(s, action);
}

static void move_to(Scheduler *s, const Scope *scope) {
    const Scope *common = scope_common(s->current->head.scope, scope);
    while (s->current->parent && s->current->head.scope != common) close_block(s);
    if (!scope || scope == common) return;
    move_to(s, scope->parent);
    open_block(s, scope);
}

Kernel *kernel_schedule(Ir *ir, const Program *program) {
    Map empty = {.arena = ir->scratch};
    Block top = {.passes = 1};
    Scheduler s = {ir, ARENA_NEW(ir->arena, Kernel, 1), &top, empty, empty, empty, empty, empty, 0};
    LIST_EACH (action, program->actions) {
        Buffer *written[CALL_MAX_OPERANDS];
        for (int i = action_writes(action, written); i-- > 0;)
            for (const Scope *scope = action->scope; scope; scope = scope->parent)
                map_add(&s.writes, scope, written[i]);
    }
    LIST_EACH (action, program->actions) {
        move_to(&s, action->scope);
        place_action(&s, action);
    }
    move_to(&s, NULL);
    s.kernel->result = place(&s, program->result ? program->result : ir->zero).reg;
    s.kernel->steps = top.head.body;
    return s.kernel;
}
