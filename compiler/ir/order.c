/* Orders actions by Tarjan's strongly connected components, on a graph in which an action points to the
 * buffers it reads and a buffer to the actions that write it. */
#include "compiler/ir/program.h"

#include <stdlib.h>

typedef struct Vertex {
    const Action *action; /* or */
    Buffer *buffer;
    LIST(struct Vertex *) edges;
    size_t number, low, next_edge;
    bool on_stack;
    struct Vertex *caller, *below;
} Vertex;

typedef struct {
    Ir *ir;
    Map buffers;
    Vertex *stack;
    size_t visited;
    int groups;
    ActionList sorted, terms;
} Order;

static Vertex *buffer_vertex(Order *order, Buffer *buffer) {
    Vertex *vertex = map_get(&order->buffers, buffer, NULL);
    if (!vertex) {
        vertex = ARENA_NEW(order->ir->scratch, Vertex, 1);
        vertex->buffer = buffer;
        map_put(&order->buffers, buffer, NULL, vertex);
    }
    return vertex;
}

/* A copy of the chain, shared only within one component. */
static Scope *separate_scope(Order *order, Map *copies, const Scope *scope) {
    if (!scope) return NULL;
    Scope *copy = map_get(copies, scope, NULL);
    if (!copy) {
        copy = scope_copy(order->ir, separate_scope(order, copies, scope->parent), scope);
        copy->parallel = false;
        map_put(copies, scope, NULL, copy);
    }
    return copy;
}

static int compare_addresses(const void *a, const void *b) {
    const Action *first = *(const Action *const *)a, *second = *(const Action *const *)b;
    return (first > second) - (first < second);
}

enum { MAX_COMPARED = 64 };

/* Marks the innermost loops of a recurrence that carry none of it. */
static void mark_independent(Ir *ir, Action *first, const Action *end) {
    for (Action *start = first, *next = first; start < end; start = next) {
        while (next < end && next->scope == start->scope) next++;
        Scope *loop = (Scope *)start->scope;
        size_t count = (size_t)(next - start);
        bool is_whole = (start == first || scope_common(start[-1].scope, loop) != loop) &&
                        (next == end || scope_common(next->scope, loop) != loop);
        if (loop && loop->var && is_whole && count <= MAX_COMPARED)
            loop->parallel = loop_is_independent(ir, (ActionList){start, count, count});
    }
}

static void emit_component(Order *order, Vertex *root) {
    Arena *arena = order->ir->arena;
    int group = order->stack == root ? 0 : ++order->groups;
    LIST(const Action *) members = {0};
    for (Vertex *vertex = NULL; vertex != root;) {
        vertex = order->stack;
        order->stack = vertex->below;
        vertex->on_stack = false;
        if (vertex->action)
            LIST_PUSH(arena, members, vertex->action);
        else
            vertex->buffer->group = group;
    }
    if (members.count > 1) qsort(members.items, members.count, sizeof *members.items, compare_addresses);
    Map copies = {.arena = arena};
    LIST_EACH (member, members) {
        Action action = **member;
        Scope *scope = separate_scope(order, &copies, action.scope);
        if (scope && scope->var && !group && !action.call) scope->parallel = true;
        action.scope = scope;
        action.group = group;
        LIST_PUSH(arena, *(action_is_final(&action) ? &order->terms : &order->sorted), action);
    }
    if (!group) return;
    Action *end = order->sorted.items + order->sorted.count;
    mark_independent(order->ir, end - members.count, end);
}

static void enter(Order *order, Vertex *vertex, Vertex *caller) {
    vertex->number = vertex->low = ++order->visited;
    vertex->caller = caller;
    vertex->below = order->stack;
    vertex->on_stack = true;
    order->stack = vertex;
    if (!vertex->action) return;
    BufferList reads = action_reads(order->ir, vertex->action);
    LIST_EACH (buffer, reads) {
        LIST_PUSH(order->ir->scratch, vertex->edges, buffer_vertex(order, *buffer));
    }
}

static void search(Order *order, Vertex *vertex) {
    enter(order, vertex, NULL);
    while (vertex) {
        if (vertex->next_edge < vertex->edges.count) {
            Vertex *next = vertex->edges.items[vertex->next_edge++];
            if (!next->number) {
                enter(order, next, vertex);
                vertex = next;
            } else if (next->on_stack && next->number < vertex->low) {
                vertex->low = next->number;
            }
            continue;
        }
        if (vertex->low == vertex->number) emit_component(order, vertex);
        if (vertex->caller && vertex->low < vertex->caller->low) vertex->caller->low = vertex->low;
        vertex = vertex->caller;
    }
}

void program_order(Ir *ir, Program *program) {
    Order order = {.ir = ir, .buffers = {.arena = ir->scratch}};
    size_t count = program->actions.count;
    Vertex *vertices = ARENA_NEW(ir->scratch, Vertex, count);
    bool *is_root = ARENA_NEW(ir->arena, bool, count);
    for (size_t i = 0; i < count; i++) {
        vertices[i].action = &program->actions.items[i];
        Buffer *written[CALL_MAX_OPERANDS];
        int written_count = action_writes(vertices[i].action, written);
        is_root[i] = !written_count || written[0]->memory != MEMORY_WORK;
        for (int k = 0; k < written_count; k++) {
            Vertex *buffer = buffer_vertex(&order, written[k]);
            LIST_PUSH(ir->scratch, buffer->edges, &vertices[i]);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (is_root[i] && !vertices[i].number) search(&order, &vertices[i]);
    LIST_EACH (term, order.terms) {
        LIST_PUSH(ir->arena, order.sorted, *term);
    }
    program->actions = order.sorted;
}

bool program_next_group(const Program *program, ActionList *group) {
    Action *first = group->items ? group->items + group->count : program->actions.items;
    size_t left = first ? program->actions.count - (size_t)(first - program->actions.items) : 0, count = 0;
    for (; left && !first->group; left--) first++;
    while (count < left && first[count].group == first->group) count++;
    *group = (ActionList){first, count, count};
    return count;
}
