#include "tools/predict/model_text.h"

#include "funnel/evaluate.h"
#include "tools/common/memory.h"
#include "tools/common/stored_run.h"

#include <ctype.h>
#include <math.h>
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

typedef struct {
    const char *start;
    size_t length;
} Token;

static bool token_is(Token token, const char *text) {
    return strlen(text) == token.length && !memcmp(token.start, text, token.length);
}

bool graph_has_edge(const char *graph, const char *parent, const char *child) {
    for (const char *tab; (tab = strchr(graph, '\t'));) {
        Token first = {graph, tab - graph}, second = {tab + 1, strcspn(tab + 1, "\n")};
        if ((!parent || token_is(first, parent)) && (!child || token_is(second, child))) return true;
        graph = second.start + second.length + (second.start[second.length] != '\0');
    }
    return false;
}

static bool is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
}

/* A word, a quoted text or one mark, which may be a line's end. Empty at the end. The text is known to parse,
 * or else the compiler will say why not. */
static Token token_after(Token token) {
    const char *at = token.start + token.length;
    if (!strncmp(at, "\xef\xbb\xbf", 3)) at += 3;
    at += strspn(at, " \t\r");
    if (*at == '#') at += strcspn(at, "\n");
    size_t length = *at != '\0';
    if (*at == '"') length += strcspn(at + 1, "\"\n");
    if (*at == '"') length += at[length] == '"';
    while (is_name_byte(*at) && is_name_byte(at[length])) length++;
    return (Token){at, length};
}

static bool ends_statement(Token token) {
    return !token.length || *token.start == '\n' || *token.start == ';';
}

/* The bracket that closes the one given. */
static Token token_closing(Token token) {
    for (int depth = 0; token.length; token = token_after(token)) {
        depth += (strchr("([{", *token.start) != NULL) - (strchr(")]}", *token.start) != NULL);
        if (depth <= 0) break;
    }
    return token;
}

static Token skip_line_ends(Token token) {
    while (token_is(token, "\n") || token_is(token, "\\")) token = token_after(token);
    return token;
}

Declared *model_text_declared(const char *text) {
    Declared *list = NEW_ARRAY(Declared, strlen(text) / 2), *next = list;
    for (Token token = token_after((Token){text, 0}); token.length; token = token_after(token)) {
        if (!token_is(token, "data")) continue;
        do {
            Token name = skip_line_ends(token_after(token)), column = name;
            token = token_after(name);
            if (token_is(token, "=")) {
                column = skip_line_ends(token_after(token));
                token = token_after(column);
                if (column.length >= 2) column = (Token){column.start + 1, column.length - 2};
            }
            if (token_is(token, "levels")) token = token_after(token_closing(token_after(token)));
            *next++ = (Declared){command_need(strndup(name.start, name.length)),
                                 command_need(strndup(column.start, column.length))};
        } while (token_is(token, ","));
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
    for (Token token = token_after((Token){text, 0}); token.length; token = token_after(token)) {
        Token first = token, sign = token_after(token);
        while (!ends_statement(token)) token = token_after(token_closing(token));
        if (token_is(first, name) && token_is(sign, "="))
            return new_text("%.*sdata %s%s", (int)(first.start - text), text, name, token.start);
    }
    return NULL;
}

/* NaN unless the call is a scalar that depends on no parameter. It may also use a loop's counter. */
static double value_of_call(const ModelText *source, const char *call, size_t length) {
    static const char name[] = "frozen_value_";
    ModelText interpreted = *source;
    interpreted.options.engine = FUNNEL_ENGINE_INTERP;
    char *report = new_text("report %s = %.*s", name, (int)length, call);
    funnel_error error;
    funnel_model *model = model_text_compile(&interpreted, report, &error);
    char *graph = model ? funnel_model_dump(model, FUNNEL_DUMP_GRAPH, &error) : NULL;
    const funnel_variable *result =
        graph && !graph_has_edge(graph, NULL, name) ? model_find_variable(model, name) : NULL;
    funnel_evaluator *evaluator =
        result && !result->rank ? funnel_evaluator_new(model, FUNNEL_UNCONSTRAINED, &error) : NULL;
    double value = NAN;
    if (evaluator) {
        double *point = NEW_ARRAY(double, funnel_evaluator_point_size(evaluator));
        double *values = NEW_ARRAY(double, funnel_model_value_count(model));
        funnel_constrain(evaluator, point, values);
        value = values[result->offset];
        free(values);
        free(point);
    }
    funnel_evaluator_free(evaluator);
    funnel_model_free(model);
    free(graph);
    free(report);
    return value;
}

static bool names_a_summary(Token token) {
    static const char *const names[] = {"Mean", "Sd", "Sum", "Prod", "Min", "Max"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (token_is(token, names[i])) return true;
    return false;
}

DataSummary *model_text_summaries(const ModelText *source, size_t *count) {
    const char *text = source->text;
    DataSummary *summaries = NEW_ARRAY(DataSummary, strlen(text) / 4);
    *count = 0;
    bool is_reported = false;
    Token before = {text, 0};
    for (Token token = token_after(before); token.length && !source->options.fbm;
         before = token, token = token_after(token)) {
        is_reported = token_is(token, "report") || (is_reported && !ends_statement(token));
        if (!names_a_summary(token) || token_is(before, ":")) continue;
        Token last = token_closing(token_after(token));
        size_t start = token.start - text, end = last.start + last.length - text;
        if (is_name_byte(*last.start) && text[end] == '[') continue; /* as in `Mean x[1:3]` */
        double value = value_of_call(source, token.start, end - start);
        if (!isfinite(value)) continue;
        summaries[(*count)++] = (DataSummary){
            start, end, value, token_is(token, "Max") && value == floor(value), is_reported, false};
        token = last;
    }
    return summaries;
}

char *model_text_freeze(const char *text, const DataSummary *summaries, size_t count) {
    char *frozen;
    size_t length, copied = 0;
    FILE *stream = command_need(open_memstream(&frozen, &length));
    for (const DataSummary *summary = summaries; summary < summaries + count; summary++) {
        if (summary->is_free) continue;
        fprintf(stream, "%.*s(%.17g)", (int)(summary->start - copied), text + copied, summary->value);
        copied = summary->end;
    }
    fputs(text + copied, stream);
    if (fclose(stream) != 0) command_need(NULL);
    return frozen;
}
