/* A recurrence reads what its last passes wrote. Those elements stay in registers, and memory is only kept up
 * to date, since a value that goes through it arrives several times later. */
#include "compiler/jit/emit.h"

typedef struct {
    double lowest, highest;
    bool is_read, is_irregular;
} Reach;

static Expr index_of(const Step *step) {
    return step->kind == STEP_LOAD ? step->node->in[0] : step->node;
}

static void find_reach(StepList steps, const Buffer *buffer, Expr var, Reach *reach) {
    LIST_EACH (step, steps) {
        reach->is_irregular |= step->call != NULL;
        find_reach(step->body, buffer, NULL, reach);
        if (step->buffer != buffer) continue;
        double offset;
        reach->is_irregular |= ir_without_offset(index_of(step), &offset) != var;
        reach->lowest = fmin(reach->lowest, offset);
        reach->highest = fmax(reach->highest, offset);
        reach->is_read |= step->kind == STEP_LOAD;
    }
}

static Llvm load_element(Emitter *e, const Window *window, Llvm counter, int place) {
    Llvm index = LLVMBuildNSWAdd(e->builder, counter, emit_int(e, window->lowest + place), "");
    return LLVMBuildLoad2(e->builder, e->real, emit_address(e, window->buffer, index), "");
}

/* Whether the element at this place was in the window on the pass before. */
static bool is_carried(const Window *window, int place) {
    return place + window->step >= 0 && place + window->step < window->width;
}

WindowList windows_find(Emitter *e, const Step *loop, Llvm first) {
    enum { MAX_STEPS = 1000 };
    WindowList windows = {0};
    Map seen = {.arena = e->arena};
    if (loop->scope->parallel || e->loop.step || loop->body.count > MAX_STEPS) return windows;
    LIST_EACH (step, loop->body) {
        if (!step_writes(step) || step->buffer->memory != MEMORY_WORK || !map_add(&seen, step->buffer, NULL))
            continue;
        Reach reach = {INFINITY, -INFINITY, false, false};
        find_reach(loop->body, step->buffer, loop->node, &reach);
        if (reach.is_irregular || !reach.is_read || reach.highest - reach.lowest >= MAX_WINDOW) continue;
        Window window = {step->buffer, (int64_t)reach.lowest, (int)(reach.highest - reach.lowest) + 1,
                         .step = loop->scope->reversed ? -1 : 1};
        for (int place = 0; place < window.width; place++)
            if (is_carried(&window, place)) window.values[place] = load_element(e, &window, first, place);
        LIST_PUSH(e->arena, windows, window);
    }
    return windows;
}

void windows_open(Emitter *e, WindowList windows, LLVMBasicBlockRef before) {
    LIST_EACH (window, windows) {
        for (int place = 0; place < window->width; place++)
            if (window->values[place])
                window->values[place] = window->phis[place] = phi_from(e, window->values[place], before);
        map_put(&e->windows, window->buffer, NULL, window);
    }
}

void windows_close(Emitter *e, WindowList windows, Llvm counter) {
    LLVMBasicBlockRef last = LLVMGetInsertBlock(e->builder);
    LIST_EACH (window, windows) {
        for (int place = 0; place < window->width; place++) {
            if (!window->phis[place]) continue;
            Llvm next = window->values[place + window->step];
            next = next ? next : load_element(e, window, counter, place + window->step);
            LLVMAddIncoming(window->phis[place], &next, &last, 1);
        }
        map_put(&e->windows, window->buffer, NULL, NULL);
    }
}

Llvm *window_element(Emitter *e, const Step *step) {
    Window *window = map_get(&e->windows, step->buffer, NULL);
    double offset;
    ir_without_offset(index_of(step), &offset);
    return window ? &window->values[(int64_t)offset - window->lowest] : NULL;
}
