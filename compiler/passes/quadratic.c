/* A sum over rows of m (a . t)^2, where the coefficients a are data, and m and the atoms t are the same
 * throughout a group of rows, is m |R t|^2 per group, with R the triangle of the coefficients' QR. */
#include "compiler/passes/table.h"
#include "runtime/linalg/triangle.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ATOMS = 300, MAX_WRITTEN_OUT = 4, BLOCK_ROWS = 256, MAX_STEPS = 5000 };

typedef struct {
    Ir *ir;
    const Scope *scope;
    ExprList atoms, coefficients;
    int steps;
    bool failed;
} Form;

static void add_atom(Form *form, Expr coefficient, Expr atom) {
    size_t at = 0;
    while (at < form->atoms.count && form->atoms.items[at] != atom) at++;
    if (at == form->atoms.count) {
        LIST_PUSH(form->ir->arena, form->atoms, atom);
        LIST_PUSH(form->ir->arena, form->coefficients, form->ir->zero);
    }
    form->coefficients.items[at] = ir_add(form->ir, form->coefficients.items[at], coefficient);
    form->failed |= form->atoms.count > MAX_ATOMS;
}

/* Whether the row reaches it through indices alone. */
static bool is_by_group(Form *form, Expr e) {
    LeafList leaves = {0};
    leaves_find(form->ir, form->scope, e, &leaves);
    LIST_EACH (leaf, leaves) {
        if (!leaf->is_index) return false;
    }
    return true;
}

/* Adds coefficient * factor * e. */
static void add_linear(Form *form, Expr e, Expr coefficient, Expr factor) {
    Ir *ir = form->ir;
    Expr a = e->in[0], b = e->in[1];
    bool is_product = e->op == OP_MUL || (e->op == OP_TIMES0 && !b->range.wild);
    form->failed |= ++form->steps > MAX_STEPS;
    if (form->failed) return;
    if (ir_is_data(e)) {
        add_atom(form, ir_mul(ir, coefficient, e), factor);
    } else if (e->vars && (e->op == OP_ADD || e->op == OP_SUB || e->op == OP_NEG)) {
        add_linear(form, a, e->op == OP_NEG ? ir_neg(ir, coefficient) : coefficient, factor);
        if (b) add_linear(form, b, e->op == OP_SUB ? ir_neg(ir, coefficient) : coefficient, factor);
    } else if (is_product && (ir_is_data(a) || ir_is_data(b))) {
        add_linear(form, ir_is_data(a) ? b : a, ir_mul(ir, coefficient, ir_is_data(a) ? a : b), factor);
    } else if (e->op == OP_MUL && is_by_group(form, a) != is_by_group(form, b)) {
        bool left = is_by_group(form, a);
        add_linear(form, left ? b : a, coefficient, ir_mul(ir, factor, left ? a : b));
    } else if (e->op == OP_SUM && e->vars && ir_is_constant(b) && b->number <= MAX_ATOMS) {
        add_linear(form, ir_unrolled(ir, OP_ADD, a, (size_t)b->number, e->in[2]), coefficient, factor);
    } else {
        add_atom(form, coefficient, ir_mul(ir, factor, e));
    }
}

static bool is_square(Expr e) {
    return e->op == OP_MUL && e->in[0] == e->in[1] && e->vars && !ir_is_data(e);
}

/* Finds the form, and returns the multiplier m; null if the piece is no such square. */
static Expr read_square(Form *form, Expr piece) {
    Ir *ir = form->ir;
    ExprList outer = {0}, inner = {0};
    Expr multiplier = ir->one, weight = ir->one, residual = NULL;
    ir_split_product(ir, piece, &outer);
    LIST_EACH (factor, outer) {
        bool is_weight = ir_is_data(*factor) && (*factor)->vars && (*factor)->range.lower >= 0;
        if (is_square(*factor) && !inner.count)
            ir_split_product(ir, (*factor)->in[0], &inner);
        else if (is_weight)
            weight = ir_mul(ir, weight, ir_sqrt(ir, *factor));
        else
            multiplier = ir_mul(ir, multiplier, *factor);
    }
    LIST_EACH (factor, inner) {
        if (ir_is_data(*factor))
            weight = ir_mul(ir, weight, *factor);
        else if (!residual && !is_by_group(form, *factor))
            residual = *factor;
        else
            multiplier = ir_mul(ir, multiplier, ir_mul(ir, *factor, *factor));
    }
    if (residual) add_linear(form, residual, weight, ir->one);
    return residual && !form->failed ? multiplier : NULL;
}

/* The constant atom goes last, so that the triangle's last row is the residual. */
static void put_constant_last(Form *form) {
    size_t last = form->atoms.count - 1;
    for (size_t i = 0; i < last; i++)
        if (form->atoms.items[i] == form->ir->one) {
            Expr coefficient = form->coefficients.items[i];
            form->atoms.items[i] = form->atoms.items[last];
            form->coefficients.items[i] = form->coefficients.items[last];
            form->atoms.items[last] = form->ir->one;
            form->coefficients.items[last] = coefficient;
        }
}

typedef struct {
    double key;
    uint32_t group;
} Ranked;

static int compare_keys(const void *a, const void *b) {
    const Ranked *first = a, *second = b;
    return first->key != second->key ? (first->key > second->key) - (first->key < second->key)
                                     : (int)first->group - (int)second->group;
}

/* Rows of the result hold the keys, then either a group's whole triangle or one row of it. */
static Table triangles(Ir *ir, Arena *scratch, const Table *data, size_t keys, const Groups *groups,
                       bool whole) {
    size_t p = data->columns - keys, *starts = ARENA_NEW(scratch, size_t, groups->count + 1), made = 0;
    uint32_t *rows = ARENA_NEW(scratch, uint32_t, data->rows);
    Ranked *order = ARENA_NEW(scratch, Ranked, groups->count);
    for (size_t g = 0; g < groups->count; g++) {
        starts[g + 1] = g ? starts[g] + groups->size[g - 1] : 0;
        double key = keys ? *table_cell(data, groups->first_row[g], 0) : 0;
        order[g] = (Ranked){isnan(key) ? 0 : key, g};
    }
    for (size_t row = 0; row < data->rows; row++) rows[starts[groups->of_row[row] + 1]++] = row;
    qsort(order, groups->count, sizeof *order, compare_keys);
    Table table = table_new(ir, groups->count * (whole ? 1 : p), keys + (whole ? p * p : p));
    double *block = ARENA_NEW(scratch, double, BLOCK_ROWS *p), *r = ARENA_NEW(scratch, double, p *p);
    double *work = ARENA_NEW(scratch, double, linalg_triangle_scratch_size(p));
    for (size_t i = 0; i < groups->count; i++) {
        size_t g = order[i].group;
        memset(r, 0, p * p * sizeof *r);
        for (size_t at = starts[g]; at < starts[g + 1]; at += BLOCK_ROWS) {
            size_t count = starts[g + 1] - at < BLOCK_ROWS ? starts[g + 1] - at : BLOCK_ROWS;
            for (size_t k = 0; k < count; k++)
                for (size_t j = 0; j < p; j++)
                    block[j * BLOCK_ROWS + k] = *table_cell(data, rows[at + k], keys + j);
            linalg_triangle_add(count, p, block, BLOCK_ROWS, r, work);
        }
        for (size_t j = 0; j < (whole ? 1 : p); j++, made++)
            for (size_t column = 0; column < table.columns; column++)
                *table_cell(&table, made, column) = column < keys
                                                        ? *table_cell(data, groups->first_row[g], column)
                                                        : r[j * p + column - keys];
    }
    return table;
}

static bool is_finite(const Table *table, size_t first_column) {
    Range range = RANGE_EMPTY;
    for (size_t row = 0; row < table->rows; row++)
        for (size_t column = first_column; column < table->columns; column++)
            range_include(&range, *table_cell(table, row, column));
    return range_is_finite(range);
}

bool quadratic_reduce(Ir *ir, Arena *scratch, Action *term, size_t rows) {
    Form form = {ir, term->scope, {0}, {0}, 0, false};
    Expr multiplier = read_square(&form, term->value);
    size_t p = form.atoms.count;
    if (!multiplier || rows < 2 * p) return false;
    put_constant_last(&form);
    LeafList keys = {0}, all = {0};
    leaves_find(ir, term->scope, multiplier, &keys);
    LIST_EACH (atom, form.atoms) {
        leaves_find(ir, term->scope, *atom, &keys);
    }
    size_t key_count = leaves_width(keys);
    ColumnList key_columns = {0};
    for (size_t i = 0; i < key_count; i++) LIST_PUSH(scratch, key_columns, i);
    LIST_EACH (key, keys) {
        LIST_PUSH(scratch, all, *key);
    }
    for (size_t j = 0; j < p; j++)
        LIST_PUSH(scratch, all, (Leaf){.e = form.coefficients.items[j], .column = key_count + j, .width = 1});
    Groups groups;
    Table data = table_fill(ir, term->scope, rows, all);
    if (!table_group(scratch, &data, key_columns, rows / (p <= MAX_WRITTEN_OUT ? 2 : 2 * p), &groups))
        return false;
    bool whole = p <= MAX_WRITTEN_OUT;
    Table table = triangles(ir, scratch, &data, key_count, &groups, whole);
    if (!is_finite(&table, key_count)) return false;
    term->scope = table.rows > 1 ? scope_loop(ir, NULL, ir_constant(ir, (double)table.rows)) : NULL;
    Expr row = term->scope ? term->scope->var : ir->zero;
    ExprList squares = {0};
    for (size_t i = 0; i < (whole ? p : 1); i++) {
        ExprList products = {0};
        for (size_t j = i; j < p; j++)
            LIST_PUSH(
                scratch, products,
                ir_mul(ir, table_column(ir, &table, key_count + i * p + j, false, row), form.atoms.items[j]));
        Expr residual = ir_total(ir, products);
        LIST_PUSH(scratch, squares, ir_mul(ir, residual, residual));
    }
    term->value = table_substitute(ir, &table, keys, ir_mul(ir, multiplier, ir_total(ir, squares)), row);

    return true;
}
