#include "compiler/passes/factors.h"

#include "compiler/interp/interp.h"

enum { MAX_UNROLLED_SUM = 16, MAX_ROW_STATES = 8 };

Eliminator eliminator_new(Ir *ir, const Graph *graph) {
    Eliminator x = {ir, graph, .variables = {.arena = ir->arena}};
    LIST_EACH (variable, graph->variables) {
        if ((*variable)->summed_out) map_put(&x.variables, (*variable)->buffer, NULL, *variable);
    }
    return x;
}

Variable *label_variable(const Eliminator *x, Expr load) {
    return map_get(&x->variables, load->buffer, NULL);
}

double label_states(const Variable *variable) {
    return variable->range.upper - variable->range.lower + 1;
}

ExprList labels_read(const Eliminator *x, Expr e) {
    ExprList loads = {0}, labels = {0};
    ir_find_loads(x->ir, e, READS_LABEL, &loads);
    LIST_EACH (load, loads) {
        if (label_variable(x, *load)) LIST_PUSH(x->ir->arena, labels, *load);
    }
    return labels;
}

bool term_reads_summed_out(Ir *ir, const Graph *graph, const Term *term) {
    ExprList loads = {0};
    ir_find_loads(ir, term->value, READS_LABEL, &loads);
    ir_find_loads(ir, term->valid, READS_LABEL, &loads);
    LIST_EACH (load, loads) {
        LIST_EACH (variable, graph->variables) {
            if ((*variable)->buffer == (*load)->buffer && (*variable)->summed_out) return true;
        }
    }
    return false;
}

/* Writes out short sums over labels, so that each is a load at a known place. */
static Expr unroll_rule(Rewriter *rewriter, Expr e) {
    if (!(e->reads & READS_LABEL)) return e;
    e = rewrite_operands(rewriter, e);
    if (!ir_is_binder(e) || !ir_is_constant(e->in[1]) || e->in[1]->number > MAX_UNROLLED_SUM) return e;
    ExprList labels = labels_read(rewriter->context, e->in[2]);
    LIST_EACH (label, labels) {
        if (ir_uses(*label, e->in[0]))
            return ir_unrolled(rewriter->ir, e->op == OP_SUM ? OP_ADD : OP_MAX, e->in[0],
                               (size_t)e->in[1]->number, e->in[2]);
    }
    return e;
}

/* Conditions on no label stay outside the sum. */
static Expr split_conditions(Eliminator *x, Expr valid, Expr *outside) {
    if (!labels_read(x, valid).count) {
        *outside = ir_and(x->ir, *outside, valid);
        return x->ir->one;
    }
    if (valid->op != OP_AND) return valid;
    Expr first = split_conditions(x, valid->in[0], outside);
    return ir_and(x->ir, first, split_conditions(x, valid->in[1], outside));
}

void factors_collect(Eliminator *x, TermList terms) {
    Ir *ir = x->ir;
    Rewriter unroller = rewriter_new(ir, unroll_rule, x);
    LIST_EACH (term, terms) {
        Term outside = *term;
        if (labels_read(x, term->value).count || labels_read(x, term->valid).count) {
            Factor factor = {*term, {0}};
            outside.valid = ir->one;
            outside.value = ir->zero;
            outside.is_observation = false;
            Expr valid = split_conditions(x, term->valid, &outside.valid);
            Expr value = rewrite(&unroller, ir_select(ir, valid, term->value, ir_constant(ir, -INFINITY)));
            factor.labels = labels_read(x, value);
            const Scope *kept = NULL;
            LIST_EACH (label, factor.labels) {
                const Scope *needed = scope_needed(term->scope, *label);
                kept = needed && (!kept || needed->depth > kept->depth) ? needed : kept;
            }
            /* Guards with no loop inside them cost nothing, and spare rows. */
            const Scope *loop = term->scope;
            while (loop && !loop->var) loop = loop->parent;
            factor.term.scope = loop == kept ? term->scope : kept;
            factor.term.value = scope_sum(ir, term->scope, factor.term.scope, value);
            factor.term.valid = ir->one;
            LIST_PUSH(ir->arena, x->factors, factor);
        }
        LIST_PUSH(ir->arena, x->rest, outside);
    }
}

/* The factor's value over `home`'s scope, if its one label is then `home`'s. */
static Expr moved_to(Ir *ir, const Factor *factor, const Factor *home) {
    if (factor->labels.count != 1) return NULL;
    const Scope *scope = factor->term.scope, *target = home->term.scope;
    Expr value = factor->term.value, label = factor->labels.items[0];
    for (; scope && scope != target && !scope->var; scope = scope->parent)
        value = ir_select(ir, scope->limit, value, ir->zero);
    for (; scope != target; scope = scope->parent, target = target->parent) {
        if (!scope || !target || !scope->var || !target->var || scope->limit != target->limit) return NULL;
        value = ir_replace(ir, value, scope->var, target->var);
        label = ir_replace(ir, label, scope->var, target->var);
    }
    return label == home->labels.items[0] ? value : NULL;
}

static bool touches(const Factor *factor, const Variable *variable) {
    LIST_EACH (label, factor->labels) {
        if ((*label)->buffer == variable->buffer) return true;
    }
    return false;
}

static Expr log_sum_over_states(Ir *ir, const Variable *variable, Expr label, Expr value) {
    Expr terms[MAX_ROW_STATES] = {0};
    size_t count = (size_t)label_states(variable);
    for (size_t k = 0; k < count; k++)
        terms[k] = ir_replace(ir, value, label, ir_constant(ir, variable->range.lower + (double)k));
    if (count <= 2) return ir_combine(ir, OP_LOG_ADD_EXP, terms, count);
    Expr top = ir_finite_part(ir, ir_combine(ir, OP_MAX, terms, count));
    for (size_t k = 0; k < count; k++) terms[k] = ir_exp(ir, ir_sub(ir, terms[k], top));
    return ir_add(ir, top, ir_log(ir, ir_combine(ir, OP_ADD, terms, count)));
}

static void sum_by_rows(Eliminator *x, const Variable *variable, TermKind kind) {
    Ir *ir = x->ir;
    const Factor *prior = NULL;
    LIST_EACH (factor, x->factors) {
        if (factor->term.owner == variable && factor->labels.count == 1 && touches(factor, variable))
            prior = factor;
    }
    if (!prior || label_states(variable) > MAX_ROW_STATES ||
        (variable->size != 1 && interp_sum(ir, prior->term.scope, ir->one) != (double)variable->size))
        return;
    Term sum = prior->term;
    ExprList values = {0};
    LIST_EACH (factor, x->factors) {
        if (!touches(factor, variable)) continue;
        Expr value = moved_to(ir, factor, prior);
        if (!value) return;
        LIST_PUSH(ir->arena, values, value);
        sum.is_observation |= factor->term.is_observation;
    }
    sum.value = log_sum_over_states(ir, variable, prior->labels.items[0], ir_total(ir, values));
    sum.kind = kind;
    sum.shown.count = 0;
    LIST_PUSH(ir->arena, x->rest, sum);
    size_t kept = 0;
    LIST_EACH (factor, x->factors) {
        if (!touches(factor, variable)) x->factors.items[kept++] = *factor;
    }
    x->factors.count = kept;
}

Eliminator factors_prepare(Ir *ir, const Graph *graph, TermList terms, bool by_rows, TermKind kind) {
    Eliminator x = eliminator_new(ir, graph);
    factors_collect(&x, terms);
    LIST_EACH (variable, graph->variables) {
        if (by_rows && (*variable)->summed_out) sum_by_rows(&x, *variable, kind);
    }
    return x;
}
