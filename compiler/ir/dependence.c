/* Whether the passes of a loop within a recurrence can run side by side. */
#include "compiler/ir/program.h"

/* The index within one pass of the enclosing loops, or null if they move it otherwise than they move `other`.
 */
static Expr within_pass(Ir *ir, const Scope *loop, Expr index, Expr other) {
    for (const Scope *scope = loop->parent; scope; scope = scope->parent) {
        double stride, other_stride;
        if (!scope->var) continue;
        if (!ir_stride(index, scope->var, &stride) || !ir_stride(other, scope->var, &other_stride) ||
            stride != other_stride)
            return NULL;
        index = ir_replace(ir, index, scope->var, ir->zero);
    }
    return index;
}

static bool stays_apart(Ir *ir, const Scope *loop, Expr written, Expr read) {
    double stride;
    if (!ir_stride(written, loop->var, &stride) || stride == 0) return false;
    if (written == read) return true;
    Expr a = within_pass(ir, loop, written, read), b = within_pass(ir, loop, read, written);
    return a && b && (a->range.upper < b->range.lower || b->range.upper < a->range.lower);
}

bool loop_is_independent(Ir *ir, ActionList body) {
    LIST_EACH (reader, body) {
        if (!reader->value || reader->scope != body.items[0].scope) return false;
        ExprList loads = action_loads(ir, reader);
        LIST_EACH (load, loads) {
            LIST_EACH (writer, body) {
                if (writer->buffer == (*load)->buffer &&
                    !stays_apart(ir, reader->scope, writer->index, (*load)->in[0]))
                    return false;
            }
        }
    }
    return true;
}
