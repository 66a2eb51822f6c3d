/* The data that a term reads, as a table with a row per pass of its loops. */
#pragma once

#include "compiler/ir/program.h"

/* A largest subexpression that is data and changes from row to row. One that also runs along an inner sum
 * takes `width` columns. */
typedef struct {
    Expr e, along;
    size_t column, width;
    bool is_index;
} Leaf;

typedef LIST(Leaf) LeafList;
typedef LIST(size_t) ColumnList;

/* In tiles: see TILE_ROWS. */
typedef struct {
    size_t rows, columns;
    double *values;
} Table;

static inline double *table_cell(const Table *table, size_t row, size_t column) {
    return &table->values[(row - row % TILE_ROWS) * table->columns + column * TILE_ROWS + row % TILE_ROWS];
}

Table table_new(Ir *ir, size_t rows, size_t columns);

/* Appends those that are not listed yet, with the next columns. */
void leaves_find(Ir *ir, const Scope *scope, Expr e, LeafList *leaves);
size_t leaves_width(LeafList leaves);

Table table_fill(Ir *ir, const Scope *scope, size_t rows, LeafList leaves);

/* Rows that agree in some columns, numbered as they first appear. */
typedef struct {
    size_t count;
    uint32_t *of_row, *first_row, *size;
} Groups;

/* False, and soon, if there are more than `limit`. The result lasts until `scratch` is cleared. */
bool table_group(Arena *scratch, const Table *table, ColumnList columns, size_t limit, Groups *groups);

/* A column's value at a row. One that is constant or counts the rows needs no load. */
Expr table_column(Ir *ir, const Table *table, size_t column, bool is_index, Expr row);

/* Reads the leaves of `e` from the table instead. */
Expr table_substitute(Ir *ir, const Table *table, LeafList leaves, Expr e, Expr row);

/* Shortens a term that is a weighted square of a form linear in the unknowns. False if it cannot. */
bool quadratic_reduce(Ir *ir, Arena *scratch, Action *term, size_t rows);
