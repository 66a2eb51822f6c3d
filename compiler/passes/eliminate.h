/* Sums discrete unknowns out of a model's terms. */
#pragma once

#include "compiler/lower/graph.h"
#include "runtime/elimination/elimination.h"

/* The caller frees each. */
typedef LIST(EliminationPlan *) PlanList;

/* Sets `summed_out` on each unknown whose sum is finite, and cheap enough. */
void eliminate_choose(Ir *ir, Graph *graph, PlanList *plans);

typedef enum {
    ELIMINATE_BY_TABLES,
    ELIMINATE_BY_ROWS,  /* where a label belongs to one row, that row's term is a sum over its states */
    ELIMINATE_AND_DRAW, /* leaves no term; the actions store a joint draw of the labels */
} EliminationMode;

/* Returns terms that read no summed-out label, and appends the actions that they need. The sums get `kind`.
 */
TermList eliminate(Ir *ir, const Graph *graph, TermList terms, EliminationMode mode, TermKind kind,
                   ActionList *actions, PlanList *plans);

bool term_reads_summed_out(Ir *ir, const Graph *graph, const Term *term);
