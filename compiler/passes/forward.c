/* An array that one loop fills, and that loops of the same length read pass for pass, needs no memory. Its
 * value, its uses and their adjoints can then share one loop. */
#include "compiler/passes/passes.h"

enum { MAX_WRITERS = 16, MAX_DEPTH = 200 };

typedef struct {
    LIST(Action *) writers;
    bool must_stay;
} Array;

typedef struct {
    Map arrays; /* by buffer */
    const Action *reader;
} Forwarder;

/* The store of the very element, in the same pass, that the reader loads. */
static const Action *source_of(Ir *ir, const Array *array, const Action *reader, Expr load) {
    if (array->must_stay || !action_is_simple_loop(reader)) return NULL;
    LIST_EACH (writer, array->writers) {
        const Scope *loop = (*writer)->scope;
        if (loop->limit == reader->scope->limit &&
            ir_replace(ir, (*writer)->index, loop->var, reader->scope->var) == load->in[0])
            return *writer;
    }
    return NULL;
}

static Expr forward_rule(Rewriter *rewriter, Expr e) {
    const Forwarder *forwarder = rewriter->context;
    if (!(e->reads & READS_WORK)) return e;
    const Array *array = e->buffer ? map_get(&forwarder->arrays, e->buffer, NULL) : NULL;
    const Action *source = array ? source_of(rewriter->ir, array, forwarder->reader, e) : NULL;
    if (!source || source->value->depth > MAX_DEPTH) return NULL;
    return ir_replace(rewriter->ir, source->value, source->scope->var, forwarder->reader->scope->var);
}

static void note_reads(Ir *ir, const Map *arrays, const Action *action) {
    ExprList loads = action_loads(ir, action);
    for (int i = 0; action->call && i < action->call->count; i++) {
        Array *array = map_get(arrays, action->call->buffers[i], NULL);
        if (array) array->must_stay = true;
    }
    LIST_EACH (load, loads) {
        Array *array = map_get(arrays, (*load)->buffer, NULL);
        if (array && !source_of(ir, array, action, *load)) array->must_stay = true;
    }
}

void pass_forward(Ir *ir, Program *program) {
    Forwarder forwarder = {.arrays = {.arena = ir->scratch}};
    LIST_EACH (action, program->actions) {
        if (action->kind != ACTION_STORE || action->buffer->memory != MEMORY_WORK) continue;
        Array *array = map_get(&forwarder.arrays, action->buffer, NULL);
        array = array ? array : ARENA_NEW(ir->scratch, Array, 1);
        LIST_PUSH(ir->scratch, array->writers, action);
        array->must_stay |= !action_is_simple_loop(action) || array->writers.count > MAX_WRITERS;
        map_put(&forwarder.arrays, action->buffer, NULL, array);
    }
    LIST_EACH (action, program->actions) {
        note_reads(ir, &forwarder.arrays, action);
    }
    LIST_EACH (action, program->actions) {
        forwarder.reader = action;
        Rewriter rewriter = rewriter_new(ir, forward_rule, &forwarder);
        if (action_is_simple_loop(action)) action->value = rewrite(&rewriter, action->value);
    }
}
