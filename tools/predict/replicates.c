#include "tools/predict/replicates.h"

#include "tools/common/memory.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_REPLICATES = 400, FEWEST_REPLICATES = 20, MOST_CELLS = 4000000 };

static bool has_observations(const funnel_variable *variable) {
    for (size_t i = 0; variable->observed && i < variable->size; i++)
        if (!isnan(variable->observed[i])) return true;
    return false;
}

funnel_status replicates_init(ReplicateList *list, Simulator *simulator, uint64_t seed, funnel_error *error) {
    size_t variables = funnel_model_variable_count(simulator->model);
    size_t count = MAX(FEWEST_REPLICATES, MIN(MOST_REPLICATES, MOST_CELLS / (simulator->value_count + 1)));
    size_t *offsets = NEW_ARRAY(size_t, variables);
    *list = (ReplicateList){NEW_ARRAY(Replicates, variables), 0};
    for (size_t v = 0; v < variables; v++) {
        const funnel_variable *variable = funnel_model_variable(simulator->model, v);
        if (!has_observations(variable)) continue;
        offsets[list->count] = variable->offset;
        list->items[list->count++] = (Replicates){variable->name, variable->size, count, variable->observed,
                                                  NEW_ARRAY(double, count * variable->size)};
    }
    const funnel_fit *fit = simulator->posterior.fit;
    funnel_status status = list->count ? simulator_check(simulator, error) : FUNNEL_OK;
    for (size_t i = 0; list->count && !status && i < count; i++) {
        double place = fmod((double)i * (sqrt(5) - 1) / 2, 1); /* so that any first few span the run */
        status = simulator_run(simulator, seed, i, fit ? i % fit->chains : 0,
                               fit ? (size_t)(place * (double)fit->draws) : 0, error);
        for (size_t k = 0; k < list->count; k++)
            memcpy(list->items[k].replicates + i * list->items[k].size, simulator->values + offsets[k],
                   list->items[k].size * sizeof(double));
    }
    free(offsets);
    return status;
}

void replicates_clear(ReplicateList *list) {
    for (size_t i = 0; i < list->count; i++) free(list->items[i].replicates);
    free(list->items);
    *list = (ReplicateList){0};
}
