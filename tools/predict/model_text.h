/* A model as its text and data, from which variants are compiled; and the little that is read from the text.
 */
#pragma once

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

/* With `more` text after it, which may be null. */
funnel_model *model_text_compile(const ModelText *source, const char *more, funnel_error *error);

/* Null if the model has none of that name. */
const funnel_variable *model_find_variable(const funnel_model *model, const char *name);

/* Whether FUNNEL_DUMP_GRAPH has such an edge. Either name may be null, for any. */
bool graph_has_edge(const char *graph, const char *parent, const char *child);

/* What the `data` statements declare. The list ends with a null name. */
typedef struct {
    char *name, *column;
} Declared;

Declared *model_text_declared(const char *text);
void declared_free(Declared *declared);

/* The text with `data NAME` in place of the line that defines NAME; null if there is no such line. */
char *model_text_undefine(const char *text, const char *name);

/* Calls such as Mean(x) that the data alone decide. They belong to the model as it was fitted, and must not
 * change when rows are added or the data are simulated. */
typedef struct {
    size_t start, end;
    double value;
    bool may_be_size; /* a Max that is a whole number */
    bool is_reported;
    bool is_free; /* the caller's choice: leave it as it is written */
} DataSummary;

DataSummary *model_text_summaries(const ModelText *source, size_t *count);
char *model_text_freeze(const char *text, const DataSummary *summaries, size_t count);
