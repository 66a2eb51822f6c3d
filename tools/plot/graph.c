/* The model's graph, laid out and drawn by Graphviz. */
#include "tools/common/memory.h"
#include "tools/plot/libraries.h"
#include "tools/plot/plots.h"

#include <string.h>

enum { MOST_EDGES = 150 };

static const char *const STYLES[] = {
    [NODE_UNKNOWN] = "shape=ellipse fillcolor=white",
    [NODE_OBSERVED] = "shape=ellipse fillcolor=\"#c5daee\"",
    [NODE_DERIVED] = "shape=box fillcolor=white",
};

/* Names in a model hold neither quotation marks nor backslashes. */
static char *describe(PictureFormat format, const char *edges, NodeClassifier *classify,
                      const void *context) {
    char *text, *copy = new_text("%s", edges), *rest = copy;
    size_t length;
    FILE *dot = command_need(open_memstream(&text, &length));
    fprintf(
        dot,
        "digraph model { dpi=%d ranksep=0.4 nodesep=0.2 pad=0.1\n"
        "node [style=filled fontname=Sans fontsize=10 height=0.35 width=0.5 margin=0.04 color=\"#1f2933\"]\n"
        "edge [color=\"#616e7c\" arrowsize=0.6]\n",
        format == PICTURE_PNG ? 192 : 72);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *parent = strsep(&line, "\t"), *child = line;
        if (*parent) fprintf(dot, "\"%s\" [%s]\n", parent, STYLES[classify(context, parent)]);
        if (child && *child) fprintf(dot, "\"%s\" [%s]\n", child, STYLES[classify(context, child)]);
        if (*parent && child && *child) fprintf(dot, "\"%s\" -> \"%s\"\n", parent, child);
    }
    fputs("}\n", dot);
    free(copy);
    if (fclose(dot) != 0) command_need(NULL);
    return text;
}

Picture plot_graph(PictureFormat format, const char *edges, NodeClassifier *classify, const void *context) {
    size_t count = 0;
    for (const char *at = edges; (at = strchr(at, '\n')); at++) count++;
    Picture picture = {0};
    if (!count || count > MOST_EDGES || !libraries_load_graphviz()) return picture;
    char *text = describe(format, edges, classify, context);
    GVC_t *engine = graphviz.gvContext();
    Agraph_t *graph = graphviz.agmemread(text);
    FILE *stream = command_need(open_memstream(&picture.bytes, &picture.size));
    bool is_laid_out = graph && graphviz.gvLayout(engine, graph, "dot") == 0;
    bool is_drawn =
        is_laid_out && graphviz.gvRender(engine, graph, format == PICTURE_PNG ? "png" : "svg", stream) == 0;
    if (fclose(stream) != 0) command_need(NULL);
    if (is_laid_out) graphviz.gvFreeLayout(engine, graph);
    if (graph) graphviz.agclose(graph);
    graphviz.gvFreeContext(engine);
    free(text);
    if (is_drawn) return picture;
    free(picture.bytes);
    return (Picture){0};
}
