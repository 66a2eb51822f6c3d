/* Splits each term into its additive pieces. A piece that is data, or data times an invariant, is summed
 * now; a square of a linear form is reduced by QR; the rest runs over a table whose equal rows are merged. */
#include "compiler/interp/interp.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/table.h"

#include <stdlib.h>
#include <string.h>

enum {
    MIN_ROWS = 16,
    MIN_CHECKED_ROWS = 200,
    MAX_CHOICES = 2,
    MAX_ROWS = 200000000,
    MAX_FLATTENED_CELLS = 50000000
};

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

static size_t source_row(size_t row, size_t count, bool interleaved) {
    size_t block = count / TILE_ROWS;
    return interleaved && row < block * TILE_ROWS ? row % TILE_ROWS * block + row / TILE_ROWS : row;
}

/* The piece without its factors that are columns. */
static Expr unweighted(Rows *r, Expr piece, ExprList *weights) {
    ExprList factors = {0}, rest = {0};
    ir_split_product(r->ir, piece, &factors);
    LIST_EACH (factor, factors) {
        if ((*factor)->vars && ir_is_data(*factor) && !range_is_finite((*factor)->range)) return piece;
    }
    LIST_EACH (factor, factors) {
        Expr weight = (*factor)->op == OP_TIMES0 && !ir_is_data(*factor) ? (*factor)->in[0] : *factor;
        bool is_weight = weight->vars && ir_is_data(weight) && range_is_finite(weight->range);
        if (is_weight) LIST_PUSH(r->scratch, *weights, weight);
        if (!is_weight || weight != *factor)
            LIST_PUSH(r->scratch, rest, is_weight ? (*factor)->in[1] : *factor);
    }
    return weights->count ? ir_product(r->ir, rest) : piece;
}

/* Rows that agree in what the pieces read, weights aside, can be merged. */
static LeafList key_leaves(Rows *r, ExprList pieces, ColumnList *columns) {
    ExprList keyed = {0};
    LIST_EACH (piece, pieces) {
        LIST_PUSH(r->scratch, keyed, unweighted(r, *piece, &(ExprList){0}));
    }
    return own_leaves(r, ir_total(r->ir, keyed), columns);
}

typedef struct {
    Expr e;
    ColumnList weights;
} Weighted;

typedef LIST(Weighted) WeightedList;

static bool same_columns(ColumnList a, ColumnList b) {
    return a.count == b.count && (!a.count || !memcmp(a.items, b.items, a.count * sizeof *a.items));
}

static WeightedList join_by_weights(Rows *r, ExprList pieces) {
    WeightedList joined = {0};
    LIST_EACH (piece, pieces) {
        ExprList weights = {0};
        Weighted own = {unweighted(r, *piece, &weights), {0}};
        LIST_EACH (weight, weights) {
            own_leaves(r, *weight, &own.weights);
        }
        size_t at = 0;
        while (at < joined.count && !same_columns(joined.items[at].weights, own.weights)) at++;
        if (at == joined.count)
            LIST_PUSH(r->scratch, joined, own);
        else
            joined.items[at].e = ir_add(r->ir, joined.items[at].e, own.e);
    }
    return joined;
}

static const long double *sum_weights(Rows *r, const Groups *groups, ColumnList weights) {
    long double *sums = ARENA_NEW(r->scratch, long double, groups->count);
    for (size_t row = 0; row < r->rows; row++) {
        long double weight = 1;
        LIST_EACH (column, weights) {
            weight *= *table_cell(&r->table, row, *column);
        }
        sums[groups->of_row[row]] += weight;
    }
    return sums;
}

/* Emits the pieces over the distinct rows if there are at most `limit`. If `always`, emits them in any case.
 */
static bool emit_over_rows(Rows *r, ExprList pieces, double limit, bool always) {
    Ir *ir = r->ir;
    ColumnList columns = {0};
    LeafList leaves = key_leaves(r, pieces, &columns);
    Groups groups = {0};
    bool merged = r->rows >= MIN_ROWS && table_group(r->scratch, &r->table, columns, (size_t)limit, &groups);
    if (!merged && !always) return false;
    WeightedList weighted = merged ? join_by_weights(r, pieces) : (WeightedList){0};
    Expr e = merged ? ir->zero : ir_total(ir, pieces);
    if (!merged) {
        columns.count = 0;
        leaves = own_leaves(r, e, &columns);
    }
    size_t count = merged ? groups.count : r->rows;
    const uint32_t *picked = merged ? groups.first_row : NULL;
    bool interleaved = count >= MIN_ROWS && has_runs(r, leaves, columns, picked, count);
    Table table = r->table;
    if (merged || interleaved || 3 * columns.count < 2 * table.columns) {
        table = table_new(ir, count, columns.count + weighted.count);
        for (size_t row = 0; row < count; row++) {
            size_t from = source_row(row, count, interleaved);
            for (size_t k = 0; k < columns.count; k++)
                *table_cell(&table, row, k) =
                    *table_cell(&r->table, picked ? picked[from] : from, columns.items[k]);
        }
    } else {
        leaves = r->leaves;
    }
    const Scope *scope = scope_loop(ir, NULL, ir_constant(ir, (double)count));
    for (size_t k = 0; k < weighted.count; k++) {
        const long double *sums = sum_weights(r, &groups, weighted.items[k].weights);
        for (size_t row = 0; row < count; row++)
            *table_cell(&table, row, columns.count + k) = (double)sums[source_row(row, count, interleaved)];
        e = ir_add(ir, e,
                   ir_times0(ir, table_column(ir, &table, columns.count + k, false, scope->var),
                             weighted.items[k].e));
    }
    e = table_substitute(ir, &table, leaves, e, scope->var);
    if (count <= 2)
        emit(r, NULL, ir_unrolled(ir, OP_ADD, scope->var, count, e));
    else
        emit(r, scope, e);
    return true;
}

typedef struct {
    ColumnList keys;
    ExprList pieces;
} Bundle;

typedef LIST(Bundle) BundleList;

static int compare_columns(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

static BundleList join_by_keys(Rows *r, ExprList pieces) {
    BundleList joined = {0};
    LIST_EACH (piece, pieces) {
        ColumnList keys = {0};
        key_leaves(r, (ExprList){piece, 1, 1}, &keys);
        if (keys.count) qsort(keys.items, keys.count, sizeof *keys.items, compare_columns);
        size_t at = 0;
        while (at < joined.count && !same_columns(joined.items[at].keys, keys)) at++;
        if (at == joined.count) LIST_PUSH(r->scratch, joined, (Bundle){keys, {0}});
        LIST_PUSH(r->scratch, joined.items[at].pieces, *piece);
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
    BundleList bundles = join_by_keys(r, pieces);
    ColumnList all = {0};
    Groups groups;
    key_leaves(r, pieces, &all);
    bool merges = bundles.count > 1 &&
                  table_group(r->scratch, &r->table, all, (size_t)(MERGE_BELOW * (double)r->rows), &groups);
    double together = (double)(merges ? groups.count : r->rows);
    ExprList rest = {0};
    LIST_EACH (bundle, bundles) {
        if (bundle->keys.count < all.count &&
            emit_over_rows(r, bundle->pieces, SEPARATE_BELOW * together, false))
            continue;
        LIST_EACH (piece, bundle->pieces) {
            LIST_PUSH(r->scratch, rest, *piece);
        }
    }
    if (rest.count) emit_over_rows(r, rest, MERGE_BELOW * (double)r->rows, true);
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
static bool sum_now(Rows *r, Expr piece, ExprList *summed) {
    Ir *ir = r->ir;
    ExprList factors = {0}, data = {0}, invariant = {0};
    ir_split_product(ir, piece, &factors);
    LIST_EACH (factor, factors) {
        if ((*factor)->vars && !ir_is_data(*factor)) return false;
        LIST_PUSH(r->scratch, *((*factor)->vars ? &data : &invariant), *factor);
    }
    double sum = data.count ? interp_sum(ir, r->term.scope, ir_product(ir, data)) : (double)r->rows;
    LIST_PUSH(r->scratch, *summed, ir_scale(ir, sum, ir_product(ir, invariant)));
    return true;
}

static void rewrite_term(Rows *r, Expr value);

static Expr count_rows(Rows *r, Expr condition) {
    Ir *ir = r->ir;
    LeafList leaves = {0};
    leaves_find(ir, r->term.scope, condition, &leaves);
    Table table = table_fill(ir, r->term.scope, r->rows, leaves);
    Expr count = ir_constant(ir, (double)r->rows), row = ir_counter(ir, count);
    return ir_reduce(ir, OP_SUM, row, count, table_substitute(ir, &table, leaves, condition, row));
}

/* A choice that is the same for all rows is made once, outside the loop. So is one that nearly always is, if
 * the other arm is dear: when some row needs it, all rows choose. */
static bool unswitch(Rows *r, Expr piece) {
    Ir *ir = r->ir;
    Expr factor, choice = ir_without_factor(ir, piece, &factor);
    if (choice->op != OP_SELECT || r->rows < MIN_ROWS || (r->guard && r->guard->depth >= MAX_CHOICES))
        return false;
    Expr condition = choice->in[0], otherwise = choice->in[2];
    bool is_usual = condition->op == OP_USUALLY;
    condition = is_usual ? condition->in[0] : condition;
    if (condition->vars) {
        if (!is_usual || r->rows < MIN_CHECKED_ROWS || r->rows > MAX_FLATTENED_CELLS) return false;
        otherwise = ir_select(ir, condition, choice->in[1], otherwise);
        condition = ir_not(ir, count_rows(r, ir_not(ir, condition)));
    }
    const Scope *outer = r->guard;
    r->guard = scope_guard(ir, outer, condition);
    rewrite_term(r, ir_mul(ir, factor, choice->in[1]));
    r->guard = scope_guard(ir, outer, ir_not(ir, condition));
    rewrite_term(r, ir_mul(ir, factor, otherwise));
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
    ExprList pieces = {0}, rest = {0}, summed = {0};
    ir_split_sum(r->ir, value, &pieces);
    LIST_EACH (piece, pieces) {
        if (!sum_now(r, *piece, &summed) && !unswitch(r, *piece) && !reduce_square(r, *piece))
            LIST_PUSH(r->scratch, rest, *piece);
    }
    emit(r, NULL, ir_total(r->ir, summed));
    if (!rest.count) return;
    if (scope->parent && scope_is_box(scope) && scope->limit->number >= TILE_ROWS)
        emit_nest(r, scope, rest);
    else
        emit_table(r, rest);
}

static void rewrite_action(Rows *r, Action action) {
    Ir *ir = r->ir;
    double rows = action_is_term(&action) && action.scope ? interp_sum(ir, action.scope, ir->one) : INFINITY;
    r->term = action;
    r->rows = (size_t)fmin(rows, MAX_ROWS);
    if (rows > MAX_ROWS)
        LIST_PUSH(ir->arena, r->out, action);
    else if (rows > 0)
        rewrite_term(r, action.value);
    arena_clear(ir->scratch);
}

/* A Sum that is a piece of a term becomes a term with that loop, and so has its adjoint in the same passes.
 */
static Expr open_sums(Rows *r, Action term) {
    Ir *ir = r->ir;
    ExprList pieces = {0}, rest = {0};
    ir_split_sum(ir, term.value, &pieces);
    LIST_EACH (piece, pieces) {
        Expr factor, sum = ir_without_factor(ir, *piece, &factor);
        if (sum->op != OP_SUM || !ir_is_constant(sum->in[1]) || !ir_is_active(sum)) {
            LIST_PUSH(ir->arena, rest, *piece);
            continue;
        }
        const Scope *loop = scope_loop(ir, NULL, sum->in[1]);
        rewrite_action(r, action_add(loop, term.buffer, ir->zero,
                                     ir_mul(ir, factor, ir_replace(ir, sum->in[2], sum->in[0], loop->var))));
    }
    return rest.count < pieces.count ? ir_total(ir, rest) : term.value;
}

void pass_rows(Ir *ir, Program *program) {
    Rows r = {.ir = ir, .scratch = ir->scratch};
    LIST_EACH (action, program->actions) {
        if (action_is_term(action) && !action->scope) action->value = open_sums(&r, *action);
        rewrite_action(&r, *action);
    }
    program->actions = r.out;
}
