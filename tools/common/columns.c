#include "tools/common/columns.h"

#include "tools/common/memory.h"

#include <string.h>

ColumnRange columns_of_array(const funnel_fit *fit, size_t first) {
    size_t stem = strcspn(fit->names[first], "["), end = first + 1;
    while (end < fit->value_count && !strncmp(fit->names[first], fit->names[end], stem + 1)) end++;
    return (ColumnRange){first, end};
}

ColumnRange columns_named(const funnel_fit *fit, const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < fit->column_count; i++)
        if (!strcmp(fit->labels[i], name)) return (ColumnRange){i, i + 1};
    for (size_t i = 0; i < fit->column_count; i++) {
        if (strncmp(fit->names[i], name, length) != 0) continue;
        if (fit->names[i][length] == '\0' || fit->names[i][length] == '[')
            return fit->names[i][length] ? columns_of_array(fit, i) : (ColumnRange){i, i + 1};
    }
    return (ColumnRange){0, 0};
}

static int compare_names(const void *a, const void *b, void *names) {
    return strcmp(((const char **)names)[*(const size_t *)a], ((const char **)names)[*(const size_t *)b]);
}

NameIndex name_index_new(const char *const *names, size_t count) {
    NameIndex index = {names, count, NEW_ARRAY(size_t, count)};
    for (size_t i = 0; i < count; i++) index.order[i] = i;
    qsort_r(index.order, count, sizeof(size_t), compare_names, (void *)names);
    return index;
}

size_t name_index_find(const NameIndex *index, const char *name) {
    for (size_t low = 0, high = index->count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strcmp(name, index->names[index->order[middle]]);
        if (order == 0) return index->order[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NO_COLUMN;
}

void name_index_free(NameIndex *index) {
    free(index->order);
    index->order = NULL;
}

char *names_next(const char **list) {
    static const char separators[] = " \t\r\n,";
    const char *start = *list + strspn(*list, separators), *end = start;
    for (int depth = 0; *end && (depth > 0 || !strchr(separators, *end)); end++)
        depth += (*end == '[') - (*end == ']');
    *list = end;
    return end > start ? command_need(strndup(start, end - start)) : NULL;
}
