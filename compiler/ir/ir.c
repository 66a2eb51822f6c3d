/* Making and sharing nodes and buffers. */
#include "compiler/ir/ir.h"

#include "runtime/support/text.h"

#include <string.h>

enum { MAX_NODES = 20000000, NATIVE_COST = 100 };
static const size_t MAX_BUFFER = 2000000000;

const OpInfo op_info[OP_CONSTANT] = {
#define X(name, text, arity, is_step, cost, value) {text, arity, is_step, cost},
    IR_SCALAR_OPS(X)
#undef X
};

double op_apply(Op op, double a, double b, double c) {
    switch (op) {
#define X(name, text, arity, is_step, cost, value) \
    case OP_##name: return value;
        IR_SCALAR_OPS(X)
#undef X
    default: return NAN;
    }
}

double function_apply(const NativeFunction *native, double a, double b, double c) {
    return native->arity == 1   ? native->unary(a)
           : native->arity == 2 ? native->binary(a, b)
                                : native->ternary(a, b, c);
}

void ir_init(Ir *ir, Arena *arena, Arena *scratch, funnel_error *error) {
    *ir = (Ir){.arena = arena, .scratch = scratch, .error = error, .bucket_count = 1024};
    ir->buckets = ARENA_NEW(arena, Node *, ir->bucket_count);
    ir->zero = ir_constant(ir, 0);
    ir->one = ir_constant(ir, 1);
}

void ir_fail(Ir *ir, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ir->error->status = FUNNEL_BAD_INPUT;
    text_vformat(ir->error->message, sizeof ir->error->message, format, arguments);
    va_end(arguments);
    longjmp(*ir->arena->on_failure, 1);
}

Buffer *ir_buffer(Ir *ir, const char *name, Memory memory, size_t size, unsigned reads, Range range) {
    if (size > MAX_BUFFER)
        ir_fail(ir, "an array (%s) would hold %zu numbers, and the limit is %zu", name, size, MAX_BUFFER);
    Buffer buffer = {.name = name, .memory = memory, .size = size, .reads = reads, .range = range};
    return arena_copy(ir->arena, &buffer, 1, sizeof buffer);
}

Buffer *ir_cell(Ir *ir, const char *name, const Scope *reset) {
    Buffer *cell = ir_buffer(ir, name, MEMORY_CELL, 1, READS_VARYING | READS_WORK, RANGE_ANY);
    cell->reset = reset;
    return cell;
}

Buffer *ir_static(Ir *ir, const char *name, size_t size) {
    Buffer *buffer = ir_buffer(ir, name, MEMORY_STATIC, size, READS_PENDING, RANGE_ANY);
    buffer->values = ARENA_NEW(ir->arena, double, size + PADDING);
    buffer->padded = true;
    return buffer;
}

void ir_seal(Buffer *buffer) {
    Range range = RANGE_EMPTY;
    for (size_t i = 0; i < buffer->size; i++) range_include(&range, buffer->values[i]);
    buffer->range = range.lower <= range.upper ? range : RANGE_ANY;
    buffer->reads &= ~READS_PENDING;
}

Buffer *ir_index_table(Ir *ir, const char *name, const Buffer *whole_numbers) {
    size_t size = whole_numbers->size;
    Buffer *table = ir_buffer(ir, name, MEMORY_STATIC, size, 0, whole_numbers->range);
    table->integers = ARENA_NEW(ir->arena, int32_t, size + PADDING);
    table->padded = true;
    for (size_t i = 0; size && i < size + PADDING; i++)
        table->integers[i] = (int32_t)whole_numbers->values[i < size ? i : size - 1];
    return table;
}

static const VarSet *vars_prepend(Ir *ir, Expr var, const VarSet *rest) {
    return arena_copy(ir->arena, &(VarSet){var, rest}, 1, sizeof(VarSet));
}

static const VarSet *vars_union(Ir *ir, const VarSet *a, const VarSet *b) {
    if (!a || !b || a == b) return a ? a : b;
    if (a->var->id < b->var->id) return vars_union(ir, b, a);
    const VarSet *rest = vars_union(ir, a->rest, a->var == b->var ? b->rest : b);
    return rest == a->rest ? a : vars_prepend(ir, a->var, rest);
}

static const VarSet *vars_without(Ir *ir, const VarSet *set, Expr var) {
    if (!set || set->var == var) return set ? set->rest : NULL;
    const VarSet *rest = vars_without(ir, set->rest, var);
    return rest == set->rest ? set : vars_prepend(ir, set->var, rest);
}

bool ir_uses(Expr e, Expr var) {
    for (const VarSet *set = e->vars; set; set = set->rest)
        if (set->var == var) return true;
    return false;
}

static void node_derive(Ir *ir, Node *node) {
    for (int i = 0; i < node->arity; i++) {
        Expr operand = node->in[i];
        bool steers = node->op == OP_LOAD || (node->op == OP_SELECT && i == 0) ||
                      (node->op == OP_SLOPE && i == 2) ||
                      (node->op < OP_CONSTANT && op_info[node->op].is_step) ||
                      (node->function && node->function->partials[i] == ir->zero);
        node->reads |= steers ? operand->reads & ~READS_ACTIVE : operand->reads;
        node->depth = operand->depth >= node->depth ? operand->depth + 1 : node->depth;
        node->vars = vars_union(ir, node->vars, operand->vars);
        node->cost += i && operand == node->in[0] ? 0 : operand->cost;
    }
    if (node->buffer) node->reads |= node->buffer->reads;
    if (ir_is_binder(node) && node->in[0]) {
        node->vars = vars_without(ir, node->vars, node->in[0]);
        node->cost = (node->cost + 1) * (float)ir_extent(node->in[0]);
    }
    node->cost += node->op < OP_CONSTANT ? (float)op_info[node->op].cost : node->function ? NATIVE_COST : 1;
    node->cost = node->vars ? fminf(node->cost, 1e18f) : 0;
    if (node->depth > IR_MAX_DEPTH)
        ir_fail(ir, "an expression chains more than %d operations; split it into definitions", IR_MAX_DEPTH);
}

static uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static Node **node_bucket(const Ir *ir, const Node *key) {
    uint64_t hash = key->op + bits_of(key->number) + (uintptr_t)key->buffer + (uintptr_t)key->function;
    for (int i = 0; i < 3; i++) hash = (hash ^ (hash >> 29) ^ (uintptr_t)key->in[i]) * 0x9E3779B97F4A7C15u;
    return &ir->buckets[(hash >> 32) & (ir->bucket_count - 1)];
}

static void node_insert(Ir *ir, Node *node) {
    Node **bucket = node_bucket(ir, node);
    node->next_in_bucket = *bucket;
    *bucket = node;
}

static void grow_buckets(Ir *ir) {
    Node **old = ir->buckets;
    size_t old_count = ir->bucket_count;
    ir->buckets = ARENA_NEW(ir->arena, Node *, 4 * old_count);
    ir->bucket_count *= 4;
    for (size_t i = 0; i < old_count; i++)
        for (Node *node = old[i], *next; node; node = next) {
            next = node->next_in_bucket;
            node_insert(ir, node);
        }
}

static Node *node_new(Ir *ir, const Node *key) {
    if (ir->node_count >= MAX_NODES) ir_fail(ir, "the model expands to more than %d operations", MAX_NODES);
    Node *node = arena_copy(ir->arena, key, 1, sizeof *key);
    node->id = ir->node_count++;
    return node;
}

Expr ir_intern(Ir *ir, Node key) {
    for (Node *node = *node_bucket(ir, &key); node; node = node->next_in_bucket)
        if (node->op == key.op && node->in[0] == key.in[0] && node->in[1] == key.in[1] &&
            node->in[2] == key.in[2] && node->buffer == key.buffer && node->function == key.function &&
            bits_of(node->number) == bits_of(key.number))
            return node;
    key.range = range_of(&key);
    /* An infinite or subnormal bound may stand for overflow or underflow, so it fixes no value. */
    double bound = key.range.lower;
    if (key.op != OP_CONSTANT && bound == key.range.upper && !key.range.wild &&
        (bound == 0 || (isfinite(bound) && fabs(bound) > 1e-300)))
        return ir_constant(ir, bound + 0.0);
    node_derive(ir, &key);
    if (ir->node_count > ir->bucket_count) grow_buckets(ir);
    Node *node = node_new(ir, &key);
    node_insert(ir, node);
    return node;
}

Expr ir_constant(Ir *ir, double number) {
    return ir_intern(ir, (Node){.op = OP_CONSTANT, .number = isnan(number) ? NAN : number + 0.0});
}

Expr ir_variable(Ir *ir, Range range) {
    Node *node = node_new(ir, &(Node){.op = OP_VAR, .range = range});
    node->vars = vars_prepend(ir, node, NULL);
    return node;
}

Expr ir_counter(Ir *ir, Expr count) {
    double last = fmin(fmax(count->range.upper - 1, 0), 0x1p52);
    return ir_variable(ir, (Range){0, floor(last), true, false});
}

Expr ir_load(Ir *ir, Buffer *buffer, Expr index) {
    if (buffer->memory == MEMORY_STATIC && !(buffer->reads & READS_PENDING) && ir_is_constant(index)) {
        if (!(index->number >= 0 && index->number < (double)buffer->size)) return ir_constant(ir, NAN);
        size_t at = (size_t)index->number;
        double value = buffer->integers ? buffer->integers[at] : buffer->values[at];
        if (!isnan(value) || !(buffer->reads & READS_MISSING)) return ir_constant(ir, value);
    }
    return ir_intern(ir, (Node){.op = OP_LOAD, .arity = 1, .in = {index}, .buffer = buffer});
}

Expr ir_native(Ir *ir, const Function *function, const Expr *arguments) {
    Node key = {.op = OP_NATIVE, .arity = function->native->arity, .function = function};
    double numbers[FUNCTION_MAX_ARITY] = {0};
    bool constant = true;
    for (int i = 0; i < key.arity; i++) {
        key.in[i] = arguments[i];
        numbers[i] = arguments[i]->number;
        constant &= ir_is_constant(arguments[i]);
    }
    return constant ? ir_constant(ir, function_apply(function->native, numbers[0], numbers[1], numbers[2]))
                    : ir_intern(ir, key);
}
