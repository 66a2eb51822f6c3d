/* Minimum degree, with ties going to the variable touched last, so that a chain is taken from end to end. On
 * graphs with loops the order of declaration is tried too: it is the better one for lattices and for
 * coupled chains. Lists drop stale items only as they are read, which keeps a hub cheap. */
#include "runtime/elimination/order.h"

#include "runtime/elimination/key_set.h"

typedef struct {
    uint32_t variable, next; /* links count from 1 */
} Link;

typedef struct {
    uint32_t neighbours, degree;
    bool linked, gone;
} Vertex;

typedef struct {
    Arena *arena;
    const EliminationProblem *problem;
    Vertex *vertices;
    KeySet edges;
    LIST(Link) links;
    uint32_t by_degree[ORDER_MAX_WIDTH]; /* stacks of candidates */
    LIST(uint32_t) rest;
} Graph;

static void push(Graph *graph, uint32_t *list, uint32_t variable) {
    LIST_PUSH(graph->arena, graph->links, (Link){variable, *list});
    *list = graph->links.count;
}

static void add_neighbour(Graph *graph, uint32_t variable, uint32_t neighbour) {
    Vertex *vertex = graph->vertices + variable;
    push(graph, &vertex->neighbours, neighbour);
    vertex->degree++;
    vertex->linked = true;
}

static void join(Graph *graph, uint64_t a, uint64_t b) {
    size_t known = graph->edges.keys.count;
    if (key_set_add(graph->arena, &graph->edges, a < b ? a << 32 | b : b << 32 | a) < known) return;
    add_neighbour(graph, a, b);
    add_neighbour(graph, b, a);
}

static void offer(Graph *graph, uint32_t variable) {
    const Vertex *vertex = graph->vertices + variable;
    if (vertex->degree < ORDER_MAX_WIDTH) push(graph, graph->by_degree + vertex->degree, variable);
}

/* Returns the number of linked variables. */
static size_t build(Graph *graph) {
    const EliminationProblem *problem = graph->problem;
    graph->vertices = ARENA_NEW(graph->arena, Vertex, problem->variable_count);
    size_t joining = 0, linked = 0;
    for (size_t f = 0; f < problem->factor_count; f++) joining += problem->factors[f].term_count > 1;
    key_set_reserve(graph->arena, &graph->edges, joining);
    for (size_t f = 0; f < problem->factor_count; f++) {
        const EliminationTerm *scope = problem->terms + problem->factors[f].first_term;
        for (size_t i = 1; i < problem->factors[f].term_count; i++)
            for (size_t j = 0; j < i; j++) join(graph, scope[i].variable, scope[j].variable);
    }
    for (size_t v = problem->variable_count; v-- > 0;) {
        if (!graph->vertices[v].linked) continue;
        offer(graph, v);
        linked++;
    }
    return linked;
}

/* Gives the variable's joint states with its neighbours, and those; or 0 if the states are too many. */
static size_t measure(Graph *graph, uint32_t variable, uint32_t *neighbours) {
    size_t size = graph->problem->state_counts[variable];
    for (uint32_t *at = &graph->vertices[variable].neighbours; *at;) {
        Link *link = graph->links.items + *at - 1;
        if (graph->vertices[link->variable].gone) {
            *at = link->next;
            continue;
        }
        size *= graph->problem->state_counts[link->variable];
        if (size > ELIMINATION_MAX_TABLE) return 0;
        *neighbours++ = link->variable;
        at = &link->next;
    }
    return size;
}

static bool eliminate(Graph *graph, uint32_t variable, Order *order) {
    uint32_t neighbours[ORDER_MAX_WIDTH] = {0};
    size_t size = measure(graph, variable, neighbours), degree = graph->vertices[variable].degree;
    if (!size) return false;
    graph->vertices[variable].gone = true;
    for (size_t i = 0; i < degree; i++) {
        graph->vertices[neighbours[i]].degree--;
        for (size_t j = 0; j < i; j++) join(graph, neighbours[i], neighbours[j]);
        LIST_PUSH(graph->arena, graph->rest, neighbours[i]);
    }
    for (size_t i = 0; i < degree; i++) offer(graph, neighbours[i]);
    order->variables[order->count++] = variable;
    order->rest_starts[order->count] = graph->rest.count;
    order->cost += size;
    if (degree > order->width) order->width = degree;
    return true;
}

static bool eliminate_least_degree(Graph *graph, Order *order) {
    for (size_t degree = 0; degree < ORDER_MAX_WIDTH; degree++) {
        while (graph->by_degree[degree]) {
            Link top = graph->links.items[graph->by_degree[degree] - 1];
            graph->by_degree[degree] = top.next;
            const Vertex *vertex = graph->vertices + top.variable;
            if (!vertex->gone && vertex->degree == degree && eliminate(graph, top.variable, order))
                return true;
        }
    }
    return false;
}

static bool eliminate_next_declared(Graph *graph, Order *order) {
    uint32_t next = order->count ? order->variables[order->count - 1] + 1 : 0;
    while (!graph->vertices[next].linked) next++;
    return eliminate(graph, next, order);
}

static bool try_order(Arena *arena, const EliminationProblem *problem, bool (*step)(Graph *, Order *),
                      size_t budget, Order *order) {
    Graph graph = {.arena = arena, .problem = problem};
    size_t linked = build(&graph);
    *order = (Order){.variables = ARENA_NEW(arena, uint32_t, linked),
                     .rest_starts = ARENA_NEW(arena, uint32_t, linked + 1)};
    while (order->count < linked)
        if (!step(&graph, order) || order->cost > budget) return false;
    order->rest = graph.rest.items;
    return true;
}

bool order_find(Arena *arena, const EliminationProblem *problem, Order *order) {
    bool found = try_order(arena, problem, eliminate_least_degree, ELIMINATION_MAX_TOTAL, order);
    if (found && order->width <= 2) return true;
    Order declared;
    if (!try_order(arena, problem, eliminate_next_declared, found ? order->cost : ELIMINATION_MAX_TOTAL,
                   &declared))
        return found;
    *order = declared;
    return true;
}
