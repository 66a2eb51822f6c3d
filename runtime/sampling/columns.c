#include "runtime/sampling/columns.h"

#include "runtime/support/error.h"

#include <string.h>

static const char SEPARATORS[] = " ,\t\r\n";

/* Separators inside brackets are part of the name: "L[2,1]", "a[St Louis]". */
static size_t name_length(const char *text) {
    size_t length = 0;
    for (bool bracketed = false; text[length] && (bracketed || !strchr(SEPARATORS, text[length])); length++)
        if (text[length] == '[' || text[length] == ']') bracketed = text[length] == '[';
    return length;
}

/* Whether `wanted` is this element or its whole variable. Spaces do not count. */
static bool selects(const char *wanted, size_t length, const char *name) {
    for (const char *end = wanted + length; wanted < end; wanted++) {
        if (*wanted == ' ') continue;
        name += strspn(name, " ");
        if (*name++ != *wanted) return false;
    }
    return *name == '\0' || *name == '[';
}

static const char *label_of(const Density *density, size_t index) {
    return (density->value_labels ? density->value_labels : density->value_names)[index];
}

static funnel_status mark_kept(const Density *density, const char *keep, bool *kept, funnel_error *error) {
    keep += strspn(keep, SEPARATORS);
    if (!*keep) return error_set(error, FUNNEL_BAD_USAGE, "the list of variables to keep is empty");
    while (*keep) {
        size_t length = name_length(keep);
        bool found = false;
        for (size_t i = 0; i < density->value_count; i++)
            if (selects(keep, length, density->value_names[i]) || selects(keep, length, label_of(density, i)))
                found = kept[i] = true;
        if (!found)
            return error_set(error, FUNNEL_BAD_USAGE, "cannot keep '%.*s': the model saves no such variable",
                             (int)length, keep);
        keep += length + strspn(keep + length, SEPARATORS);
    }
    return FUNNEL_OK;
}

static void add_column(Columns *columns, const char *name, const char *label, Arena *arena) {
    const char *copy = arena_copy(arena, name, strlen(name) + 1, 1);
    columns->names[columns->count] = copy;
    columns->labels[columns->count++] = label == name ? copy : arena_copy(arena, label, strlen(label) + 1, 1);
}

funnel_status columns_init(Columns *columns, const Density *density, const char *keep, const KernelPlan *plan,
                           Arena *arena, funnel_error *error) {
    size_t most = density->value_count + 1 + plan->statistic_count;
    bool *kept = ARENA_NEW(arena, bool, most);
    funnel_status status = keep ? mark_kept(density, keep, kept, error) : FUNNEL_OK;
    if (status != FUNNEL_OK) return status;
    *columns = (Columns){
        .names = ARENA_NEW(arena, const char *, most),
        .labels = ARENA_NEW(arena, const char *, most),
        .sources = ARENA_NEW(arena, size_t, most),
        .is_fixed = ARENA_NEW(arena, bool, most),
    };
    for (size_t i = 0; i < density->value_count; i++) {
        if (keep && !kept[i]) continue;
        columns->sources[columns->count] = i;
        columns->is_fixed[columns->count] = density->value_is_fixed && density->value_is_fixed[i];
        columns->continuous_count += i < density->continuous_value_count;
        add_column(columns, density->value_names[i], label_of(density, i), arena);
    }
    columns->value_count = columns->count;
    add_column(columns, "lp__", "lp__", arena);
    for (size_t i = 0; i < plan->statistic_count; i++) {
        const char *name = plan->statistic_names[i];
        if (strcmp(name, "divergent__") == 0) columns->divergent = columns->count;
        add_column(columns, name, name, arena);
    }
    return FUNNEL_OK;
}
