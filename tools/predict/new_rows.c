#include "tools/predict/new_rows.h"

#include "tools/common/memory.h"
#include "tools/common/rows.h"

#include <string.h>

static size_t longest_array(const funnel_data *data) {
    size_t longest = 0;
    funnel_array array;
    for (size_t i = 0; (array = funnel_data_array(data, i)).name; i++)
        if (array.rank && array.dims[0] > longest) longest = array.dims[0];
    return longest;
}

static void note_absent(NewRows *rows, const char *name) {
    size_t used = strlen(rows->absent);
    snprintf(rows->absent + used, sizeof rows->absent - used, "%s\"%s\"", used ? ", " : "", name);
}

static const Growth *find_table(const NewRows *rows, double before) {
    for (size_t i = 0; i < rows->table_count; i++)
        if ((double)rows->tables[i].before == before) return &rows->tables[i];
    return NULL;
}

static funnel_array find_new(const funnel_data *more, const funnel_data *fitted, const char *name) {
    funnel_array array = data_find_any_case(more, name);
    bool is_taken = array.name && strcmp(array.name, name) != 0 && funnel_data_find(fitted, array.name).name;
    return is_taken ? (funnel_array){0} : array;
}

static funnel_status find_tables(NewRows *rows, const funnel_data *fitted, const funnel_data *more,
                                 funnel_error *error) {
    funnel_array old;
    bool uses_any = false;
    for (size_t i = 0; (old = funnel_data_array(fitted, i)).name; i++) {
        funnel_array new = find_new(more, fitted, old.name);
        uses_any |= new.name != NULL;
        if (new.problem) return command_error(error, "%s", new.problem);
        if (!new.name || !old.rank) continue;
        const Growth *table = find_table(rows, (double)old.dims[0]);
        if (table && table->added != row_count(&new))
            return command_error(error, "\"%s\" has %zu new rows, but another column of its table has %zu",
                                 old.name, row_count(&new), table->added);
        if (!table && rows->table_count == MOST_TABLES)
            return command_error(error, "the new data has too many tables");
        if (!table) rows->tables[rows->table_count++] = (Growth){old.dims[0], row_count(&new)};
    }
    if (uses_any || !funnel_data_array(more, 0).name) return FUNNEL_OK;
    return command_error(error, "the model uses nothing from the new data, such as \"%s\"",
                         funnel_data_array(more, 0).name);
}

static funnel_status append_array(NewRows *rows, const funnel_array *old, const funnel_array *new,
                                  funnel_error *error) {
    const Growth *table = find_table(rows, old->rank ? (double)old->dims[0] : *old->values);
    if (old->rank && table) {
        if (!new->name) note_absent(rows, old->name);
        Rows parts[] = {{old, table->before, NULL}, {new->name ? new : NULL, table->added, NULL}};
        return rows_add(rows->data, parts, 2, error);
    }
    if (!new->name) return rows_add_whole(rows->data, old, error);
    if (new->size != 1 || new->labels) return command_error(error, "\"%s\" must be one number", old->name);
    double value = *new->values + (table && *new->values == (double)table->added ? *old->values : 0);
    return funnel_data_add(rows->data, old->name, 0, NULL, &value, error);
}

funnel_status new_rows_append(NewRows *rows, const funnel_data *fitted, const funnel_data *more,
                              size_t empty_rows, funnel_error *error) {
    rows->data = command_need(funnel_data_new());
    if (empty_rows) rows->tables[rows->table_count++] = (Growth){longest_array(fitted), empty_rows};
    funnel_status status = find_tables(rows, fitted, more, error);
    funnel_array old;
    for (size_t i = 0; !status && (old = funnel_data_array(fitted, i)).name; i++) {
        funnel_array new = find_new(more, fitted, old.name);
        status = append_array(rows, &old, &new, error);
    }
    return status;
}

funnel_status new_rows_complete(NewRows *rows, const ModelText *source, size_t empty_rows,
                                funnel_error *error) {
    Declared *declared = model_text_columns(source->text, source->data);
    size_t count = empty_rows ?: longest_array(source->data);
    for (const Declared *item = declared; count && item->name; item++)
        if (!funnel_data_find(source->data, item->column).name) note_absent(rows, item->column);
    funnel_status status = FUNNEL_OK;
    if (*rows->absent)
        rows->data = command_need(funnel_data_new());
    else if (empty_rows)
        status =
            command_error(error, "--rows has nothing to size: the data has every array that the model reads");
    for (const Declared *item = declared; rows->data && !status && item->name; item++) {
        funnel_array array = funnel_data_find(source->data, item->column);
        Rows missing[] = {{&(funnel_array){.name = item->column, .rank = 1}, 0, NULL}, {NULL, count, NULL}};
        status =
            array.name ? rows_add_whole(rows->data, &array, error) : rows_add(rows->data, missing, 2, error);
    }
    declared_free(declared);
    return status;
}
