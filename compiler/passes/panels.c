/* A panel is a loop over subjects, each with a recurrence in its own rows of some arrays. Those arrays are
 * transposed and that loop goes innermost, so that the subjects take each step side by side. */
#include "compiler/passes/passes.h"

enum { MIN_SUBJECTS = 8 };

typedef struct {
    size_t rows, columns;
} Grid;

typedef struct {
    Ir *ir;
    Map grids, pinned; /* by buffer; a routine reads the pinned ones */
} Panels;

static bool fits_row(Expr column, size_t columns) {
    return column->range.lower >= 0 && column->range.upper < (double)columns;
}

/* Whether each subject reaches its own row alone. */
static bool is_by_rows(Panels *p, const Scope *subjects, const Buffer *buffer, Expr index, Grid *grid) {
    double stride;
    *grid = (Grid){(size_t)subjects->limit->number, buffer->size / (size_t)subjects->limit->number};
    const Grid *known = map_get(&p->grids, buffer, NULL);
    return buffer->memory == MEMORY_WORK && !map_get(&p->pinned, buffer, NULL) &&
           grid->rows * grid->columns == buffer->size && (!known || known->rows == grid->rows) &&
           ir_stride(index, subjects->var, &stride) && stride == (double)grid->columns &&
           fits_row(ir_replace(p->ir, index, subjects->var, p->ir->zero), grid->columns);
}

/* Notes the arrays to transpose. False if the recurrence is no panel. */
static bool find_grids(Panels *p, ActionList group, const Scope *subjects) {
    Ir *ir = p->ir;
    BufferList buffers = {0};

    Grid grid;
    LIST_EACH (action, group) {
        if (!action->value || scope_root(action->scope) != subjects) return false;
        for (const Scope *scope = action->scope; scope; scope = scope->parent)
            if (ir_uses(scope->limit, subjects->var)) return false;
        ExprList loads = {0};
        LIST_PUSH(ir->scratch, loads, ir_load(ir, action->buffer, action->index));
        ir_find_loads(ir, action->value, READS_WORK, &loads);

        LIST_EACH (load, loads) {
            Buffer *buffer = (*load)->buffer;
            if (!buffer) return false;
            if (is_by_rows(p, subjects, buffer, (*load)->in[0], &grid))
                LIST_PUSH(ir->scratch, buffers, buffer);
            else if (buffer->group == action->group)
                return false;
        }
    }
    for (size_t i = 0; i < buffers.count; i++) {
        grid.rows = (size_t)subjects->limit->number;
        grid.columns = buffers.items[i]->size / grid.rows;
        map_put(&p->grids, buffers.items[i], NULL, arena_copy(ir->scratch, &grid, 1, sizeof grid));
    }
    return true;
}

static const Scope *without_root(Ir *ir, Map *copies, const Scope *scope) {
    if (!scope->parent) return NULL;
    const Scope *copy = map_get(copies, scope, NULL);
    if (!copy)
        map_put(copies, scope, NULL, copy = scope_copy(ir, without_root(ir, copies, scope->parent), scope));
    return copy;
}

static void move_inward(Ir *ir, ActionList group, const Scope *subjects) {
    Map copies = {.arena = ir->scratch};
    const Scope *before = NULL, *inner = NULL;
    LIST_EACH (action, group) {
        if (action->scope != before)
            inner = scope_copy(ir, without_root(ir, &copies, action->scope), subjects);
        before = action->scope;
        action->scope = inner;
    }
}

static Expr transposed(Ir *ir, Expr index, const Grid *grid) {
    double columns = (double)grid->columns, stride;
    Expr row = ir->zero, column = index;
    for (const VarSet *set = index->vars; set; set = set->rest) {
        if (!ir_stride(index, set->var, &stride) || fmod(stride, columns) != 0) continue;
        row = ir_add(ir, row, ir_scale(ir, stride / columns, set->var));
        column = ir_replace(ir, column, set->var, ir->zero);
    }
    double first_row = floor(column->range.lower / columns);
    row = ir_plus(ir, row, first_row);
    column = ir_plus(ir, column, -first_row * columns);
    if (!fits_row(column, grid->columns) || !fits_row(row, grid->rows)) {
        row = ir_clamp(ir, ir_scale(ir, 1 / columns, ir_plus(ir, index, 0.5)),
                       ir_constant(ir, (double)grid->rows));
        column = ir_clamp(ir, ir_sub(ir, index, ir_scale(ir, columns, row)), ir_constant(ir, columns));
    }
    return ir_add(ir, ir_scale(ir, (double)grid->rows, column), row);
}

static Expr transpose_rule(Rewriter *rewriter, Expr e) {
    if (!(e->reads & READS_WORK)) return e;
    const Grid *grid = e->buffer ? map_get(rewriter->context, e->buffer, NULL) : NULL;
    return grid
               ? ir_load(rewriter->ir, e->buffer, transposed(rewriter->ir, rewrite(rewriter, e->in[0]), grid))
               : NULL;
}

void pass_panels(Ir *ir, Program *program) {
    Panels p = {ir, {.arena = ir->scratch}, {.arena = ir->scratch}};
    LIST_EACH (action, program->actions) {
        for (int i = 0; action->call && i < action->call->count; i++)
            map_add(&p.pinned, action->call->buffers[i], NULL);
    }
    for (ActionList group = {0}; program_next_group(program, &group);) {
        const Scope *subjects = scope_root(group.items[0].scope);
        if (subjects && scope_is_box(subjects) && subjects->limit->number >= MIN_SUBJECTS &&
            find_grids(&p, group, subjects))
            move_inward(ir, group, subjects);
    }
    if (!p.grids.count) return;
    Rewriter rewriter = rewriter_new(ir, transpose_rule, &p.grids);
    LIST_EACH (action, program->actions) {
        *action = action_rewrite(&rewriter, *action);
        const Grid *grid = action->buffer ? map_get(&p.grids, action->buffer, NULL) : NULL;
        if (grid) action->index = transposed(ir, action->index, grid);
    }
    program_order(ir, program);
}
