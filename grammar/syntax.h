/* What the stages of parsing share: scanner.l cuts the text into tokens, layout.c decides what each line
 * break and bracket means, and parser.y builds the tree with nodes.c. All their memory is in the arena, so
 * the first mistake can end the parse with a jump. */
#pragma once

#include "grammar/parse.h"

typedef struct Parser Parser;

typedef struct {
    AstExpr *first, *last;
} ExprList;

typedef struct {
    AstStatement *first, *last;
} StatementList;

#include "grammar/parser.h"

typedef struct {
    int kind;
    uint32_t opener; /* index, plus one, of the innermost open bracket; 0 if there is none */
    Span span;
    const char *text; /* of a name or a string */
    double number;
} Token;

/* The statement that is being scanned. */
typedef struct {
    int first_kind;       /* 0 between statements */
    uint32_t indent;      /* of the line on which it starts */
    bool defines;         /* it has an `=` outside brackets */
    bool follows_other;   /* the statement before it is no formula, and only a line break ended that */
    const char *function; /* that it defines */
} Layout;

struct Parser {
    Arena *arena;
    const Source *source;
    ParseOptions options;
    funnel_error *error;
    jmp_buf failed;

    Span span;         /* of the scanner's last match */
    bool line_started; /* a line break lies between the last token and the next */
    uint32_t indent;   /* of the current line */

    LIST(Token) tokens;
    LIST(const char *) functions;
    uint32_t opener, bracket_depth;
    Layout statement;

    size_t next_token; /* for the parser to read */
    AstStatement *first;
};

enum { PARSE_JUMP_MISTAKE = 2 }; /* the arena jumps with 1 */

/* The hint may be null. */
_Noreturn void parser_fail(Parser *parser, Span span, const char *hint, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
_Noreturn void parser_fail_too_deep(Parser *parser, Span span);
const char *parser_text(Parser *parser, Span span);

void scanner_run(Parser *parser);

/* Each takes the scanner's last match. */
void token_word(Parser *parser);
void token_number(Parser *parser);
void token_string(Parser *parser);
size_t token_fbm_word_length(Parser *parser); /* of the built-in name that the match starts with */

void layout_add(Parser *parser, Token token);
void layout_finish(Parser *parser);

_Noreturn void mistake_reserved(Parser *parser, Span span);
_Noreturn void mistake_character(Parser *parser);

typedef struct {
    bool value, name, string;
} Expected;

/* Of the token that the parser read last. */
_Noreturn void mistake_unexpected(Parser *parser, Expected wanted);
