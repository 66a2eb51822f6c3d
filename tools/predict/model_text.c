#include "tools/predict/model_text.h"

#include "tools/common/columns.h"
#include "tools/common/memory.h"
#include "tools/common/stored_run.h"
#include "tools/predict/tokens.h"

#include <string.h>

ModelText model_text_of_loaded(const LoadedModel *loaded) {
    return (ModelText){loaded->text, loaded->options, loaded->data};
}

funnel_status model_text_of_stored(funnel_run *run, ModelText *source, funnel_error *error) {
    const char *engine = funnel_run_get(run, "funnel.interpreted", NULL) ?: "";
    *source =
        (ModelText){.text = funnel_run_get(run, "funnel.model", NULL),
                    .options = {.file_name = funnel_run_get(run, "funnel.model_file", NULL),
                                .fbm = !strcmp(funnel_run_get(run, "funnel.fbm", NULL) ?: "", "1"),
                                .engine = !strcmp(engine, "1") ? FUNNEL_ENGINE_INTERP : FUNNEL_ENGINE_JIT}};
    if (!source->text) return command_error(error, "the run file holds no model");
    source->data = funnel_run_data(run, error);
    return source->data ? FUNNEL_OK : error->status;
}

funnel_status model_text_of_run(funnel_run *run, ModelText *source, funnel_error *error) {
    funnel_status status = model_text_of_stored(run, source, error);
    if (status || !funnel_run_get(run, SHARDED_SETTING, NULL)) return status;
    return command_error(error, "the run was made with --shard, so its file does not hold the data");
}

funnel_model *model_of_run(funnel_run *run, funnel_error *error) {
    return model_text_of_run(run, &(ModelText){0}, error) ? NULL : funnel_run_model(run, NULL, error);
}

funnel_model *model_text_compile(const ModelText *source, const char *more, funnel_error *error) {
    char *text = new_text("%s%s%s", source->text, more ? "\n" : "", more ?: "");
    funnel_model *model = funnel_model_new(text, strlen(text), source->data, &source->options, error);
    free(text);
    return model;
}

const funnel_variable *model_find_variable(const funnel_model *model, const char *name) {
    for (size_t i = 0; i < funnel_model_variable_count(model); i++)
        if (!strcmp(funnel_model_variable(model, i)->name, name)) return funnel_model_variable(model, i);
    return NULL;
}

size_t *model_match_values(const funnel_model *model, const funnel_model *other) {
    size_t count = funnel_model_value_count(model), other_count = funnel_model_value_count(other);
    const char **labels = NEW_ARRAY(const char *, other_count);
    for (size_t i = 0; i < other_count; i++) labels[i] = funnel_model_value_label(other, i);
    NameIndex index = name_index_new(labels, other_count);
    size_t *places = NEW_ARRAY(size_t, count);
    for (size_t i = 0; i < count; i++)
        places[i] = name_index_find(&index, funnel_model_value_label(model, i));
    name_index_free(&index);
    free(labels);
    return places;
}

bool graph_has_edge(const char *graph, const char *parent, const char *child) {
    for (const char *tab; (tab = strchr(graph, '\t'));) {
        Token first = {graph, tab - graph}, second = {tab + 1, strcspn(tab + 1, "\n")};
        if ((!parent || token_is(first, parent)) && (!child || token_is(second, child))) return true;
        graph = second.start + second.length + (second.start[second.length] != '\0');
    }
    return false;
}

Declared *model_text_declared(const char *text) {
    Declared *list = NEW_ARRAY(Declared, strlen(text) / 2), *next = list;
    for (Token token = token_first(text); token.length; token = token_after(token)) {
        if (!token_is(token, "data")) continue;
        do {
            Token name = token_past_line_ends(token_after(token)), column = name;
            token = token_after(name);
            if (token_is(token, "=")) {
                column = token_past_line_ends(token_after(token));
                token = token_after(column);
            }
            *next++ = (Declared){token_text(name), token_text(column), column.start + column.length - text,
                                 token_is(token, "levels")};
            if (token_is(token, "levels")) token = token_after(token_closing(token_after(token)));
        } while (token_is(token, ","));
    }
    return list;
}

funnel_array data_find_any_case(const funnel_data *data, const char *name) {
    funnel_array found = funnel_data_find(data, name), array;
    if (found.name) return found;
    for (size_t i = 0; (array = funnel_data_array(data, i)).name; i++) {
        if (strcasecmp(array.name, name) != 0) continue;
        if (found.name) return (funnel_array){0};
        found = array;
    }
    return found;
}

Declared *model_text_columns(const char *text, const funnel_data *data) {
    Declared *list = model_text_declared(text);
    for (Declared *item = list; item->name; item++) {
        const char *spelling = data_find_any_case(data, item->column).name;
        for (const Declared *other = list; spelling && other->name; other++)
            if (!strcmp(other->column, spelling)) spelling = NULL;
        if (spelling) memcpy(item->column, spelling, strlen(item->column));
    }
    return list;
}

void declared_free(Declared *declared) {
    for (Declared *item = declared; item && item->name; item++) {
        free(item->name);
        free(item->column);
    }
    free(declared);
}

char *model_text_undefine(const char *text, const char *name) {
    for (Token token = token_first(text); token.length; token = token_after(token)) {
        Token first = token, sign = token_after(token);
        while (!token_ends_statement(token)) token = token_after(token_closing(token));
        if (token_is(first, name) && token_is(sign, "="))
            return new_text("%.*sdata %s%s", (int)(first.start - text), text, name, token.start);
    }
    return NULL;
}
