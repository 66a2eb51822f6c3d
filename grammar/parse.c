#include "grammar/syntax.h"
#include "runtime/support/error.h"

#include <string.h>

void parser_fail(Parser *parser, Span span, const char *hint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char message[1024];
    text_vformat(message, sizeof message, format, arguments);
    va_end(arguments);
    source_error(parser->source, span, message, hint, parser->error);
    longjmp(parser->failed, PARSE_JUMP_MISTAKE);
}

void parser_fail_too_deep(Parser *parser, Span span) {
    parser_fail(parser, span, "name the inner parts with definitions", "this is nested more than %d deep",
                PARSE_MAX_DEPTH);
}

const char *parser_text(Parser *parser, Span span) {
    char *text = ARENA_NEW(parser->arena, char, span.end - span.start + 1);
    return memcpy(text, parser->source->text + span.start, span.end - span.start);
}

static funnel_status run(Parser *parser) {
    switch (setjmp(parser->failed)) {
    case 0: break;
    case PARSE_JUMP_MISTAKE: return FUNNEL_BAD_INPUT;
    default: return error_no_memory(parser->error);
    }
    scanner_run(parser);
    grammar_parse(parser);
    return FUNNEL_OK;
}

funnel_status parse_source(Arena *arena, const Source *source, ParseOptions options, AstStatement **first,
                           funnel_error *error) {
    *first = NULL;
    if (source->length > PARSE_MAX_BYTES)
        return error_set(
            error, FUNNEL_BAD_INPUT,
            "%s: error: a model may be at most %d MB of text\nhint: put numbers in a data file, and "
            "write repeated statements as arrays or loops",
            source_name(source), PARSE_MAX_BYTES >> 20);
    Parser parser = {.arena = arena, .source = source, .options = options, .error = error};
    Token first_tokens[128]; /* enough for the library's formulas, which then take no memory for tokens */
    parser.tokens.items = first_tokens;
    parser.tokens.capacity = sizeof first_tokens / sizeof *first_tokens;
    jmp_buf *outer = arena->on_failure;
    arena->on_failure = &parser.failed;
    funnel_status status = run(&parser);
    arena->on_failure = outer;
    if (status == FUNNEL_OK) *first = parser.first;
    return status;
}
