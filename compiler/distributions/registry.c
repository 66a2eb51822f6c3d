#include "compiler/distributions/descriptor.h"

#include <string.h>

#define ADDRESS(name) &distribution_##name,
static const Distribution *const registry[] = {DISTRIBUTIONS(ADDRESS)};

size_t distribution_count(void) {
    return sizeof registry / sizeof *registry;
}

const Distribution *distribution_at(size_t index) {
    return registry[index];
}

const Distribution *distribution_find(const char *name) {
    for (size_t i = 0; i < distribution_count(); i++) {
        const Distribution *entry = registry[i];
        if (!strcmp(name, entry->name) || (entry->alias && !strcmp(name, entry->alias))) return entry;
    }
    return NULL;
}
