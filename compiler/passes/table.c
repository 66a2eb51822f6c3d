#include "compiler/passes/table.h"

#include "compiler/interp/interp.h"

#include <string.h>

enum { MAX_WIDTH = 20000, MAX_CHOICES = 5, MIN_CHOOSING_ROWS = 64 };

Table table_new(Ir *ir, size_t rows, size_t columns) {
    size_t padded = rows - rows % TILE_ROWS + PADDING;
    return (Table){rows, columns, ARENA_NEW(ir->arena, double, padded *columns)};
}

size_t leaves_width(LeafList leaves) {
    return leaves.count ? leaves.items[leaves.count - 1].column + leaves.items[leaves.count - 1].width : 0;
}

typedef struct {
    Ir *ir;
    const Scope *scope;
    LeafList *leaves;
    Map seen, listed;
} Search;

static void add_leaf(Search *search, Expr e, Expr along, bool is_index) {
    is_index &=
        e->range.whole && !e->range.wild && fabs(e->range.lower) < INT32_MAX && e->range.upper < INT32_MAX;
    const size_t *at = map_get(&search->listed, e, NULL);
    if (at) {
        search->leaves->items[*at].is_index |= is_index && !along;
        return;
    }
    map_put(&search->listed, e, NULL,
            arena_copy(search->ir->arena, &search->leaves->count, 1, sizeof(size_t)));
    LIST_PUSH(search->ir->arena, *search->leaves,
              (Leaf){e, along, leaves_width(*search->leaves), along ? ir_extent(along) : 1, is_index});
}

static void find(Search *search, Expr e, bool is_index) {
    int by_row = 0, inner = 0;
    Expr along = NULL;
    for (const VarSet *set = e->vars; set; set = set->rest) {
        bool bound = scope_binds(search->scope, set->var);
        by_row += bound;
        inner += !bound;
        along = bound ? along : set->var;
    }
    if (!by_row || !map_add(&search->seen, e, is_index ? e : NULL)) return;
    /* Indices that differ by a constant share a column. */
    bool has_offset = is_index && e->op == OP_ADD && ir_is_constant(e->in[1]);
    bool is_wide = inner == 1 && !is_index && ir_extent(along) <= MAX_WIDTH;
    if (ir_is_data(e) && !has_offset && (!inner || is_wide)) {
        add_leaf(search, e, along, is_index);
        return;
    }
    for (int i = 0; i < e->arity; i++)
        find(search, e->in[i], e->op == OP_LOAD || (ir_is_binder(e) ? i == 1 : is_index && ir_is_data(e)));
}

void leaves_find(Ir *ir, const Scope *scope, Expr e, LeafList *leaves) {
    Search search = {ir, scope, leaves, {.arena = ir->scratch}, {.arena = ir->scratch}};
    for (size_t i = 0; i < leaves->count; i++)
        map_put(&search.listed, leaves->items[i].e, NULL, arena_copy(ir->arena, &i, 1, sizeof i));
    find(&search, e, false);
}

typedef struct {
    Table *table;
    size_t row;
} Filling;

static bool fill_row(void *context, const double *values) {
    Filling *filling = context;
    double *cell = table_cell(filling->table, filling->row++, 0);
    for (size_t column = 0; column < filling->table->columns; column++)
        cell[column * TILE_ROWS] = values[column] + 0.0;
    return filling->row < filling->table->rows;
}

Table table_fill(Ir *ir, const Scope *scope, size_t rows, LeafList leaves) {
    Table table = table_new(ir, rows, leaves_width(leaves));
    Expr *values = ARENA_NEW(ir->arena, Expr, table.columns);
    LIST_EACH (leaf, leaves) {
        for (size_t k = 0; k < leaf->width; k++)
            values[leaf->column + k] =
                leaf->along ? ir_replace(ir, leaf->e, leaf->along, ir_constant(ir, (double)k)) : leaf->e;
    }
    if (rows && table.columns)
        interp_visit(ir, scope, (Visit){fill_row, &(Filling){&table, 0}, values, table.columns});
    return table;
}

static uint64_t cell_bits(const Table *table, size_t row, size_t column) {
    uint64_t bits;
    memcpy(&bits, table_cell(table, row, column), sizeof bits);
    return bits;
}

static bool rows_agree(const Table *table, ColumnList columns, size_t a, size_t b) {
    LIST_EACH (column, columns) {
        if (cell_bits(table, a, *column) != cell_bits(table, b, *column)) return false;
    }
    return true;
}

bool table_group(Arena *scratch, const Table *table, ColumnList columns, size_t limit, Groups *groups) {
    int bits = 2;
    while (((size_t)1 << bits) < 2 * limit) bits++;
    uint32_t *slots = ARENA_NEW(scratch, uint32_t, (size_t)1 << bits);
    *groups = (Groups){0, ARENA_NEW(scratch, uint32_t, table->rows), ARENA_NEW(scratch, uint32_t, limit),
                       ARENA_NEW(scratch, uint32_t, limit)};
    for (size_t row = 0; row < table->rows; row++) {
        uint64_t hash = 0;
        LIST_EACH (column, columns) {
            hash ^= cell_bits(table, row, *column);
            hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15u;
        }
        size_t at = hash >> (64 - bits);
        while (slots[at] && !rows_agree(table, columns, row, groups->first_row[slots[at] - 1]))
            at = (at + 1) & (((size_t)1 << bits) - 1);
        if (!slots[at]) {
            if (groups->count == limit) return false;
            groups->first_row[groups->count++] = row;
            slots[at] = groups->count;
        }
        groups->size[groups->of_row[row] = slots[at] - 1]++;
    }
    return true;
}

static Range columns_range(const Table *table, size_t first, size_t count) {
    Range range = RANGE_EMPTY;
    for (size_t row = 0; row < table->rows; row++)
        for (size_t column = first; column < first + count; column++)
            range_include(&range, *table_cell(table, row, column));
    return range;
}

static Expr load_tiled(Ir *ir, const Table *table, Range range, Expr row, Expr column) {
    size_t size = (table->rows / TILE_ROWS + 1) * TILE_ROWS * table->columns;
    Buffer *view = ir_buffer(ir, "table", MEMORY_STATIC, size, 0, range);
    view->values = table->values;
    view->padded = true;
    Expr start = ir_op(ir, OP_TILE, row, ir_constant(ir, (double)table->columns), NULL);
    return ir_load(ir, view, ir_add(ir, start, ir_scale(ir, TILE_ROWS, column)));
}

Expr table_column(Ir *ir, const Table *table, size_t column, bool is_index, Expr row) {
    Range range = columns_range(table, column, 1);
    double first = *table_cell(table, 0, column),
           step = table->rows > 1 ? *table_cell(table, 1, column) - first : 0;
    bool counts = range.whole && !range.wild && fabs(first) < INT32_MAX && fabs(step) < INT32_MAX;
    for (size_t i = 2; i < table->rows && counts; i++)
        counts = *table_cell(table, i, column) == first + step * (double)i;
    if (counts) return ir_plus(ir, ir_scale(ir, step, row), first);
    if (!is_index) return load_tiled(ir, table, range, row, ir_constant(ir, (double)column));
    Buffer *numbers = ir_static(ir, "index", table->rows);
    for (size_t i = 0; i < table->rows; i++) numbers->values[i] = *table_cell(table, i, column);
    numbers->range = range;
    return ir_load(ir, ir_index_table(ir, "index", numbers), row);
}

typedef struct {
    const Table *table;
    Map leaves;
    Expr row;
} Reading;

/* Among a few elements, choosing costs less than a gather, and far less than adding to them through memory.
 */
static Expr read_unknown(Rewriter *rewriter, Expr load) {
    const Reading *reading = rewriter->context;
    load = rewrite_operands(rewriter, load);
    double offset;
    Expr index = load->op == OP_LOAD ? ir_without_offset(load->in[0], &offset) : load;
    bool is_few =
        index->buffer && index->buffer->integers && index->range.upper - index->range.lower < MAX_CHOICES;
    return is_few && reading->table->rows >= MIN_CHOOSING_ROWS ? ir_choose(rewriter->ir, load, index, index)
                                                               : load;
}

static Expr read_rule(Rewriter *rewriter, Expr e) {
    const Reading *reading = rewriter->context;
    const Leaf *leaf = map_get(&reading->leaves, e, NULL);
    if (!leaf) return !e->vars ? e : e->op == OP_LOAD && ir_is_active(e) ? read_unknown(rewriter, e) : NULL;
    if (!leaf->along)
        return table_column(rewriter->ir, reading->table, leaf->column, leaf->is_index, reading->row);
    return load_tiled(rewriter->ir, reading->table, columns_range(reading->table, leaf->column, leaf->width),
                      reading->row, ir_plus(rewriter->ir, leaf->along, (double)leaf->column));
}

Expr table_substitute(Ir *ir, const Table *table, LeafList leaves, Expr e, Expr row) {
    Reading reading = {table, {.arena = ir->scratch}, row};
    LIST_EACH (leaf, leaves) {
        map_put(&reading.leaves, leaf->e, NULL, leaf);
    }
    Rewriter rewriter = rewriter_new(ir, read_rule, &reading);
    return rewrite(&rewriter, e);
}
