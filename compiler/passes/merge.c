/* Runs the pieces of a term over a table of the data that they read. Rows that agree are merged, and pieces
 * that read few columns get a shorter table of their own. */
#include "compiler/passes/rows.h"

#include <stdlib.h>

/* Merging must pay for the weights, and for a logarithm per row in place of a running product. */
static const double MERGE_BELOW = 0.6, SEPARATE_BELOW = 0.25;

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
    size_t same = 0;
    while (same < a.count && same < b.count && a.items[same] == b.items[same]) same++;
    return same == a.count && same == b.count;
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
        rows_emit(r, NULL, ir_unrolled(ir, OP_ADD, scope->var, count, e));
    else
        rows_emit(r, scope, e);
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

void rows_emit_table(Rows *r, ExprList pieces) {
    Ir *ir = r->ir;
    r->leaves = (LeafList){0};
    leaves_find(ir, r->term.scope, ir_total(ir, pieces), &r->leaves);
    size_t width = leaves_width(r->leaves);
    if (r->term.scope->parent && (double)r->rows * (double)width > MAX_FLATTENED_CELLS) {
        rows_emit(r, r->term.scope, ir_total(ir, pieces));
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
