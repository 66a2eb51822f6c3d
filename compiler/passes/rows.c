/* Splits each term into its additive pieces. A piece that is data, or data times an invariant, is summed
 * now; a square of a linear form is reduced by QR; the rest runs over a table whose equal rows are merged. */
#include "compiler/interp/interp.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/table.h"

#include <string.h>

enum { MIN_ROWS = 16, MAX_CHOICES = 2, MAX_ROWS = 200000000, MAX_FLATTENED_CELLS = 50000000 };

/* Merging must pay for the weights, and for a logarithm per row in place of a running product. */
static const double MERGE_BELOW = 0.6, SEPARATE_BELOW = 0.25;

typedef struct {
    Ir *ir;
    Arena *scratch;
    ActionList out;
    Action term;
    const Scope *guard; /* on unknowns, around all that is emitted */
    size_t rows;
    Table table;
    LeafList leaves;
} Rows;

static void emit(Rows *r, const Scope *scope, Expr value) {
    if (value != r->ir->zero)
        LIST_PUSH(r->ir->arena, r->out,
                  action_add(r->guard ? scope_under(r->ir, scope, r->guard) : scope, r->term.buffer,
                             r->ir->zero, value));
}

/* The leaves of `e`, numbered from 0, and where their columns are in the term's table. */
static LeafList own_leaves(Rows *r, Expr e, ColumnList *columns) {
    LeafList own = {0};
    Map listed = {.arena = r->scratch};
    LIST_EACH (leaf, r->leaves) {
        map_put(&listed, leaf->e, NULL, leaf);
    }
    leaves_find(r->ir, r->term.scope, e, &own);
    LIST_EACH (leaf, own) {
        const Leaf *shared = map_get(&listed, leaf->e, NULL);
        for (size_t k = 0; k < leaf->width; k++) LIST_PUSH(r->scratch, *columns, shared->column + k);
    }
    return own;
}

/* Neighbouring rows that add to one element wait for each other. */
static bool has_runs(const Rows *r, LeafList own, ColumnList columns, const uint32_t *rows, size_t count) {
    LIST_EACH (leaf, own) {
        size_t column = columns.items[leaf->column], repeats = 0;
        for (size_t i = 1; leaf->is_index && i < count; i++)
            repeats += *table_cell(&r->table, rows ? rows[i] : i, column) ==
                       *table_cell(&r->table, rows ? rows[i - 1] : i - 1, column);
        if (4 * repeats > count && repeats + 1 < count) return true;
    }
    return false;
}

/* Emits `e` over the distinct rows if there are at most `limit`. If `always`, emits it in any case. */
static bool emit_over_rows(Rows *r, Expr e, double limit, bool always) {
    Ir *ir = r->ir;
    ColumnList columns = {0};
    LeafList leaves = own_leaves(r, e, &columns);
    Groups groups = {0};
    bool merged = r->rows >= MIN_ROWS && table_group(r->scratch, &r->table, columns, (size_t)limit, &groups);
    if (!merged && !always) return false;
    size_t count = merged ? groups.count : r->rows, block = count / TILE_ROWS;
    const uint32_t *picked = merged ? groups.first_row : NULL;
    bool interleaved = count >= MIN_ROWS && has_runs(r, leaves, columns, picked, count);
    Table table = r->table;
    if (merged || interleaved || 3 * columns.count < 2 * table.columns) {
        table = table_new(ir, count, columns.count + merged);
        for (size_t row = 0; row < count; row++) {
            size_t from =
                interleaved && row < block * TILE_ROWS ? row % TILE_ROWS * block + row / TILE_ROWS : row;
            for (size_t k = 0; k < columns.count; k++)
                *table_cell(&table, row, k) =
                    *table_cell(&r->table, picked ? picked[from] : from, columns.items[k]);
            if (merged) *table_cell(&table, row, columns.count) = groups.size[from];
        }
    } else {
        leaves = r->leaves;
    }
    const Scope *scope = scope_loop(ir, NULL, ir_constant(ir, (double)count));
    e = table_substitute(ir, &table, leaves, e, scope->var);
    e = merged ? ir_mul(ir, table_column(ir, &table, columns.count, false, scope->var), e) : e;
    if (count <= 2)
        emit(r, NULL, ir_unrolled(ir, OP_ADD, scope->var, count, e));
    else
        emit(r, scope, e);
    return true;
}

/* Adds up the pieces that read the same columns. */
static ExprList join_by_columns(Rows *r, ExprList pieces) {
    ExprList joined = {0};
    LIST(ColumnList) reads = {0};
    LIST_EACH (piece, pieces) {
        ColumnList columns = {0};
        own_leaves(r, *piece, &columns);
        size_t at = 0;
        while (at < reads.count &&
               !(reads.items[at].count == columns.count && columns.count &&
                 !memcmp(reads.items[at].items, columns.items, columns.count * sizeof(size_t))))
            at++;
        if (at == reads.count) {
            LIST_PUSH(r->scratch, reads, columns);
            LIST_PUSH(r->scratch, joined, r->ir->zero);
        }
        joined.items[at] = ir_add(r->ir, joined.items[at], *piece);
    }
    return joined;
}

static void emit_table(Rows *r, ExprList pieces) {
    Ir *ir = r->ir;
    r->leaves = (LeafList){0};
    leaves_find(ir, r->term.scope, ir_total(ir, pieces), &r->leaves);
    size_t width = leaves_width(r->leaves);
    if (r->term.scope->parent && (double)r->rows * (double)width > MAX_FLATTENED_CELLS) {
        emit(r, r->term.scope, ir_total(ir, pieces));
        return;
    }
    r->table = table_fill(ir, r->term.scope, r->rows, r->leaves);
    pieces = join_by_columns(r, pieces);
    ColumnList all = {0};
    Groups groups;
    own_leaves(r, ir_total(ir, pieces), &all);
    bool merges = pieces.count > 1 &&
                  table_group(r->scratch, &r->table, all, (size_t)(MERGE_BELOW * (double)r->rows), &groups);
    double together = (double)(merges ? groups.count : r->rows);
    ExprList rest = {0};
    LIST_EACH (piece, pieces) {
        ColumnList columns = {0};
        own_leaves(r, *piece, &columns);
        if (columns.count == width || !emit_over_rows(r, *piece, SEPARATE_BELOW * together, false))
            LIST_PUSH(r->scratch, rest, *piece);
    }
    if (rest.count) emit_over_rows(r, ir_total(ir, rest), MERGE_BELOW * (double)r->rows, true);
}

/* A piece leaves the inner loops that it does not depend on. */
static void emit_nest(Rows *r, const Scope *scope, ExprList pieces) {
    Ir *ir = r->ir;
    ExprList full = {0};
    LIST_EACH (piece, pieces) {
        const Scope *needed = scope_needed(scope, *piece);
        if (needed == scope)
            LIST_PUSH(r->scratch, full, *piece);
        else
            emit(r, needed, ir_scale(ir, scope_volume(scope) / scope_volume(needed), *piece));
    }
    emit(r, scope, ir_total(ir, full));
}

/* Sums a piece now if the row reaches it through data factors alone. */
static bool sum_now(Rows *r, Expr piece) {
    Ir *ir = r->ir;
    ExprList factors = {0}, data = {0}, invariant = {0};
    ir_split_product(ir, piece, &factors);
    LIST_EACH (factor, factors) {
        if ((*factor)->vars && !ir_is_data(*factor)) return false;
        LIST_PUSH(r->scratch, *((*factor)->vars ? &data : &invariant), *factor);
    }
    double sum = data.count ? interp_sum(ir, r->term.scope, ir_product(ir, data)) : (double)r->rows;
    emit(r, NULL, ir_scale(ir, sum, ir_product(ir, invariant)));
    return true;
}

static void rewrite_term(Rows *r, Expr value);

/* A choice that is the same for all rows is made once, outside the loop. */
static bool unswitch(Rows *r, Expr piece) {
    Ir *ir = r->ir;
    Expr factor = piece->op == OP_NEG                                   ? ir_constant(ir, -1)
                  : piece->op == OP_MUL && ir_is_constant(piece->in[0]) ? piece->in[0]
                                                                        : ir->one;
    Expr choice = factor == ir->one ? piece : piece->in[piece->arity - 1];
    if (choice->op != OP_SELECT || choice->in[0]->vars || r->rows < MIN_ROWS ||
        (r->guard && r->guard->depth >= MAX_CHOICES))
        return false;
    const Scope *outer = r->guard;
    for (int arm = 1; arm <= 2; arm++) {
        r->guard = scope_guard(ir, outer, arm == 1 ? choice->in[0] : ir_not(ir, choice->in[0]));
        rewrite_term(r, ir_mul(ir, factor, choice->in[arm]));
    }
    r->guard = outer;
    return true;
}

static bool reduce_square(Rows *r, Expr piece) {
    Action term = action_add(r->term.scope, r->term.buffer, r->ir->zero, piece);
    if (r->rows < MIN_ROWS || r->rows > MAX_FLATTENED_CELLS ||
        !quadratic_reduce(r->ir, r->scratch, &term, r->rows))
        return false;
    emit(r, term.scope, term.value);
    return true;
}

static void rewrite_term(Rows *r, Expr value) {
    const Scope *scope = r->term.scope;
    ExprList pieces = {0}, rest = {0};
    ir_split_sum(r->ir, value, &pieces);
    LIST_EACH (piece, pieces) {
        if (!sum_now(r, *piece) && !unswitch(r, *piece) && !reduce_square(r, *piece))
            LIST_PUSH(r->scratch, rest, *piece);
    }
    if (!rest.count) return;
    if (scope->parent && scope_is_box(scope) && scope->limit->number >= TILE_ROWS)
        emit_nest(r, scope, rest);
    else
        emit_table(r, rest);
}

void pass_rows(Ir *ir, Program *program) {
    Rows r = {.ir = ir, .scratch = ir->scratch};
    LIST_EACH (action, program->actions) {
        double rows =
            action_is_term(action) && action->scope ? interp_sum(ir, action->scope, ir->one) : INFINITY;
        r.term = *action;
        r.rows = (size_t)fmin(rows, MAX_ROWS);
        if (rows > MAX_ROWS)
            LIST_PUSH(ir->arena, r.out, *action);
        else if (rows > 0)
            rewrite_term(&r, action->value);
        arena_clear(ir->scratch);
    }
    program->actions = r.out;
}
