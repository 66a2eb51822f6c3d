/* Gives the names of `data` statements their arrays. */
#include "compiler/lower/lower.h"

#include <stdlib.h>
#include <string.h>

static _Noreturn void fail_absent(Lower *l, const Symbol *symbol, const char *column) {
    size_t count = dataset_count(l->data);
    const char **names = ARENA_NEW(l->arena, const char *, count), *list = "";
    enum { MAX_LISTED = 12 };
    for (size_t i = 0; i < count; i++) {
        names[i] = dataset_array(l->data, i)->name;
        if (i <= MAX_LISTED)
            list = arena_format(l->arena, "%s%s%s", list, i ? ", " : "", i < MAX_LISTED ? names[i] : "..");
    }
    const char *nearest = spelling_nearest(column, names, count);
    const char *hint =
        !count    ? arena_format(l->arena, "give a file with --data FILE, or a value with --set %s=VALUE",
                                 symbol->name)
        : nearest ? arena_format(l->arena, "did you mean `%s`? To rename it, write `data %s = \"%s\"`",
                                 nearest, symbol->name, nearest)
                  : arena_format(l->arena, "it holds %s", list);
    lower_fail(l, symbol->span, hint, "the data has no `%s`", column);
}

const char *data_cell_text(Lower *l, const DataArray *array, size_t element) {
    Text text = {0};
    dataset_describe_cell(l->data, array, element, &text);
    const char *copy = arena_format(l->arena, "%s", text.chars ? text.chars : "");
    text_clear(&text);
    return copy;
}

static int compare_levels(const void *a, const void *b) {
    const AstExpr *one = *(const AstExpr *const *)a, *other = *(const AstExpr *const *)b;
    return strcmp(one->text, other->text) ?: (int)one->span.start - (int)other->span.start;
}

static void refuse_repeats(Lower *l, const AstExpr *first) {
    LIST(const AstExpr *) sorted = {0};
    for (const AstExpr *level = first; level; level = level->next) LIST_PUSH(l->arena, sorted, level);
    if (sorted.count) qsort(sorted.items, sorted.count, sizeof(AstExpr *), compare_levels);
    for (size_t i = 1; i < sorted.count; i++)
        if (!strcmp(sorted.items[i - 1]->text, sorted.items[i]->text))
            lower_fail(l, sorted.items[i]->span, NULL, "the level \"%s\" is listed twice",
                       sorted.items[i]->text);
}

/* Numbers the cells by their place in the list of levels. */
static void apply_levels(Lower *l, const Symbol *symbol, Labels *labels, Buffer *buffer) {
    const DataArray *array = labels->column;
    LIST(const char *) levels = {0};
    double *codes = ARENA_NEW(l->arena, double, array->label_count + 1);
    refuse_repeats(l, symbol->declaration->list);
    for (const AstExpr *level = symbol->declaration->list; level; level = level->next) {
        LIST_PUSH(l->arena, levels, level->text);
        codes[label_code(labels, level->text)] = (double)levels.count;
    }
    buffer->values = ARENA_NEW(l->arena, double, array->size);
    for (size_t i = 0; i < array->size; i++) {
        double code = array->values[i];
        if (!isnan(code) && !array->labels)
            lower_fail(l, symbol->span, "`levels` orders the cells of a text column", "`%s` holds numbers",
                       symbol->name);
        buffer->values[i] = isnan(code) ? code : codes[(size_t)code];
        if (buffer->values[i] == 0)
            lower_fail(l, symbol->span, "add it to the levels, or mend the cell",
                       "\"%s\" is not a level of `%s` (%s)", array->labels[(size_t)code - 1], symbol->name,
                       data_cell_text(l, array, i));
    }
    *labels = (Labels){symbol->name, levels.items, levels.count, array, true};
}

static void adopt(Lower *l, Symbol *symbol, Buffer *buffer, Shape shape, const Labels *labels) {
    symbol->data = value_of_buffer(l, buffer, shape, l->ir->zero);
    symbol->data.labels = labels;
    symbol->column = buffer;
    if (!symbol->left_of_tilde || !buffer->size || !(l->simulates || buffer->reads & READS_MISSING)) return;
    symbol->imputed = ir_static(l->ir, "missing", buffer->size);
    for (size_t i = 0; i < buffer->size; i++)
        symbol->imputed->values[i] = l->simulates || isnan(buffer->values[i]);
    ir_seal(symbol->imputed);
}

/* A name in another letter case will do, if only one fits and the model has no other use for it. */
static const DataArray *find_array(Lower *l, const Symbol *symbol, const char *column) {
    const DataArray *found = dataset_find(l->data, column);
    if (found) return found;
    for (size_t i = 0; i < dataset_count(l->data); i++) {
        const DataArray *array = dataset_array(l->data, i);
        const Symbol *other = symbol_find(l, array->name);
        if (strcasecmp_l(array->name, column, text_locale()) != 0 ||
            (other && other != symbol && other->kind == SYMBOL_DATA))
            continue;
        if (found)
            lower_fail(l, symbol->span, "spell it as the data does", "`%s` could be `%s` or `%s` in the data",
                       column, found->name, array->name);
        found = array;
    }
    return found;
}

void bind_data(Lower *l, Symbol *symbol) {
    const AstStatement *statement = symbol->declaration;
    const char *column = statement && statement->column ? statement->column : symbol->name;
    const DataArray *array = find_array(l, symbol, column);
    if (!array) fail_absent(l, symbol, column);
    if (array->problem) lower_fail(l, symbol->span, NULL, "%s", array->problem);
    Buffer *buffer = ir_buffer(l->ir, symbol->name, MEMORY_STATIC, array->size,
                               array->missing_count ? READS_MISSING : 0, RANGE_ANY);
    buffer->values = (double *)array->values;
    Labels *labels = NULL;
    if (array->labels || (statement && statement->list))
        labels =
            arena_copy(l->arena, &(Labels){symbol->name, array->labels, array->label_count, array, false}, 1,
                       sizeof *labels);
    if (statement && statement->list) apply_levels(l, symbol, labels, buffer);
    ir_seal(buffer);
    map_put(&l->columns, buffer, NULL, array);
    map_put(&l->columns, symbol, NULL, array);
    adopt(l, symbol, buffer, shape_of_sizes(l, array->rank, array->dims), labels);
}

void bind_derived(Lower *l, Symbol *symbol, Value value) {
    Buffer *buffer = ir_static(l->ir, symbol->name, (size_t)shape_size(l, value.shape)->number);
    Expr indices[FUNNEL_MAX_RANK];
    const Scope *scope = shape_loops(l, value.shape, NULL, indices);
    Action store = action_store(scope, buffer, scope_position(l->ir, scope), value_at(l, value, indices));
    interp_bind(l->ir, (ActionList){&store, 1, 1});
    ir_seal(buffer);
    buffer->reads |= buffer->range.wild ? READS_MISSING : 0;
    symbol->kind = SYMBOL_DATA;
    symbol->found = symbol->used = (Extent){0};
    adopt(l, symbol, buffer, value.shape, value.labels);
}

void check_data_is_used(Lower *l) {
    size_t count = l->fbm ? 0 : dataset_source_count(l->data);
    bool *used = ARENA_NEW(l->arena, bool, count);
    LIST_EACH (symbol, l->symbols) {
        const DataArray *array = map_get(&l->columns, *symbol, NULL);
        if (array && count) used[array->source] = true;
    }
    for (size_t i = 0; i < dataset_count(l->data); i++) {
        const DataArray *array = dataset_array(l->data, i);
        if (count && !used[array->source] && !array->from_memory)
            ir_fail(l->ir,
                    "%s: error: the model uses nothing from %s\nhint: name what it reads, as in `data %s`",
                    source_name(l->source), dataset_source_name(l->data, array->source), array->name);
    }
}

void require_numbers(Lower *l, Value value, Span span) {
    if (!value.labels) return;
    const DataArray *array = value.labels->column;
    lower_fail(l, span,
               "mend the cell if the column holds measurements; text serves as an index, in `Max`, in `==`, "
               "and left of `Categorical`",
               "`%s` is used as numbers, but \"%s\" is no number (%s)", value.labels->name,
               array->labels ? array->labels[(size_t)array->values[array->first_text] - 1] : "",
               data_cell_text(l, array, array->first_text));
}
