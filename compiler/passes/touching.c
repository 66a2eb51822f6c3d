#include "compiler/interp/interp.h"
#include "compiler/passes/passes.h"

enum { MAX_LOOPS = 8, MAX_ROW_LOADS = 16, MAX_LISTED = 20000000 };

/* Puts an array that one loop fills element by element back into its uses. */
static Expr inline_rule(Rewriter *rewriter, Expr e) {
    if (!(e->reads & READS_WORK)) return e;
    const Action *store = e->op == OP_LOAD ? map_get(rewriter->context, e->buffer, NULL) : NULL;
    if (!store || !store->value || store->group || !store->scope || store->scope->parent ||
        store->index != store->scope->var || ir_extent(store->index) != e->buffer->size)
        return NULL;
    return ir_replace(rewriter->ir, rewrite(rewriter, store->value), store->index,
                      rewrite(rewriter, e->in[0]));
}

typedef struct {
    size_t load_count, loop_count;
    double first;
    Buffer *starts, *passes[MAX_LOOPS];
} Listing;

/* The values are the coordinates that a pass reads, then its loop variables. The first visit counts. */
static bool list_pass(void *context, const double *values) {
    Listing *listing = context;
    for (size_t i = 0; i < listing->load_count; i++) {
        bool repeated = false;
        for (size_t k = 0; k < i; k++) repeated |= values[k] == values[i];
        if (repeated) continue;
        size_t at =
            (size_t)listing->starts->values[(size_t)(values[i] - listing->first) + 1 + !listing->passes[0]]++;
        for (size_t k = 0; listing->passes[0] && k < listing->loop_count; k++)
            listing->passes[k]->values[at] = values[listing->load_count + k];
    }
    return true;
}

static Expr within(Ir *ir, Expr coordinate, Range range) {
    return ir_and(ir, ir_le(ir, ir_constant(ir, range.lower), coordinate),
                  ir_le(ir, coordinate, ir_constant(ir, range.upper)));
}

/* The term over a list, per coordinate, of the passes that read it. */
static void add_listed(Ir *ir, Action term, ExprList indices, Expr coordinate, Expr otherwise,
                       ActionList *out) {
    Listing listing = {.load_count = indices.count};
    Range range = RANGE_EMPTY;
    LIST_EACH (index, indices) {
        range = range_union(range, (*index)->range);
    }
    for (const Scope *scope = term.scope; scope; scope = scope->parent)
        if (scope->var) LIST_PUSH(ir->arena, indices, scope->var);
    listing.loop_count = indices.count - listing.load_count;
    listing.first = range.lower;
    size_t span = (size_t)(range.upper - range.lower) + 1;
    listing.starts = ir_static(ir, "starts", span + 2);
    Visit visit = {list_pass, &listing, indices.items, indices.count};
    interp_visit(ir, term.scope, visit);
    double *starts = listing.starts->values, longest = 0;
    for (size_t i = 2; i < span + 2; i++) {
        longest = fmax(longest, starts[i]);
        starts[i] += starts[i - 1];
    }
    if (longest == 0) return;
    for (size_t k = 0; k < listing.loop_count; k++)
        listing.passes[k] = ir_static(ir, "passes", (size_t)starts[span + 1]);
    interp_visit(ir, term.scope, visit);
    ir_seal(listing.starts);
    Buffer *table = ir_index_table(ir, "starts", listing.starts);
    Expr own = ir_clamp(ir, ir_plus(ir, coordinate, -range.lower), ir_constant(ir, (double)span)),
         start = ir_load(ir, table, own);
    Expr count =
        ir_min(ir, ir_sub(ir, ir_load(ir, table, ir_plus(ir, own, 1)), start), ir_constant(ir, longest));
    term.scope =
        scope_loop(ir, scope_guard(ir, NULL, ir_and(ir, otherwise, within(ir, coordinate, range))), count);
    Expr at = ir_clamp(ir, ir_add(ir, start, term.scope->var), ir_constant(ir, starts[span])),
         vars[MAX_LOOPS];
    for (size_t k = 0; k < listing.loop_count; k++) {
        ir_seal(listing.passes[k]);
        vars[k] = ir_load(ir, ir_index_table(ir, "passes", listing.passes[k]), at);
    }
    term.value = ir_substitute(ir, term.value, indices.items + listing.load_count, vars, listing.loop_count);
    LIST_PUSH(ir->arena, *out, term);
}

static void add_term(Ir *ir, Action term, Expr coordinate, ActionList *out) {
    ExprList loads = {0}, indices = {0};
    ir_find_loads(ir, term.value, READS_VARYING, &loads);
    bool can_list = term.scope && term.scope->depth <= MAX_LOOPS && scope_volume(term.scope) <= MAX_LISTED;
    Expr everywhere = ir_constant(ir, (term.value->reads & READS_WORK) != 0);
    LIST_EACH (load, loads) {
        if ((*load)->buffer->memory != MEMORY_INPUT) continue;
        Expr index = ir_plus(ir, (*load)->in[0], (double)(*load)->buffer->offset);
        bool by_pass = can_list && index->vars && ir_is_data(index) && indices.count < MAX_ROW_LOADS;
        for (const VarSet *set = index->vars; set; set = set->rest)
            by_pass &= scope_binds(term.scope, set->var);
        if (by_pass)
            LIST_PUSH(ir->arena, indices, index);
        else
            everywhere = everywhere->depth < IR_MAX_DEPTH / 2
                             ? ir_or(ir, everywhere, within(ir, coordinate, index->range))
                             : ir->one;
    }
    if (indices.count && everywhere != ir->one)
        add_listed(ir, term, indices, coordinate, ir_not(ir, everywhere), out);
    term.scope = scope_under(ir, term.scope, scope_guard(ir, NULL, everywhere));
    if (everywhere != ir->zero) LIST_PUSH(ir->arena, *out, term);
}

void pass_touching(Ir *ir, Program *program, Expr coordinate) {
    static const Action several = {0};
    Map writers = {.arena = ir->arena};
    LIST_EACH (action, program->actions) {
        if (action->buffer)
            map_put(&writers, action->buffer, NULL,
                    map_get(&writers, action->buffer, NULL) ? &several : action);
    }
    Rewriter inliner = rewriter_new(ir, inline_rule, &writers);
    ActionList out = {0};
    LIST_EACH (action, program->actions) {
        if (action_is_term(action))
            add_term(ir, action_rewrite(&inliner, *action), coordinate, &out);
        else
            LIST_PUSH(ir->arena, out, *action);
    }
    program->actions = out;
}
