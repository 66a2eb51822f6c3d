/* A model in a run file: its text, its options, and only the data that it reads. */
#include "funnel/run.h"
#include "runtime/store/store.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <stdlib.h>

void funnel_run_set_model(funnel_run *run, const funnel_model *model, const char *text, size_t length,
                          const funnel_data *data, const funnel_model_options *options) {
    funnel_model_options given = options ? *options : (funnel_model_options){0};
    funnel_run_set(run, "funnel.model", text, length);
    funnel_run_set_text(run, "funnel.model_file", given.file_name);
    store_set_count(run, "funnel.fbm", given.fbm);
    store_set_count(run, "funnel.interpreted", given.engine == FUNNEL_ENGINE_INTERP);
    store_set_count(run, "funnel.unoptimised", given.unoptimised);
    store_set_count(run, "funnel.vector_width", given.vector_width);
    size_t count = funnel_model_data_count(model);
    const char **names = calloc(count + 1, sizeof *names);
    if (!names) {
        store_fail(run, FUNNEL_NO_MEMORY, "out of memory");
        return;
    }
    for (size_t i = 0; i < count; i++) names[i] = funnel_model_data_name(model, i);
    funnel_run_set_data(run, data, names, count);
    free(names);
}

funnel_model *funnel_run_model(funnel_run *run, const char *more_text, funnel_error *error) {
    const char *stored = funnel_run_get(run, "funnel.model", NULL);
    if (!stored) {
        error_set(error, FUNNEL_BAD_INPUT, "%s holds no model", run->path);
        return NULL;
    }
    const funnel_data *data = funnel_run_data(run, error);
    if (!data) return NULL;
    funnel_model_options options = {
        .file_name = funnel_run_get(run, "funnel.model_file", NULL),
        .fbm = store_get_count(run, "funnel.fbm"),
        .engine = store_get_count(run, "funnel.interpreted") ? FUNNEL_ENGINE_INTERP : FUNNEL_ENGINE_JIT,
        .unoptimised = store_get_count(run, "funnel.unoptimised"),
        .vector_width = (int)store_get_count(run, "funnel.vector_width"),
    };
    Text text = {0};
    text_add(&text, "%s%s%s", stored, more_text ? "\n" : "", more_text ? more_text : "");
    funnel_model *model =
        text.failed ? NULL : funnel_model_new(text.chars, text.length, data, &options, error);
    if (text.failed) error_no_memory(error);
    text_clear(&text);
    return model;
}
