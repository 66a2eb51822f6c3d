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
