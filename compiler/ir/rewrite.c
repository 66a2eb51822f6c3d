#include "compiler/ir/rewrite.h"

enum { SMALL_MAP = 64, MAX_PIECES = 256, MAX_FACTORS = 16 };

Rewriter rewriter_new(Ir *ir, Expr (*rule)(Rewriter *, Expr), void *context) {
    return (Rewriter){.ir = ir, .rule = rule, .context = context, .done = {.arena = ir->scratch}};
}

Expr ir_rebuild(Ir *ir, Expr e, const Expr *in) {
    if (in[0] == e->in[0] && in[1] == e->in[1] && in[2] == e->in[2]) return e;
    if (e->op == OP_LOAD) return ir_load(ir, e->buffer, in[0]);
    if (e->op == OP_NATIVE) return ir_native(ir, e->function, in);
    if (ir_is_binder(e)) return ir_reduce(ir, e->op, in[0], in[1], in[2]);
    return ir_op(ir, e->op, in[0], in[1], in[2]);
}

Expr rewrite_operands(Rewriter *rewriter, Expr e) {
    Expr in[3] = {0};
    for (int i = 0; i < e->arity; i++) {
        in[i] = i == 0 && ir_is_binder(e) ? e->in[0] : rewrite(rewriter, e->in[i]);
        if (e->op == OP_SELECT && ir_is_constant(in[0]))
            return rewrite(rewriter, e->in[in[0]->number != 0 ? 1 : 2]);
    }
    return ir_rebuild(rewriter->ir, e, in);
}

Expr rewrite(Rewriter *rewriter, Expr e) {
    if (!e || ir_is_constant(e)) return e;
    Expr result = map_get(&rewriter->done, e, NULL);
    if (result) return result;
    result = rewriter->rule(rewriter, e);
    if (!result) result = rewrite_operands(rewriter, e);
    if (result != e || e->depth > 2) map_put(&rewriter->done, e, NULL, result);
    return result;
}

typedef struct {
    const Expr *from, *to;
    size_t count;
} Substitution;

static Expr substitute_rule(Rewriter *rewriter, Expr e) {
    const Substitution *substitution = rewriter->context;
    bool may_hold = false;
    for (size_t i = 0; i < substitution->count; i++) {
        Expr from = substitution->from[i];
        if (e == from) return substitution->to[i];
        may_hold |= from->op == OP_VAR ? ir_uses(e, from) : e->id > from->id;
    }
    return may_hold ? NULL : e;
}

Expr ir_substitute(Ir *ir, Expr e, const Expr *from, const Expr *to, size_t count) {
    MapEntry room[SMALL_MAP] = {0};
    Rewriter rewriter = {ir, substitute_rule, &(Substitution){from, to, count},
                         MAP_WITHIN(ir->scratch, room)};
    return rewrite(&rewriter, e);
}

Expr ir_replace(Ir *ir, Expr e, Expr from, Expr to) {
    return from == to ? e : ir_substitute(ir, e, &from, &to, 1);
}

Expr ir_choose(Ir *ir, Expr e, Expr var, Expr index) {
    Expr choice = ir_replace(ir, e, var, ir_constant(ir, index->range.lower));
    for (int k = 1; k <= (int)(index->range.upper - index->range.lower); k++) {
        Expr value = ir_constant(ir, index->range.lower + k);
        choice = ir_select(ir, ir_eq(ir, index, value), ir_replace(ir, e, var, value), choice);
    }
    return choice;
}

static void find_loads(Ir *ir, Expr e, unsigned reads, ExprList *loads) {
    if (!(e->reads & reads) || e->search == ir->searches) return;
    ((Node *)e)->search = ir->searches;
    if (e->op == OP_LOAD && e->buffer->reads & reads) LIST_PUSH(ir->arena, *loads, e);
    for (int i = 0; i < e->arity; i++) find_loads(ir, e->in[i], reads, loads);
}

void ir_find_loads(Ir *ir, Expr e, unsigned reads, ExprList *loads) {
    ir->searches++;
    if (e) find_loads(ir, e, reads, loads);
}

bool ir_reads_group(Ir *ir, Expr e, int group) {
    ExprList loads = {0};
    if (group) ir_find_loads(ir, e, READS_WORK, &loads);
    LIST_EACH (load, loads) {
        if ((*load)->buffer->group == group) return true;
    }
    return false;
}

static void split_sum(Ir *ir, Expr e, double factor, ExprList *pieces) {
    bool open = pieces->count < MAX_PIECES && !ir_is_data(e);
    if (open && (e->op == OP_ADD || e->op == OP_SUB)) {
        split_sum(ir, e->in[0], factor, pieces);
        split_sum(ir, e->in[1], e->op == OP_ADD ? factor : -factor, pieces);
    } else if (open && e->op == OP_NEG) {
        split_sum(ir, e->in[0], -factor, pieces);
    } else if (open && e->op == OP_MUL && ir_is_constant(e->in[0]) && fabs(e->in[0]->number) <= 2) {
        /* A large factor would magnify the cancellation between the pieces. */
        split_sum(ir, e->in[1], factor * e->in[0]->number, pieces);
    } else {
        LIST_PUSH(ir->arena, *pieces, ir_scale(ir, factor, e));
    }
}

void ir_split_sum(Ir *ir, Expr e, ExprList *pieces) {
    split_sum(ir, e, 1, pieces);
}

Expr ir_total(Ir *ir, ExprList pieces) {
    return pieces.count ? ir_combine(ir, OP_ADD, pieces.items, pieces.count) : ir->zero;
}

static void split_product(Ir *ir, Expr e, ExprList *factors, int depth) {
    bool open = depth && factors->count < MAX_FACTORS && !ir_is_data(e) && e->vars;
    if (open && (e->op == OP_NEG || (e->op == OP_MUL && e->in[0] != e->in[1]))) {
        split_product(ir, e->in[0], factors, depth - 1);
        split_product(ir, e->op == OP_NEG ? ir_constant(ir, -1) : e->in[1], factors, depth - 1);
    } else {
        LIST_PUSH(ir->arena, *factors, e);
    }
}

void ir_split_product(Ir *ir, Expr e, ExprList *factors) {
    split_product(ir, e, factors, MAX_FACTORS);
}

Expr ir_product(Ir *ir, ExprList factors) {
    Expr product = ir->one;
    LIST_EACH (factor, factors) {
        product = ir_mul(ir, product, *factor);
    }
    return product;
}

Expr ir_without_factor(Ir *ir, Expr e, Expr *factor) {
    bool is_scaled = e->op == OP_MUL && ir_is_constant(e->in[0]);
    *factor = is_scaled ? e->in[0] : ir_constant(ir, e->op == OP_NEG ? -1 : 1);
    return is_scaled || e->op == OP_NEG ? e->in[e->arity - 1] : e;
}

Expr ir_without_offset(Expr e, double *offset) {
    bool has_offset = e->op == OP_ADD && ir_is_constant(e->in[1]);
    *offset = has_offset ? e->in[1]->number : 0;
    return has_offset ? e->in[0] : e;
}

static bool stride_within(Expr e, Expr var, double *stride, int depth) {
    double a = 0, b = 0;
    if (e == var || !ir_uses(e, var) || (e->op == OP_TILE && e->in[0] == var)) {
        *stride = ir_uses(e, var);
        return true;
    }
    bool scaled = e->op == OP_MUL && ir_is_constant(e->in[0]) && e->in[0]->range.whole;
    if (!depth || !(scaled || e->op == OP_ADD || e->op == OP_SUB || e->op == OP_NEG) ||
        !stride_within(e->in[0], var, &a, depth - 1) ||
        (e->in[1] && !stride_within(e->in[1], var, &b, depth - 1)))
        return false;
    *stride = scaled ? e->in[0]->number * b : e->op == OP_ADD ? a + b : e->op == OP_SUB ? a - b : -a;
    return true;
}

bool ir_stride(Expr e, Expr var, double *stride) {
    return stride_within(e, var, stride, 12);
}
