/* A nest with short rows wastes lanes on each of them. If it reaches its arrays by position alone, as a
 * matrix that is filled element by element does, it runs as one loop. */
#include "compiler/interp/interp.h"
#include "compiler/passes/passes.h"

enum { MAX_ROW = 100, MAX_CELLS = 1000000 };

typedef struct {
    const Scope *nest;
    Expr position, counter;
    bool failed;
} Flattener;

static Expr by_position(Ir *ir, Flattener *f, Expr e) {
    e = ir_replace(ir, e, f->position, f->counter);
    return scope_needed(f->nest, e) ? NULL : e;
}

static Expr flatten_rule(Rewriter *rewriter, Expr e) {
    Flattener *f = rewriter->context;
    Ir *ir = rewriter->ir;
    if (f->failed || !scope_needed(f->nest, e)) return e;
    if (!ir_is_data(e) && e->op != OP_LOAD && !ir_is_binder(e)) return NULL;
    Expr flat = by_position(ir, f, e);
    if (flat) return flat;
    f->failed = !ir_is_data(e);
    if (f->failed) return e;
    return ir_load(ir, interp_tabulate(ir, f->nest, e), f->counter);
}

static bool is_short_nest(const Action *action) {
    const Scope *nest = action->scope;
    return nest && nest->parent && action->value && !action->group && scope_is_box(nest) &&
           nest->limit->number <= MAX_ROW && scope_volume(nest) > 0 && scope_volume(nest) <= MAX_CELLS;
}

void pass_flatten(Ir *ir, Program *program) {
    LIST_EACH (action, program->actions) {
        if (!is_short_nest(action)) continue;
        const Scope *loop = scope_loop(ir, NULL, ir_constant(ir, scope_volume(action->scope)));
        Flattener f = {action->scope, scope_position(ir, action->scope), loop->var, false};
        Rewriter rewriter = rewriter_new(ir, flatten_rule, &f);
        Expr index = by_position(ir, &f, action->index),
             value = index ? rewrite(&rewriter, action->value) : NULL;
        if (!index || f.failed) continue;
        action->scope = loop;
        action->index = index;
        action->value = value;
    }
}
