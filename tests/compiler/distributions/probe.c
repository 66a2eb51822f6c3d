#include "tests/compiler/distributions/probe.h"

#include <check.h>
#include <string.h>

Probe probe_new(const char *text, const funnel_data *data, funnel_engine engine, funnel_scale scale) {
    funnel_error error;
    Probe probe = {.model = funnel_model_new(text, strlen(text), data,
                                             &(funnel_model_options){.engine = engine}, &error)};
    if (probe.model) probe.evaluator = funnel_evaluator_new(probe.model, scale, &error);
    if (!probe.evaluator) ck_abort_msg("%.1000s\n%.800s", text, error.message);
    return probe;
}

void probe_free(Probe probe) {
    funnel_evaluator_free(probe.evaluator);
    funnel_model_free(probe.model);
}

size_t probe_offset(Probe probe, const char *name) {
    for (size_t i = 0; i < funnel_model_variable_count(probe.model); i++) {
        const funnel_variable *variable = funnel_model_variable(probe.model, i);
        if (!strcmp(variable->name, name)) return variable->offset;
    }
    ck_abort_msg("the model has no variable %s", name);
    return 0;
}
