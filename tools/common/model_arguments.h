/* The options of every command that reads a model, and the loading of what they name. */
#pragma once

#include "funnel/model.h"
#include "tools/common/options.h"

/* All zero gives the defaults. */
typedef struct {
    const char *expression;
    TextList data_files, assignments;
    bool fbm;
    int engine; /* a funnel_engine */
    int vector_width;
} ModelArguments;

extern const Option model_options[];

typedef struct {
    const char *path; /* null for -e */
    char *text;
    size_t length;
    funnel_data *data;
    funnel_model_options options;
    funnel_model *model;
} LoadedModel;

/* `operands` holds the model's file, unless -e was given. Returns an exit status, having printed any failure.
 * Call model_unload either way: it also releases the arguments' lists. */
int model_load(const ModelArguments *arguments, TextList operands, LoadedModel *loaded);
void model_unload(ModelArguments *arguments, LoadedModel *loaded);

/* Its steps before compiling: the text with the data, and the data alone. */
int model_read(const ModelArguments *arguments, TextList operands, LoadedModel *loaded);
funnel_status model_read_data(const ModelArguments *arguments, funnel_data *data, funnel_error *error);

/* Reads "v=0 x1=1", or the file of that name, as funnel_model_read_point does. The caller frees the values.
 * Returns null, having printed the failure. */
double *model_read_point(const funnel_model *model, const char *point);
