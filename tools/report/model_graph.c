#include "tools/report/model_graph.h"

#include "tools/plot/plots.h"

static NodeKind classify(const void *model, const char *name) {
    const funnel_variable *variable = model_find_variable(model, name);
    if (!variable || variable->kind == FUNNEL_REPORTED) return NODE_DERIVED;
    return variable->observed ? NODE_OBSERVED : NODE_UNKNOWN;
}

Picture model_graph(PictureFormat format, const Simulator *simulator) {
    return plot_graph(format, simulator->graph, classify, simulator->model);
}
