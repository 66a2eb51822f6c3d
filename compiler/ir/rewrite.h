/* Walking and rebuilding expressions. Each shared node is handled once. */
#pragma once

#include "compiler/ir/ir.h"

typedef struct Rewriter Rewriter;

/* `rule` gives a node's replacement, or null to have it rebuilt from its rewritten operands. */
struct Rewriter {
    Ir *ir;
    Expr (*rule)(Rewriter *rewriter, Expr e);
    void *context;
    Map done;
};

Rewriter rewriter_new(Ir *ir, Expr (*rule)(Rewriter *, Expr), void *context);
Expr rewrite(Rewriter *rewriter, Expr e); /* null stays null */
Expr rewrite_operands(Rewriter *rewriter, Expr e);

/* The same operation on three other operands. */
Expr ir_rebuild(Ir *ir, Expr e, const Expr *in);

/* Puts each `to` in place of its `from`, all at once. */
Expr ir_substitute(Ir *ir, Expr e, const Expr *from, const Expr *to, size_t count);
Expr ir_replace(Ir *ir, Expr e, Expr from, Expr to);

/* `e` with `var` set to `index`, as a choice among its values at each whole number in the index's range. */
Expr ir_choose(Ir *ir, Expr e, Expr var, Expr index);

/* Appends the distinct loads of buffers that have any of the flags `reads`. */
void ir_find_loads(Ir *ir, Expr e, unsigned reads, ExprList *loads);

/* Whether it reads a buffer of that recurrence. */
bool ir_reads_group(Ir *ir, Expr e, int group);

/* Splits a sum into pieces, through differences and constant factors. */
void ir_split_sum(Ir *ir, Expr e, ExprList *pieces);
Expr ir_total(Ir *ir, ExprList pieces);

/* Splits a product into factors. A square stays whole. */
void ir_split_product(Ir *ir, Expr e, ExprList *factors);
Expr ir_product(Ir *ir, ExprList factors);

/* `e` over its constant factor or its sign. */
Expr ir_without_factor(Ir *ir, Expr e, Expr *factor);

/* `e` less its constant term. */
Expr ir_without_offset(Expr e, double *offset);

/* The step in `e` per step in `var`, if it is a whole constant. */
bool ir_stride(Expr e, Expr var, double *stride);

/* The value of data with no free variables. */
double ir_evaluate(Ir *ir, Expr e);
