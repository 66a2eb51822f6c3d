/* Terms that read summed-out labels, as factors. */
#pragma once

#include "compiler/passes/eliminate.h"

typedef struct {
    Term term; /* with no `valid`, and none of the loops that its labels do not depend on */
    ExprList labels;
} Factor;

typedef LIST(Factor) FactorList;

typedef struct {
    Ir *ir;
    const Graph *graph;
    Map variables; /* by buffer */
    TermList rest;
    FactorList factors;
} Eliminator;

Eliminator eliminator_new(Ir *ir, const Graph *graph);
Variable *label_variable(const Eliminator *x, Expr load);
double label_states(const Variable *variable);
ExprList labels_read(const Eliminator *x, Expr e);

/* Sorts the terms into `factors` and `rest`. */
void factors_collect(Eliminator *x, TermList terms);

/* The same; if `by_rows`, the labels that belong to one row are then summed within terms of `kind`. */
Eliminator factors_prepare(Ir *ir, const Graph *graph, TermList terms, bool by_rows, TermKind kind);

bool factors_are_affordable(Eliminator *x, PlanList *plans);
