/* A model as its text and data, from which variants are compiled; and the little that is read from the text.
 */
#pragma once

#include "funnel/arrays.h"
#include "funnel/run.h"
#include "tools/common/model_arguments.h"

/* All borrowed. */
typedef struct {
    const char *text;
    funnel_model_options options;
    const funnel_data *data;
} ModelText;

ModelText model_text_of_loaded(const LoadedModel *loaded);

/* The first fails for a run of shards, whose data is not all in its file. */
funnel_status model_text_of_run(funnel_run *run, ModelText *source, funnel_error *error);
funnel_status model_text_of_stored(funnel_run *run, ModelText *source, funnel_error *error);

/* As funnel_run_model, but it names the cause for a run of shards. */
funnel_model *model_of_run(funnel_run *run, funnel_error *error);

/* With `more` text after it, which may be null. */
funnel_model *model_text_compile(const ModelText *source, const char *more, funnel_error *error);

/* Null if the model has none of that name. */
const funnel_variable *model_find_variable(const funnel_model *model, const char *name);

/* For each value of `model`, the place of that of the same label in `other`, or NO_COLUMN. Places differ
 * where a new level of a text column has renumbered those after it. The caller frees them. */
size_t *model_match_values(const funnel_model *model, const funnel_model *other);

/* Whether FUNNEL_DUMP_GRAPH has such an edge. Either name may be null, for any. */
bool graph_has_edge(const char *graph, const char *parent, const char *child);

/* What the `data` statements declare. The list ends with a null name. */
typedef struct {
    char *name, *column;
    size_t end; /* in the text, before any levels */
    bool has_levels;
} Declared;

Declared *model_text_declared(const char *text);
void declared_free(Declared *declared);

/* The same, with each column spelt as the data has it. As in the compiler, another letter case will do. */
Declared *model_text_columns(const char *text, const funnel_data *data);

/* The array of that name, or else the only one that has it in another letter case. */
funnel_array data_find_any_case(const funnel_data *data, const char *name);

/* The text with `data NAME` in place of the line that defines NAME; null if there is no such line. */
char *model_text_undefine(const char *text, const char *name);
