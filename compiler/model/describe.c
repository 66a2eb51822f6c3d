/* The model read back, as `mcmc-check` shows it. */
#include "compiler/model/model.h"

static void add_name(Text *out, const char *name, int rank, const size_t *dims) {
    enum { COLUMN = 24 };
    size_t start = out->length;
    text_add(out, "  %s", name);
    for (int i = 0; i < rank; i++)
        text_add(out, "%s%zu%s", i ? ", " : "[", dims[i], i + 1 == rank ? "]" : "");
    text_add(out, "%*s", out->length - start < COLUMN ? (int)(COLUMN - (out->length - start)) : 1, "");
}

static void describe_variable(const Placement *placement, Text *out) {
    const Variable *variable = placement->variable;
    add_name(out, variable->name, variable->rank, variable->dims);
    if (variable->imputed)
        text_add(out, "%zu missing cell%s imputed; ", placement->shown.size,
                 placement->shown.size == 1 ? "" : "s");
    if (variable->discrete)
        text_add(out, "whole numbers from %.0f to %.0f, %s", variable->range.lower, variable->range.upper,
                 !variable->summed_out ? "sampled"
                 : variable->reported  ? "summed out and drawn back"
                                       : "summed out");
    else
        text_add(out, "%s",
                 !variable->is_unknown ? "reported"
                 : variable->support   ? variable->support
                                       : "empty");
    text_add(out, "%s%s\n", variable->flat ? "; flat prior" : "",
             placement->uses_sites ? "; non-centred as far as suits it" : "");
}

void describe_model(const funnel_model *model, Text *out) {
    text_add(out, "Variables (%zu continuous coordinate%s)\n", model->dimension,
             model->dimension == 1 ? "" : "s");
    LIST_EACH (placement, model->placements) {
        describe_variable(placement, out);
    }
    if (model->graph->data.count) text_add(out, "Data\n");
    LIST_EACH (item, model->graph->data) {
        const DataArray *array = *item;
        add_name(out, array->name, array->rank, array->dims);
        text_add(out, "from %s", dataset_source_name(model->data, array->source));
        if (array->labels)
            text_add(out, "; text with %zu distinct value%s", array->label_count,
                     array->label_count == 1 ? "" : "s");
        if (array->missing_count) text_add(out, "; %zu missing", array->missing_count);
        text_add(out, "\n");
    }
}

typedef struct {
    Ir *ir;
    Map names, writers, seen; /* of variables by buffer; lists of actions by buffer; pairs */
    Text *out;
} Edges;

/* Follows what `e` reads back to the model's variables. */
static void add_parents(Edges *edges, Expr e, const char *child) {
    ExprList loads = {0};
    BufferList open = {0};
    ir_find_loads(edges->ir, e, READS_WORK, &loads);
    LIST_EACH (load, loads) {
        LIST_PUSH(edges->ir->arena, open, (*load)->buffer);
    }
    while (open.count) {
        const Buffer *buffer = open.items[--open.count];
        const char *parent = map_get(&edges->names, buffer, NULL);
        const ActionList *writers = map_get(&edges->writers, buffer, NULL);
        if (!map_add(&edges->seen, buffer, child)) continue;
        if (parent) text_add(edges->out, "%s\t%s\n", parent, child);
        for (size_t i = 0; !parent && writers && i < writers->count; i++) {
            BufferList reads = action_reads(edges->ir, &writers->items[i]);
            LIST_EACH (read, reads) {
                LIST_PUSH(edges->ir->arena, open, *read);
            }
        }
    }
}

void describe_graph(funnel_model *model, Text *out) {
    Map empty = {.arena = &model->scratch};
    Edges edges = {&model->ir, empty, empty, empty, out};
    LIST_EACH (variable, model->graph->variables) {
        map_put(&edges.names, (*variable)->buffer, NULL, (*variable)->name);
    }
    LIST_EACH (entry, model->graph->actions) {
        Buffer *written[CALL_MAX_OPERANDS];
        for (int i = entry->role == ROLE_ALWAYS ? action_writes(&entry->action, written) : 0; i-- > 0;) {
            ActionList *writers = map_get(&edges.writers, written[i], NULL);
            writers = writers ? writers : ARENA_NEW(&model->scratch, ActionList, 1);
            LIST_PUSH(&model->scratch, *writers, entry->action);
            map_put(&edges.writers, written[i], NULL, writers);
        }
    }
    LIST_EACH (variable, model->graph->variables) {
        map_add(&edges.seen, (*variable)->buffer, (*variable)->name);
    }
    LIST_EACH (term, model->graph->terms) {
        const char *child = term->owner                     ? term->owner->name
                            : term->subject                 ? term->subject
                            : term->kind == TERM_LIKELIHOOD ? "loglik"
                                                            : "energy";
        if (term->role == ROLE_ALWAYS || term->role == ROLE_CENTRED) add_parents(&edges, term->value, child);
    }
    LIST_EACH (entry, model->graph->actions) {
        if (entry->role == ROLE_REPORT) add_parents(&edges, entry->action.value, entry->owner->name);
    }
}
