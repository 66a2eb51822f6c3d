#include "tools/plot/libraries.h"

#include "tools/common/command.h"

#include <dlfcn.h>

CairoCalls cairo;
GraphvizCalls graphviz;

static bool loaded(bool found, const char *library, const char *package) {
    if (!found) command_fail("drawing needs %s (the package %s): %s", library, package, dlerror());
    return found;
}

#define FIND_CALL(name) found = found && (calls->name = dlsym(handle, #name));

bool libraries_load_cairo(void) {
    CairoCalls *calls = &cairo;
    void *handle = dlopen("libpangocairo-1.0.so.0", RTLD_LAZY);
    bool found = handle;
    CAIRO_CALLS(FIND_CALL)
    return loaded(found, "Pango and Cairo", "libpangocairo-1.0-0");
}

bool libraries_load_graphviz(void) {
    GraphvizCalls *calls = &graphviz;
    void *handle = dlopen("libgvc.so.6", RTLD_LAZY);
    bool found = handle;
    GRAPHVIZ_CALLS(FIND_CALL)
    return loaded(found, "Graphviz", "libgvc6");
}
