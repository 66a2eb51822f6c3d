/* A long loop becomes a function of a range of passes, so that threads can share it. The parts are fixed by
 * the kernel, each sums in memory of its own, and those sums are added in order, so the result does not
 * depend on the threads. */
#include "compiler/jit/emit.h"

/* A part's passes fill whole blocks of any vector loop. */
enum { PASS_MULTIPLE = 256 };

typedef struct {
    const Buffer *buffer;
    Range places;
    Buffer *copy;
} Copy;

typedef struct {
    Emitter *e;
    const Step *loop;
    Map read, written, listed;
    LIST(int) inputs;
    LIST(const Step *) sums;      /* an update of each cell that outlasts the loop */
    LIST(const Step *) additions; /* to elements that belong to one pass */
    LIST(Copy) copies;
    Map copied; /* the other additions */
    bool is_serial;
} Survey;

static bool belongs_to_pass(Survey *s, const Step *add) {
    double offset;
    if (ir_without_offset(add->node, &offset) != s->loop->node) return false;
    LIST_EACH (other, s->additions) {
        Range a = add->node->range, b = (*other)->node->range;
        if ((*other)->buffer == add->buffer && (*other)->node != add->node && a.lower <= b.upper &&
            b.lower <= a.upper)
            return false;
    }
    LIST_PUSH(s->e->arena, s->additions, add);
    return true;
}

static Copy *copy_of(Survey *s, const Buffer *buffer) {
    LIST_EACH (copy, s->copies) {
        if (copy->buffer == buffer) return copy;
    }
    LIST_PUSH(s->e->arena, s->copies, (Copy){buffer, RANGE_EMPTY, NULL});
    return &s->copies.items[s->copies.count - 1];
}

static void survey_write(Survey *s, const Step *step) {
    Emitter *e = s->e;
    if (updates_cell(step)) {
        Cell *cell = &e->cells[step->cell];
        s->is_serial |= cell->is_largest;
        if (cell->live && map_add(&s->listed, cell, NULL)) LIST_PUSH(e->arena, s->sums, step);
        return;
    }
    map_add(&s->written, step->buffer, NULL);
    s->is_serial |= map_get(&s->read, step->buffer, NULL) != NULL;
    if (step->kind == STEP_STORE || belongs_to_pass(s, step)) return;
    Copy *copy = copy_of(s, step->buffer);
    copy->places = range_union(copy->places, step->node->range);
    map_add(&s->copied, step, NULL);
}

static void survey(Survey *s, StepList steps) {
    Emitter *e = s->e;
    LIST_EACH (step, steps) {
        for (int k = 0; k < step_arity(step); k++) {
            const Operand *input = &e->registers[step->in[k]];
            if (input->step && map_add(&s->listed, input, NULL)) LIST_PUSH(e->arena, s->inputs, step->in[k]);
        }
        s->is_serial |= step->call != NULL;
        if (step_writes(step)) survey_write(s, step);
        if (step->kind == STEP_LOAD && step->buffer->memory == MEMORY_CELL) {
            s->is_serial |= e->cells[step->cell].live;
        } else if (step->kind == STEP_LOAD) {
            map_add(&s->read, step->buffer, NULL);
            s->is_serial |= map_get(&s->written, step->buffer, NULL) != NULL;
        }
        survey(s, step->body);
    }
}

static size_t copy_size(const Copy *copy) {
    return (size_t)(copy->places.upper - copy->places.lower) + 1;
}

/* A part's memory begins with its cells' totals and then its copies. Gives their size. */
static size_t lay_out(Survey *s) {
    size_t size = s->sums.count;
    LIST_EACH (copy, s->copies) {
        copy->copy = ARENA_NEW(s->e->arena, Buffer, 1);
        *copy->copy = (Buffer){.memory = MEMORY_PART, .offset = size - (size_t)copy->places.lower};
        size += copy_size(copy);
    }
    return size;
}

static StepList redirected(Survey *s, StepList steps) {
    StepList copies = {arena_copy(s->e->arena, steps.items, steps.count, sizeof(Step)), steps.count,
                       steps.count};
    for (size_t i = 0; i < steps.count; i++) {
        Step *step = &copies.items[i];
        if (map_get(&s->copied, &steps.items[i], NULL)) step->buffer = copy_of(s, step->buffer)->copy;
        if (step->body.count) step->body = redirected(s, step->body);
    }
    return copies;
}

static Llvm slot(Emitter *e, Llvm array, size_t index) {
    return LLVMBuildInBoundsGEP2(e->builder, e->real, array, (Llvm[]){emit_int(e, (int64_t)index)}, 1, "");
}

/* Emits the PartFunction, and gives its emitter. */
static Emitter emit_part(Survey *s, size_t summed, double share) {
    enum { INPUTS = MEMORY_PART + 1, FIRST, END };
    Emitter *outer = s->e, part = *outer, *e = &part;
    LLVMBasicBlockRef resume = LLVMGetInsertBlock(e->builder);
    LLVMTypeRef types[END + 1];
    for (int i = 0; i <= END; i++) types[i] = i < FIRST ? e->pointer : e->integer;
    begin_function(e, "part", LLVMFunctionType(LLVMVoidTypeInContext(e->context), types, END + 1, false));
    LLVMSetLinkage(e->function, LLVMInternalLinkage);
    e->own_memory = MEMORY_PART;
    e->work_size = (summed / TILE_ROWS + 1) * TILE_ROWS;
    e->passes = share;
    for (size_t i = 0; i < s->inputs.count; i++) {
        Operand *input = &e->registers[s->inputs.items[i]];
        *input = outer->registers[s->inputs.items[i]];
        if (!LLVMIsConstant(input->value))
            input->value = LLVMBuildLoad2(e->builder, LLVMTypeOf(input->value),
                                          slot(e, LLVMGetParam(e->function, INPUTS), i), "");
    }
    LIST_EACH (sum, s->sums) {
        cell_reset(e, *sum);
    }
    Step loop = *s->loop;
    loop.body = redirected(s, loop.body);
    emit_passes(e, &loop, LLVMGetParam(e->function, FIRST), LLVMGetParam(e->function, END));
    for (size_t i = 0; i < s->sums.count; i++)
        LLVMBuildStore(e->builder, cell_total(e, s->sums.items[i]).value,
                       slot(e, LLVMGetParam(e->function, MEMORY_PART), i));
    LLVMBuildRetVoid(e->builder);
    LLVMPositionBuilderAtEnd(e->builder, resume);
    return part;
}

/* Fills a Parts on the stack, calls it, and gives the memory that holds the sums. */
static Llvm call_parts(Survey *s, const Emitter *part, size_t summed, size_t passes) {
    Emitter *e = s->e;
    size_t total = (size_t)s->loop->scope->limit->number,
           size = (part->work_size / TILE_ROWS + 1) * TILE_ROWS;
    Llvm own = slot(e, LLVMGetParam(e->function, MEMORY_WORK), e->work_size);
    e->work_size += size * ((total + passes - 1) / passes);
    Llvm fields[] = {part->function,
                     LLVMGetParam(e->function, MEMORY_INPUT),
                     LLVMGetParam(e->function, MEMORY_OUTPUT),
                     LLVMGetParam(e->function, MEMORY_WORK),
                     LLVMGetParam(e->function, MEMORY_STATE),
                     LLVMGetParam(e->function, MEMORY_STATIC),
                     own,
                     emit_int(e, (int64_t)total),
                     emit_int(e, (int64_t)passes),
                     emit_int(e, (int64_t)size),
                     emit_int(e, (int64_t)summed)};
    enum { FIELDS = sizeof fields / sizeof *fields };
    _Static_assert(sizeof(Parts) == FIELDS * sizeof(double), "each field takes a slot");
    Llvm parts = emit_stack_array(e, e->real, FIELDS + s->inputs.count);
    for (size_t i = 0; i < FIELDS + s->inputs.count; i++) {
        Llvm value = i < FIELDS ? fields[i] : e->registers[s->inputs.items[i - FIELDS]].value;
        if (i < FIELDS || !LLVMIsConstant(value)) LLVMBuildStore(e->builder, value, slot(e, parts, i));
    }
    emit_call(e, LINK_RUN_PARTS, LLVMVoidTypeInContext(e->context), &parts, 1);
    return own;
}

bool emit_in_parts(Emitter *e, const Step *loop) {
    if (e->own_memory != MEMORY_WORK || e->passes != 1 || e->loop.step ||
        !ir_is_constant(loop->scope->limit) || loop->scope->reversed)
        return false;
    double nanoseconds = kernel_nanoseconds(&(Kernel){.steps = {(Step *)loop, 1, 1}});
    if (nanoseconds < 2 * PART_NANOSECONDS) return false;
    Map empty = {.arena = e->arena};
    Survey s = {e, loop, empty, empty, empty, .copied = empty};
    survey(&s, loop->body);
    size_t summed = lay_out(&s);
    /* Clearing and adding a number costs about half a nanosecond, and may take a tenth of the time. */
    double total = loop->scope->limit->number, multiple = is_vector_loop(e, loop) ? PASS_MULTIPLE : 1;
    double count = floor(
        fmin(fmin(MAX_PARTS, nanoseconds / PART_NANOSECONDS), nanoseconds / (5 * (double)(summed + 1))));
    count = count < 2 ? 1 : 2 * floor(count / 2);
    double passes = ceil(total / count / multiple) * multiple;
    if (s.is_serial || passes >= total) return false;

    Emitter part = emit_part(&s, summed, passes / total);
    Llvm sums = call_parts(&s, &part, summed, (size_t)passes);
    size_t at = 0;
    LIST_EACH (sum, s.sums) {
        Llvm *scalar = &e->cells[(*sum)->cell].parts[PART_SCALAR];
        *scalar = LLVMBuildFAdd(e->builder, *scalar,
                                LLVMBuildLoad2(e->builder, e->real, slot(e, sums, at++), ""), "");
    }
    LIST_EACH (copy, s.copies) {
        Llvm arguments[] = {emit_address(e, copy->buffer, emit_int(e, (int64_t)copy->places.lower)),
                            slot(e, sums, at), emit_int(e, (int64_t)copy_size(copy)), emit_int(e, 1)};
        emit_call(e, LINK_FOLD_LANES, LLVMVoidTypeInContext(e->context), arguments, 4);
        at += copy_size(copy);
    }
    return true;
}
