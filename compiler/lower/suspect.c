/* The `suspect` block. Its names are of no use outside it, so the rest of the model is a whole model, and its
 * likelihood is multiplied by an influence that each workspace can set. */
#include "compiler/lower/lower.h"

void suspect_collect(Lower *l, const AstStatement *block, bool is_nested) {
    Span keyword = {block->span.start, block->span.start + sizeof "suspect" - 1};
    if (is_nested)
        lower_fail(l, keyword, "put the `for` or `if` inside it",
                   "`suspect` cannot stand inside another block");
    if (l->suspect)
        lower_fail(l, keyword, "join the two", "the model already has a `suspect` block, on line %zu",
                   source_line(l->source, l->suspect->span.start));
    l->suspect = block;
}

bool suspect_holds(const Lower *l, Span span) {
    return l->suspect && span.start >= l->suspect->span.start && span.end <= l->suspect->span.end;
}

void suspect_check_use(Lower *l, const Symbol *symbol, Span span) {
    if (symbol->suspect && !suspect_holds(l, l->at.site) &&
        (symbol->kind != SYMBOL_DATA || (symbol->imputed && !l->simulates)))
        lower_fail(l, span, "move this statement into the block",
                   symbol->kind == SYMBOL_DATA
                       ? "the `suspect` block imputes cells of `%s`, so the rest of the model cannot use it"
                       : "`%s` belongs to the `suspect` block, so the rest of the model cannot use it",
                   symbol->name);
}

void suspect_lower(Lower *l, const AstStatement *block) {
    Ir *ir = l->ir;
    Graph *graph = l->graph;
    size_t first = graph->terms.count;
    lower_statements(l, block->body);
    graph->distrust = ir_buffer(ir, "distrust", MEMORY_STATE, 1, READS_VARYING, (Range){0, 1, false, false});
    graph->distrust->offset = STATE_DISTRUST;
    Expr influence = ir_sub(ir, ir->one, ir_load(ir, graph->distrust, ir->zero));
    for (size_t i = first; i < graph->terms.count; i++) {
        Term *term = &graph->terms.items[i];
        if (term->kind != TERM_LIKELIHOOD) continue;
        term->value = ir_times0(ir, influence, term->value);
        term->valid = ir_or(ir, term->valid, ir_not(ir, influence));
    }
}
