/* Decides which discrete unknowns are summed out, and which are sampled. */
#include "compiler/passes/factors.h"

static void must_sample(const Eliminator *x, Expr e) {
    ExprList labels = labels_read(x, e);
    LIST_EACH (label, labels) {
        label_variable(x, *label)->summed_out = false;
    }
}

/* A label that reaches a term through memory, or at a place that is not known, cannot be tabled. */
static void rule_out_hidden_labels(Ir *ir, Graph *graph, TermList terms) {
    Eliminator x = eliminator_new(ir, graph);
    Program program = {0};
    Buffer *total = ir_cell(ir, "total", NULL);
    LIST_EACH (entry, graph->actions) {
        if (entry->role == ROLE_ALWAYS || entry->role == ROLE_TRANSFORM || entry->role == ROLE_PLAIN)
            LIST_PUSH(ir->arena, program.actions, entry->action);
    }
    LIST_EACH (term, terms) {
        LIST_PUSH(
            ir->arena, program.actions,
            action_add(term->scope, total, ir->zero,
                       ir_intern(ir, (Node){.op = OP_ADD, .arity = 2, .in = {term->value, term->valid}})));
    }
    LIST_EACH (variable, graph->variables) {
        if ((*variable)->is_unknown && (*variable)->size)
            LIST_PUSH(ir->arena, program.actions,
                      action_add(NULL, total, ir->zero, ir_load(ir, (*variable)->buffer, ir->zero)));
    }
    program_order(ir, &program);
    LIST_EACH (action, program.actions) {
        if (!action_is_term(action)) must_sample(&x, action->value);
    }
    factors_collect(&x, terms);
    LIST_EACH (factor, x.factors) {
        LIST_EACH (label, factor->labels) {
            bool placed = ir_is_data((*label)->in[0]);
            for (const VarSet *set = (*label)->vars; set; set = set->rest)
                placed &= scope_binds(factor->term.scope, set->var);
            label_variable(&x, *label)->summed_out &= placed;
        }
    }
}

/* The unknown with the most joint states in any one factor. */
static Variable *dearest(const Eliminator *x) {
    Variable *worst = NULL;
    double most = -1;
    LIST_EACH (factor, x->factors) {
        LIST_EACH (label, factor->labels) {
            Variable *variable = label_variable(x, *label);
            double cost =
                (double)factor->labels.count * log(label_states(variable)) + 1e-9 * (double)variable->size;
            worst = cost > most ? variable : worst;
            most = fmax(most, cost);
        }
    }
    return worst;
}

void eliminate_choose(Ir *ir, Graph *graph, PlanList *plans) {
    bool any = false;
    LIST_EACH (item, graph->variables) {
        Variable *variable = *item;
        any |= variable->summed_out = variable->discrete && variable->size && label_states(variable) >= 1 &&
                                      label_states(variable) <= ELIMINATION_MAX_TABLE;
    }
    if (!any) return;
    TermList terms = {0};
    LIST_EACH (term, graph->terms) {
        if (term->role != ROLE_SITE) LIST_PUSH(ir->arena, terms, *term);
    }
    rule_out_hidden_labels(ir, graph, terms);
    for (;;) {
        Eliminator x = factors_prepare(ir, graph, terms, true, TERM_LIKELIHOOD);
        if (!x.factors.count || factors_are_affordable(&x, plans)) return;
        dearest(&x)->summed_out = false;
    }
}
