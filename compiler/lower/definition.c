/* Definitions. One is written out where it is used, unless it is built in parts or refers to itself: then
 * it fills a buffer, at bind time if it is data. */
#include "compiler/lower/lower.h"

#include <string.h>

enum { MAX_INLINED_DEPTH = 200 };

static const unsigned KINDS_READ = READS_VARYING | READS_ACTIVE | READS_LABEL;

static Value shallow(Lower *l, Value value) {
    return value.body->depth > MAX_INLINED_DEPTH ? value_stored(l, value) : value;
}

static void give_value(Lower *l, Symbol *symbol, Value value) {
    symbol->value = value;
    symbol->has_value = true;
    if (l->simulates && symbol->left_of_tilde && !(value.body->reads & (READS_VARYING | READS_PENDING)) &&
        ir_is_constant(shape_size(l, value.shape)))
        bind_derived(l, symbol, value);
}

static Buffer *definition_buffer(Lower *l, Symbol *symbol, Shape shape) {
    if (!symbol->buffer) {
        size_t size = (size_t)shape_size(l, shape)->number;
        unsigned reads = symbol->used.reads;
        symbol->buffer = reads ? ir_buffer(l->ir, symbol->name, MEMORY_WORK, size,
                                           reads | READS_WORK | READS_PENDING, RANGE_ANY)
                               : ir_static(l->ir, symbol->name, size);
        LIST_PUSH(l->arena, l->open_definitions, symbol);
    }
    return symbol->buffer;
}

Value definition_value(Lower *l, Symbol *symbol, int least_rank, Span span) {
    if (symbol->has_value) return symbol->value;
    if (!symbol->indexed) {
        l->guessed |= l->mistake.status != FUNNEL_OK;
        lower_fail(l, span, "move the definition above its first use", "`%s` is used before it is defined",
                   symbol->name);
    }
    Shape shape = symbol_shape(l, symbol, least_rank);
    return value_of_buffer(l, definition_buffer(l, symbol, shape), shape, l->ir->zero);
}

/* Whether the indices are the counters of all the loops, each once, so that every element is reached. */
static bool fills_array(Lower *l, const Selection *selection) {
    int loops = l->at.scope ? l->at.scope->depth : 0;
    if (!scope_is_box(l->at.scope) || selection->count != loops + selection->shape.rank ||
        !ir_is_constant(shape_size(l, selection->shape)))
        return false;
    for (int i = 0; i < selection->count; i++)
        for (int k = 0; k <= i; k++)
            if (selection->at[i]->op != OP_VAR || (k < i && selection->at[k] == selection->at[i]))
                return false;
    return true;
}

static void define_elements(Lower *l, Symbol *symbol, const AstStatement *statement) {
    Span span = statement->target->span;
    bool peeks = symbol->assumed.known && symbol->assumed.rank >= target_index_count(statement->target);
    Shape assumed = shape_of_sizes(l, symbol->assumed.rank, symbol->assumed.dims);
    Value value = lower_expression(l, statement->value);
    symbol->lengths += value.lengths;
    Selection selection = selection_read(l, statement->target, peeks ? &assumed : NULL);
    int given = selection.shape.rank;
    if (value.shape.rank > given)
        selection_extend(l, &selection, shape_slice(value.shape, given, value.shape.rank - given), span);
    Value pair[2] = {{.shape = selection.shape, .body = l->ir->zero}, value};
    values_align(l, pair, 2, statement->span);
    value = (Value){.shape = selection.shape, .body = pair[1].body};
    Extent extent = selection_extent(l, &selection);
    extent.reads = value.body->reads & KINDS_READ;
    symbol_grow(l, symbol, extent, span);
    if (symbol->definition_count == 1 && !symbol->buffer && !(value.body->reads & READS_PENDING) &&
        fills_array(l, &selection)) {
        give_value(
            l, symbol,
            shallow(l, value_over(l, shape_of_sizes(l, extent.rank, extent.dims), selection.at, value.body)));
        return;
    }
    Shape shape = symbol_shape(l, symbol, 0);
    if (shape.rank != selection.count || (extent.reads & ~symbol->used.reads))
        return; /* the next pass will know better */
    Buffer *buffer = definition_buffer(l, symbol, shape);
    selection_check(l, &selection, shape, arena_format(l->arena, "`%s`", symbol->name));
    Value positions = selection_apply(l, &selection, shape_positions(l, shape));
    check_event(l, symbol, positions, true, span);
    Piece piece = {.symbol = symbol, .positions = positions, .span = statement->span};
    piece_store(l, &piece, buffer, value, ROLE_ALWAYS);
}

void lower_definition(Lower *l, const AstStatement *statement) {
    const Binding *local = binding_find(l->at.bindings, statement->name);
    Symbol *symbol = symbol_find(l, statement->name); /* null for a local */
    bool indexed = statement->target->kind == AST_INDEX, in_loop = l->at.in_loop;
    if (symbol && symbol->kind == SYMBOL_DATA && symbol->definition_count && (indexed || !in_loop))
        return; /* an earlier pass has made it data */
    if (local || (symbol && !indexed && (in_loop || symbol->has_value)))
        lower_fail(
            l, statement->name_span,
            "a name is defined once; for a running value, give it an index, as in `s[t] = s[t-1] + ..`",
            "`%s` already has a meaning", statement->name);
    if (indexed && symbol) {
        define_elements(l, symbol, statement);
        return;
    }
    Value given = lower_any(l, statement->value), value = shallow(l, given);
    value.lengths = given.lengths;
    if (!symbol) {
        l->at.bindings = binding_new(l, l->at.bindings, statement->name, value);
        return;
    }
    symbol->lengths = value.lengths;
    give_value(l, symbol, value);
}

void definitions_close(Lower *l, const AstStatement *top) {
    interp_bind(l->ir, l->data_actions);
    l->data_actions.count = 0;
    size_t kept = 0;
    LIST_EACH (item, l->open_definitions) {
        Symbol *symbol = *item;
        if (symbol->last_definer->span.start > top->span.start) {
            l->open_definitions.items[kept++] = symbol;
        } else if (symbol->buffer->memory == MEMORY_STATIC) {
            symbol->buffer = arena_copy(l->arena, symbol->buffer, 1, sizeof(Buffer));
            ir_seal(symbol->buffer);
        } else {
            symbol->buffer->reads &= ~READS_PENDING;
        }
    }
    l->open_definitions.count = kept;
}

void definition_report(Lower *l, Symbol *symbol) {
    if (!symbol->has_value && !symbol->buffer)
        return; /* it stands only in a branch that the data rules out */
    Value value = definition_value(l, symbol, 0, symbol->span);
    Variable *variable = symbol->variable = ARENA_NEW(l->arena, Variable, 1);
    *variable = (Variable){
        .name = symbol->name, .span = symbol->span, .rank = value.shape.rank, .size = 1, .reported = true};
    for (int i = 0; i < variable->rank; i++)
        variable->dims[i] = (size_t)ir_evaluate(l->ir, value.shape.dims[i]);
    Extent extent = {.rank = variable->rank};
    memcpy(extent.dims, variable->dims, sizeof extent.dims);
    symbol_grow(l, symbol, extent, symbol->span);
    for (int i = 0; i < variable->rank; i++) variable->size *= variable->dims[i];
    variable->buffer =
        ir_buffer(l->ir, symbol->name, MEMORY_WORK, variable->size, READS_VARYING | READS_WORK, RANGE_ANY);
    Piece piece = {.symbol = symbol, .positions = shape_positions(l, value.shape), .span = symbol->span};
    check_event(l, symbol, piece.positions, false, symbol->span);
    piece_store(l, &piece, variable->buffer, value, ROLE_REPORT);
}
