/* A program is a list of actions, each inside a chain of loops and guards. Neighbours that share a Scope
 * share that loop. Loop counts and guards have no derivative. */
#pragma once

#include "compiler/ir/rewrite.h"
#include "runtime/support/text.h"

/* Null is the top level. */
struct Scope {
    const Scope *parent;
    Expr var;   /* runs from 0 to limit - 1; null in a guard */
    Expr limit; /* or the guard's condition */
    int depth;
    bool reversed;
    bool parallel; /* no pass reads what another wrote */
};

enum { CALL_MAX_OPERANDS = 10 };

/* A C function over slices of buffers: the inputs, then the outputs. Its adjoint gets those, and then the
 * adjoint of each, which is null for an input that has none. */
typedef void RoutineFunction(const void *context, double *const *operands);

typedef struct {
    const char *name;
    RoutineFunction *forward, *adjoint;
    int input_count, output_count;
} Routine;

typedef struct {
    const Routine *routine;
    const void *context;
    bool is_adjoint;
    int count;
    Buffer *buffers[CALL_MAX_OPERANDS];
    Expr offsets[CALL_MAX_OPERANDS];
} Call;

/* Hands values to the compiler while it binds data. Returning false stops the program. */
typedef struct {
    bool (*see)(void *context, const double *values);
    void *context;
    const Expr *values;
    size_t count;
} Visit;

typedef enum {
    ACTION_STORE,
    ACTION_ADD,
    ACTION_ADD_LOG, /* adds the value's logarithm to a cell */
    ACTION_CALL,
    ACTION_VISIT,
} ActionKind;

typedef struct {
    ActionKind kind;
    const Scope *scope;
    Buffer *buffer;
    Expr index, value;
    const Call *call;
    const Visit *visit;
    int group; /* the same nonzero number marks the actions of one recurrence */
} Action;

typedef LIST(Action) ActionList;
typedef LIST(Buffer *) BufferList;

typedef struct {
    ActionList actions;
    Expr result; /* may be null */
} Program;

const Scope *scope_loop(Ir *ir, const Scope *parent, Expr count);
const Scope *scope_guard(Ir *ir, const Scope *parent, Expr condition);
Scope *scope_copy(Ir *ir, const Scope *parent, const Scope *model);
const Scope *scope_under(Ir *ir, const Scope *scope, const Scope *root); /* the chain, copied below another */
const Scope *scope_common(const Scope *a, const Scope *b);
const Scope *scope_root(const Scope *scope);
bool scope_binds(const Scope *scope, Expr var);

/* The innermost part of the chain that `e` needs. */
const Scope *scope_needed(const Scope *scope, Expr e);

/* Whether it has no guards, and constant counts. */
bool scope_is_box(const Scope *scope);

/* The number of passes if every loop ran to its limit, and a pass's place among those. */
double scope_volume(const Scope *scope);
Expr scope_position(Ir *ir, const Scope *scope);

/* The sum of `e` over the scopes from `inner` out to, but not including, `outer`. */
Expr scope_sum(Ir *ir, const Scope *inner, const Scope *outer, Expr e);

static inline Action action_store(const Scope *scope, Buffer *buffer, Expr index, Expr value) {
    return (Action){.kind = ACTION_STORE, .scope = scope, .buffer = buffer, .index = index, .value = value};
}

static inline Action action_add(const Scope *scope, Buffer *buffer, Expr index, Expr value) {
    return (Action){.kind = ACTION_ADD, .scope = scope, .buffer = buffer, .index = index, .value = value};
}

/* A term: it adds to a cell that no action reads. */
static inline bool action_is_term(const Action *action) {
    return action->kind == ACTION_ADD && action->buffer && action->buffer->memory == MEMORY_CELL;
}

/* A term, or a store for the caller. */
static inline bool action_is_final(const Action *action) {
    return action->buffer && action->buffer->memory != MEMORY_WORK;
}

/* Whether it stands in one loop, of a fixed length, whose passes are independent. */
static inline bool action_is_simple_loop(const Action *action) {
    const Scope *scope = action->scope;
    return scope && scope->parallel && !scope->parent && ir_is_constant(scope->limit) && action->value &&
           !action->group;
}

Action action_rewrite(Rewriter *rewriter, Action action);
Action action_replace(Ir *ir, Action action, Expr var, Expr value);

/* Gives how many buffers it wrote to `written`, which has room for CALL_MAX_OPERANDS. */
int action_writes(const Action *action, Buffer **written);

/* Its loads of work buffers, those of its guards among them; and the work buffers that it reads at all. */
ExprList action_loads(Ir *ir, const Action *action);
BufferList action_reads(Ir *ir, const Action *action);

/* Drops actions whose work is never read, and sorts the rest so that each follows those it reads, with the
 * final actions last. Actions that read each other keep their order and their shared loops, as a group. */
void program_order(Ir *ir, Program *program);

/* Needs an ordered program. Moves `group`, which starts empty, on to the next recurrence. */
bool program_next_group(const Program *program, ActionList *group);

/* Of all the actions in one loop. True only if no pass reads what another writes. */
bool loop_is_independent(Ir *ir, ActionList body);

/* Fails if a variable is used outside its loop or an index may be out of bounds. */
void program_verify(Ir *ir, const Program *program);
