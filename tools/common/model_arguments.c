#include "tools/common/model_arguments.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIELD(name) offsetof(ModelArguments, name)

const Option model_options[] = {
    {"expression", 'e', OPTION_TEXT, FIELD(expression), "TEXT", "the model itself, in place of a file"},
    {"data", 'd', OPTION_LIST, FIELD(data_files), "FILE", "read data from CSV, TSV or JSON; may be repeated"},
    {"set", 0, OPTION_LIST, FIELD(assignments), "NAME=VALUE",
     "give a number or a JSON array as data; may be repeated"},
    {"fbm", 0, OPTION_FLAG, FIELD(fbm), NULL, "read the formula exactly as FBM does"},
    {"engine", 0, OPTION_CHOICE, FIELD(engine), "jit|interp",
     "compile to machine code (the default), or interpret"},
    {0},
};

enum { MAX_TEXT_BYTES = 16 << 20 }; /* past what the compiler takes, so that it refuses a longer text */

static int read_text(LoadedModel *loaded) {
    FILE *file = strcmp(loaded->path, "-") != 0 ? fopen(loaded->path, "rb") : stdin;
    if (!file) return command_fail("cannot read %s: %s", loaded->path, strerror(errno));
    loaded->text = command_need(malloc(MAX_TEXT_BYTES + 1));
    loaded->length = fread(loaded->text, 1, MAX_TEXT_BYTES, file);
    loaded->text[loaded->length] = '\0';
    int status =
        ferror(file) ? command_fail("cannot read %s: %s", loaded->path, strerror(errno)) : EXIT_TRUSTED;
    fclose(file);
    return status;
}

funnel_status model_read_data(const ModelArguments *arguments, funnel_data *data, funnel_error *error) {
    funnel_status status = FUNNEL_OK;
    for (size_t i = 0; !status && i < arguments->data_files.count; i++)
        status = funnel_data_read(data, arguments->data_files.items[i], error);
    for (size_t i = 0; !status && i < arguments->assignments.count; i++)
        status = funnel_data_set(data, arguments->assignments.items[i], error);
    return status;
}

int model_read(const ModelArguments *arguments, TextList operands, LoadedModel *loaded) {
    *loaded = (LoadedModel){0};
    size_t files = arguments->expression ? 0 : 1;
    if (operands.count < files) command_misused("give a model file, or the model itself with -e");
    if (operands.count > files)
        command_misused("'%s' is one argument too many; a data file goes after --data",
                        operands.items[files]);
    if (arguments->expression) {
        loaded->text = command_need(strdup(arguments->expression));
        loaded->length = strlen(loaded->text);
    } else {
        loaded->path = operands.items[0];
        if (read_text(loaded)) return EXIT_BAD_INPUT;
    }
    funnel_error error;
    loaded->data = command_need(funnel_data_new());
    if (model_read_data(arguments, loaded->data, &error)) return command_report(&error);
    loaded->options = (funnel_model_options){.file_name = loaded->path ? loaded->path : "-e",
                                             .fbm = arguments->fbm,
                                             .engine = arguments->engine,
                                             .vector_width = arguments->vector_width};
    return EXIT_TRUSTED;
}

int model_load(const ModelArguments *arguments, TextList operands, LoadedModel *loaded) {
    int status = model_read(arguments, operands, loaded);
    if (status) return status;
    funnel_error error;
    loaded->model = funnel_model_new(loaded->text, loaded->length, loaded->data, &loaded->options, &error);
    return loaded->model ? EXIT_TRUSTED : command_report(&error);
}

void model_unload(ModelArguments *arguments, LoadedModel *loaded) {
    funnel_model_free(loaded->model);
    funnel_data_free(loaded->data);
    free(loaded->text);
    free(arguments->data_files.items);
    free(arguments->assignments.items);
}

static const char separators[] = " \t\r\n,;";

/* An assignment ends at the first separator outside brackets that follows its value. */
static size_t assignment_length(const char *text) {
    size_t at = strcspn(text, "=");
    at += strspn(text + at, "= \t");
    for (int depth = 0; text[at] && (depth > 0 || !strchr(separators, text[at])); at++)
        depth += (text[at] == '[') - (text[at] == ']');
    return at;
}

static funnel_status add_assignments(funnel_data *data, const char *text, funnel_error *error) {
    funnel_status status = FUNNEL_OK;
    while (!status && *(text += strspn(text, separators))) {
        size_t length = assignment_length(text);
        char *assignment = command_need(strndup(text, length));
        status = funnel_data_set(data, assignment, error);
        free(assignment);
        text += length;
    }
    return status;
}

double *model_read_point(const funnel_model *model, const char *point) {
    funnel_error error;
    funnel_data *data = command_need(funnel_data_new());
    double *values = command_need(calloc(funnel_model_parameter_count(model) + 1, sizeof *values));
    bool is_file = !strchr(point, '=') || access(point, F_OK) == 0;
    funnel_status status =
        is_file ? funnel_data_read(data, point, &error) : add_assignments(data, point, &error);
    if (!status) status = funnel_model_read_point(model, data, values, &error);
    funnel_data_free(data);
    if (!status) return values;
    command_report(&error);
    free(values);
    return NULL;
}
