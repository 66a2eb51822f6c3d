#include "tools/predict/freeze.h"

#include "funnel/evaluate.h"
#include "tools/common/memory.h"
#include "tools/predict/tokens.h"

#include <math.h>
#include <string.h>

#define VALUE_NAME "frozen_value_%zu"

/* Of a model that reports each call. It leaves NaN unless that is a scalar that depends on no parameter. */
static void read_values(const funnel_model *model, DataSummary *calls, size_t count) {
    funnel_error error;
    char *graph = funnel_model_dump(model, FUNNEL_DUMP_GRAPH, &error);
    funnel_evaluator *evaluator = graph ? funnel_evaluator_new(model, FUNNEL_UNCONSTRAINED, &error) : NULL;
    double *point = NEW_ARRAY(double, funnel_model_position_size(model));
    double *values = NEW_ARRAY(double, funnel_model_value_count(model));
    if (evaluator) funnel_constrain(evaluator, point, values);
    for (size_t i = 0; evaluator && i < count; i++) {
        char *name = new_text(VALUE_NAME, i);
        const funnel_variable *result = model_find_variable(model, name);
        if (result && !result->rank && !graph_has_edge(graph, NULL, name))
            calls[i].value = values[result->offset];
        free(name);
    }
    free(values);
    free(point);
    funnel_evaluator_free(evaluator);
    free(graph);
}

/* All in one model if they can be. A call that uses a loop's counter does not compile outside its loop. */
static void evaluate_calls(const ModelText *source, DataSummary *calls, size_t count) {
    char *reports;
    size_t length;
    FILE *stream = command_need(open_memstream(&reports, &length));
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "report " VALUE_NAME " = %.*s\n", i, (int)(calls[i].end - calls[i].start),
                source->text + calls[i].start);
    if (fclose(stream) != 0) command_need(NULL);
    ModelText interpreted = *source;
    interpreted.options.engine = FUNNEL_ENGINE_INTERP;
    funnel_error error;
    funnel_model *model = count ? model_text_compile(&interpreted, reports, &error) : NULL;
    free(reports);
    if (model) {
        read_values(model, calls, count);
    } else if (count > 1) {
        evaluate_calls(source, calls, count / 2);
        evaluate_calls(source, calls + count / 2, count - count / 2);
    }
    funnel_model_free(model);
}

static bool names_a_summary(Token token) {
    static const char *const names[] = {"Mean", "Sd", "Sum", "Prod", "Min", "Max"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (token_is(token, names[i])) return true;
    return false;
}

/* An argument may have the name of a column, and yet stand for something else. */
static bool uses_an_argument(Token first, Token last, Token arguments) {
    const char *end = token_closing(arguments).start;
    for (Token name = arguments; name.start < end; name = token_after(name))
        for (Token used = first; token_is_word(name) && used.length && used.start <= last.start;
             used = token_after(used))
            if (used.length == name.length && !memcmp(used.start, name.start, name.length)) return true;
    return false;
}

/* Whether a statement goes on past this line end. */
static bool is_continued(Token before, Token end) {
    Token next = token_past_line_ends(end);
    return *end.start == '\n' && (strchr("+-*/@^=,\\<>\n", *before.start) || token_is(before, "and") ||
                                  token_is(before, "or") || (next.length && strchr("+-*/@", *next.start)));
}

/* In the order of their starts, with those inside others. */
static size_t list_calls(const char *text, DataSummary *calls) {
    size_t count = 0;
    Token before = {text, 0}, statement = before;
    int depth = 0; /* within that statement */
    for (Token token = token_first(text); token.length; before = token, token = token_after(token)) {
        if (token_is(token, "report") || token_is(token, "fn")) statement = token, depth = 0;
        depth += (strchr("([{", *token.start) != NULL) - (strchr(")]}", *token.start) != NULL);
        if (depth <= 0 && token_ends_statement(token) && !is_continued(before, token)) statement = token;
        if (!names_a_summary(token) || token_is(before, ":")) continue;
        Token last = token_closing(token_after(token));
        size_t end = last.start + last.length - text;
        if (token_is_word(last) && text[end] == '[') continue; /* as in `Mean x[1:3]` */
        if (token_is(statement, "fn") && uses_an_argument(token, last, token_after(token_after(statement))))
            continue;
        calls[count++] = (DataSummary){
            token.start - text, end, NAN, token_is(token, "Max"), token_is(statement, "report"), false};
    }
    return count;
}

DataSummary *freeze_find_summaries(const ModelText *source, size_t *count) {
    DataSummary *calls = NEW_ARRAY(DataSummary, strlen(source->text) / 2);
    size_t listed = source->options.fbm ? 0 : list_calls(source->text, calls);
    evaluate_calls(source, calls, listed);
    *count = 0;
    for (DataSummary *call = calls; call < calls + listed; call++) {
        if (!isfinite(call->value) || (*count && call->start < calls[*count - 1].end)) continue;
        call->may_be_size &= call->value == floor(call->value);
        calls[(*count)++] = *call;
    }
    return calls;
}

char *freeze_summaries(const char *text, const DataSummary *summaries, size_t count) {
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

/* Both lists are sorted, and the second holds the first. A level cannot hold a line break. */
static bool needs_levels(const funnel_array *old, const funnel_array *all) {
    if (!old->label_count || all->label_count <= old->label_count) return false;
    for (size_t i = 0; i < all->label_count; i++)
        if (strpbrk(all->labels[i], "\r\n")) return false;
    return strcmp(old->labels[old->label_count - 1], all->labels[old->label_count - 1]) != 0;
}

static void write_level(FILE *stream, const char *before, const char *label) {
    fprintf(stream, "%s\"", before);
    for (; *label; label++) fprintf(stream, *label == '"' || *label == '\\' ? "\\%c" : "%c", *label);
    putc('"', stream);
}

static void write_levels(FILE *stream, const funnel_array *old, const funnel_array *all) {
    for (size_t i = 0; i < old->label_count; i++) write_level(stream, i ? ", " : " levels (", old->labels[i]);
    for (size_t i = 0, known = 0; i < all->label_count; i++) {
        if (known < old->label_count && !strcmp(all->labels[i], old->labels[known]))
            known++;
        else
            write_level(stream, ", ", all->labels[i]);
    }
    putc(')', stream);
}

char *freeze_codes(const char *text, const funnel_data *fitted, const funnel_data *more) {
    char *frozen;
    size_t length, copied = 0;
    FILE *stream = command_need(open_memstream(&frozen, &length));
    Declared *declared = model_text_columns(text, fitted);
    for (const Declared *item = declared; item->name; item++) {
        funnel_array old = funnel_data_find(fitted, item->column), all = funnel_data_find(more, item->column);
        if (item->has_levels || !needs_levels(&old, &all)) continue;
        fwrite(text + copied, 1, item->end - copied, stream);
        write_levels(stream, &old, &all);
        copied = item->end;
    }
    declared_free(declared);
    fputs(text + copied, stream);
    if (fclose(stream) != 0) command_need(NULL);
    return frozen;
}
