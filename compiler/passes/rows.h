/* The term that pass_rows has in hand. */
#pragma once

#include "compiler/passes/table.h"

enum { MIN_ROWS = 16, MAX_FLATTENED_CELLS = 50000000 };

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

void rows_emit(Rows *r, const Scope *scope, Expr value);
void rows_emit_table(Rows *r, ExprList pieces);
