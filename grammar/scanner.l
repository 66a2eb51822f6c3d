/* Cuts a model into tokens. The state FBM reads as Neal's software does; MODEL is the default. */
%option reentrant 8bit never-interactive nodefault noyywrap noinput nounput warn
%option noyyalloc noyyrealloc noyyfree
%option prefix="scanner_" extra-type="Parser *"

%top{
#include "grammar/syntax.h"

#include <string.h>
}

%{
#define YY_DECL static int scan(yyscan_t yyscanner)
#define YY_USER_ACTION yyextra->span = (Span){yyextra->span.end, yyextra->span.end + (uint32_t)yyleng};
#define YY_FATAL_ERROR(message) __builtin_trap() /* the arena jumps before flex can see a failure */

#define ADD(token_kind) layout_add(yyextra, (Token){.kind = (token_kind), .span = yyextra->span})
#define FAIL(hint, message) parser_fail(yyextra, yyextra->span, hint, "%s", message)
#define KEEP(length)                                               \
    do {                                                           \
        int kept = (int)(length);                                  \
        yyless(kept);                                              \
        yyextra->span.end = yyextra->span.start + (uint32_t)kept;  \
    } while (0)

enum { TAB_WIDTH = 8 };

static void start_line(Parser *parser, const char *text) {
    parser->indent = 0;
    for (; *text; text++) {
        if (*text == '\t') parser->indent += TAB_WIDTH - parser->indent % TAB_WIDTH;
        if (*text == ' ' || *text == '\xA0') parser->indent++;
    }
}
%}

%x MODEL FBM FBM_STATEMENT

/* Every code point outside ASCII is a letter, but for the blocks of punctuation, symbols and private use. */
T        [\x80-\xBF]
LETTER2  \xC2[\xAA\xB5\xBA]|\xC3[\x80-\x96\x98-\xB6\xB8-\xBF]|[\xC4-\xDF]{T}
LETTER3  \xE0[\xA0-\xBF]{T}|[\xE1\xE4-\xEC]{T}{T}|\xE2\x82[\x80-\x89\x90-\x9C]|\xE2\x84{T}|\xE3[\x81-\xBF]{T}|\xED[\x80-\x9F]{T}
LETTER4  \xF0[\x90-\x9E\xA0-\xBF]{T}{T}
LETTER   [A-Za-z]|{LETTER2}|{LETTER3}|{LETTER4}
NAME     {LETTER}({LETTER}|[0-9_])*
SYMBOL   [\xC2-\xDF]{T}|[\xE0-\xEF]{T}{T}|[\xF0-\xF4]{T}{T}{T}
DECIMAL  [0-9]+\.?[0-9]*|\.[0-9]+
NUMBER   {DECIMAL}([eE][-+]?[0-9]+)?
BLANK    [ \t\f]|\xC2\xA0
BREAK    \r\n|\n|\r
BOM      \xEF\xBB\xBF

%%

{BOM}?{BLANK}*  { start_line(yyextra, yytext); BEGIN(yyextra->options.fbm ? FBM : MODEL); }
\xFF\xFE|\xFE\xFF  FAIL("save it as UTF-8", "this file is in UTF-16");
.|\n            { KEEP(0); BEGIN(yyextra->options.fbm ? FBM : MODEL); }

<MODEL>{
({BLANK}*(#[^\r\n]*)?{BREAK}){BLANK}*  { yyextra->line_started = true;
                                         const char *last = yytext + yyleng;
                                         while (last[-1] != '\n' && last[-1] != '\r') last--;
                                         start_line(yyextra, last); }
\\{BLANK}*(#[^\r\n]*)?{BREAK}
{NAME}              token_word(yyextra);
{NAME}\.[A-Za-z0-9_]+  FAIL("use _ in a name, or * for a product", "a name cannot hold a dot");
{NUMBER}            token_number(yyextra);
{NUMBER}\.          FAIL("a range is written 1:N, and a number has one point", "this is not a number");
;                   ADD(TOKEN_SEMICOLON);
"<-"                { KEEP(1); ADD(TOKEN_ARROW); }
}

<FBM>{
{BREAK}
[a-z][0-9]?                 layout_add(yyextra, (Token){.kind = TOKEN_NAME, .span = yyextra->span,
                                                        .text = parser_text(yyextra, yyextra->span)});
[A-Z][A-Za-z0-9]{0,31}      { KEEP(token_fbm_word_length(yyextra)); token_word(yyextra); }
{DECIMAL}(E[-+]?[0-9]+)?    token_number(yyextra);
;                           { ADD(TOKEN_SEMICOLON); BEGIN(FBM_STATEMENT); }
}

 /* FBM has no `;`, so a keyword after one cannot change the reading of its formulas. */
<FBM_STATEMENT>{
{BLANK}|{BREAK}
(data|param|report|loglik|logprior)/{BLANK}  { token_word(yyextra); BEGIN(FBM); }
.                                            { KEEP(0); BEGIN(FBM); }
}

<MODEL,FBM>{
{BLANK}+
#[^\r\n]*
\"([^"\\\r\n]|\\[^\r\n])*\"  token_string(yyextra);
[([{]       ADD(TOKEN_OPEN);
[)\]}]      ADD(TOKEN_CLOSE);
[-+*/@^~=<>,:]  ADD(yytext[0]);
"=="        ADD(TOKEN_EQUAL);
"!="        ADD(TOKEN_NOT_EQUAL);
"<="        ADD(TOKEN_LESS_EQUAL);
">="        ADD(TOKEN_GREATER_EQUAL);
"**"|"//"|"/*"|"&&"|"||"|"+="|"-="|"%*%"|".*"|"./"|{SYMBOL}|.  mistake_character(yyextra);
}

%%

void *yyalloc(yy_size_t size, yyscan_t scanner) {
    return arena_alloc(yyget_extra(scanner)->arena, size, 1);
}

/* Flex grows only buffers that it fills itself, and ours holds the whole text. */
void *yyrealloc(void *memory, yy_size_t size, yyscan_t scanner) {
    __builtin_trap();
}

void yyfree(void *memory, yyscan_t scanner) {}

void scanner_run(Parser *parser) {
    yyscan_t scanner;
    yylex_init_extra(parser, &scanner);
    yy_scan_bytes(parser->source->text, (int)parser->source->length, scanner);
    scan(scanner);
    layout_finish(parser);
}
