/* Decides which line breaks end a statement and what each bracket opens, and matches the brackets. The
 * grammar then needs no knowledge of spacing. */
#include "grammar/syntax.h"

#include <string.h>

static const Token *last_token(const Parser *parser) {
    static const Token none = {.kind = TOKEN_END};
    return parser->tokens.count ? &parser->tokens.items[parser->tokens.count - 1] : &none;
}

static const Token *open_bracket(const Parser *parser) {
    return parser->opener ? &parser->tokens.items[parser->opener - 1] : NULL;
}

static bool in_expression_bracket(const Parser *parser) {
    return parser->opener && open_bracket(parser)->kind != TOKEN_BLOCK_OPEN;
}

static char first_byte(const Parser *parser, const Token *token) {
    return parser->source->text[token->span.start];
}

static void push(Parser *parser, Token token) {
    token.opener = parser->opener;
    LIST_PUSH(parser->arena, parser->tokens, token);
}

static bool is_one_of(int kind, const char *characters) {
    return kind > 0 && kind < 128 && strchr(characters, kind);
}

static bool leaves_statement_open(int kind) {
    switch (kind) {
    case TOKEN_EQUAL:
    case TOKEN_NOT_EQUAL:
    case TOKEN_LESS_EQUAL:
    case TOKEN_GREATER_EQUAL:
    case TOKEN_AND:
    case TOKEN_OR:
    case TOKEN_NOT: return true;
    default: return is_one_of(kind, "+-*/@^~=<>,:");
    }
}

static bool in_header(const Parser *parser) {
    int kind = parser->statement.first_kind;
    return !in_expression_bracket(parser) && (kind == TOKEN_FOR || kind == TOKEN_IF || kind == TOKEN_ELSE);
}

static bool is_formula(const Layout *statement) {
    switch (statement->first_kind) {
    case TOKEN_DATA:
    case TOKEN_PARAM:
    case TOKEN_REPORT:
    case TOKEN_LOGLIK:
    case TOKEN_LOGPRIOR:
    case TOKEN_BLOCK_CLOSE: return false;
    default: return !statement->defines;
    }
}

static bool continues_statement(const Parser *parser, const Token *next) {
    int last = last_token(parser)->kind;
    if (in_expression_bracket(parser) || leaves_statement_open(last)) return true;
    if (last == TOKEN_BLOCK_CLOSE) return next->kind == TOKEN_ELSE;
    if (in_header(parser) && first_byte(parser, next) == '{') return true;
    return is_one_of(next->kind, "+-*/@") && parser->indent > parser->statement.indent;
}

static void end_statement(Parser *parser, Span span, bool follows_other) {
    push(parser, (Token){.kind = TOKEN_END, .span = span});
    parser->statement = (Layout){.follows_other = follows_other};
}

static void start_statement(Parser *parser, const Token *token) {
    bool is_sign = is_one_of(token->kind, "+-");
    if (is_one_of(token->kind, "*/@") || (is_sign && parser->statement.follows_other))
        parser_fail(parser, token->span,
                    is_sign
                        ? "indent this line to continue the statement above, or end that one with ; to start "
                          "a new formula here"
                        : "indent this line to continue the statement above",
                    "it is not clear what this %c belongs to", token->kind);
    parser->statement = (Layout){.first_kind = token->kind, .indent = parser->indent};
}

static bool is_loglik(const char *at, const char *end) {
    return end - at > 6 && is_one_of(at[-1], "{; \t\r\n") && !memcmp(at, "loglik", 6) &&
           is_one_of(at[6], " \t([{-");
}

/* Whether a ~ or a `loglik` stands between this brace and its partner. No expression may hold one. */
static bool encloses_statements(const Parser *parser, const Token *brace) {
    const char *end = parser->source->text + parser->source->length;
    int depth = 0;
    for (const char *at = parser->source->text + brace->span.start; at < end; at++) {
        if (*at == '~' || (depth && is_loglik(at, end))) return true;
        depth += (*at == '{') - (*at == '}');
        if (!depth) break;
        if (*at == '#')
            while (at + 1 < end && at[1] != '\n') at++;
    }
    return false;
}

/* `suspect` is no reserved word: it is a keyword only where it could not start a product. */
static bool opens_suspect(const Parser *parser, const Token *bracket) {
    const Token *last = last_token(parser);
    if (parser->options.fbm || last->kind != TOKEN_NAME || strcmp(last->text, "suspect") != 0) return false;
    bool starts =
        parser->tokens.count == 1 || last[-1].kind == TOKEN_END || last[-1].kind == TOKEN_BLOCK_OPEN;
    return starts && first_byte(parser, bracket) == '{' && encloses_statements(parser, bracket);
}

static int bracket_role(const Parser *parser, const Token *bracket) {
    const Token *last = last_token(parser);
    if (last->kind == TOKEN_UNARY_FUNCTION || last->kind == TOKEN_FUNCTION ||
        last->kind == TOKEN_DISTRIBUTION)
        return TOKEN_CALL_OPEN;
    char shape = first_byte(parser, bracket);
    if (shape == '{' && in_header(parser)) return TOKEN_BLOCK_OPEN;
    if (shape != '[' || parser->options.fbm || last->span.end != bracket->span.start) return TOKEN_OPEN;
    bool indexable = last->kind == TOKEN_NAME || last->kind == TOKEN_INDEX_CLOSE ||
                     (last->kind == TOKEN_CLOSE && first_byte(parser, last) == ')');
    return indexable ? TOKEN_INDEX_OPEN : TOKEN_OPEN;
}

static void add_opening(Parser *parser, Token bracket) {
    if (++parser->bracket_depth > PARSE_MAX_DEPTH) parser_fail_too_deep(parser, bracket.span);
    bool is_suspect = opens_suspect(parser, &bracket);
    if (is_suspect) parser->tokens.items[parser->tokens.count - 1].kind = TOKEN_SUSPECT;
    bracket.kind = is_suspect ? TOKEN_BLOCK_OPEN : bracket_role(parser, &bracket);
    push(parser, bracket);
    parser->opener = (uint32_t)parser->tokens.count;
    if (bracket.kind == TOKEN_BLOCK_OPEN) parser->statement = (Layout){0};
}

static char closing_shape(const Parser *parser, const Token *opening) {
    char shape = first_byte(parser, opening);
    return shape == '(' ? ')' : shape == '[' ? ']' : '}';
}

static void add_closing(Parser *parser, Token bracket) {
    const Token *opening = open_bracket(parser);
    char shape = first_byte(parser, &bracket);
    if (!parser->opener) parser_fail(parser, bracket.span, NULL, "this %c closes nothing", shape);
    if (shape != closing_shape(parser, opening))
        parser_fail(parser, bracket.span, NULL, "found %c, but the %c on line %zu needs its %c first", shape,
                    first_byte(parser, opening), source_line(parser->source, opening->span.start),
                    closing_shape(parser, opening));
    if (opening->kind == TOKEN_INDEX_OPEN) bracket.kind = TOKEN_INDEX_CLOSE;
    if (opening->kind == TOKEN_BLOCK_OPEN) {
        bracket.kind = TOKEN_BLOCK_CLOSE;
        parser->statement = (Layout){.first_kind = TOKEN_BLOCK_CLOSE};
    }
    uint32_t outer = opening->opener;
    push(parser, bracket);
    parser->opener = outer;
    parser->bracket_depth--;
}

/* `x<-3` is a comparison wherever a definition could not stand. */
static void add_arrow(Parser *parser, Token arrow) {
    if (!in_expression_bracket(parser) && parser->statement.first_kind == TOKEN_NAME &&
        !parser->statement.defines)
        parser_fail(parser, (Span){arrow.span.start, arrow.span.end + 1},
                    "define a name with =, as in m = a + b; to compare, write < - with a space",
                    "<- is not an operator");
    arrow.kind = '<';
    push(parser, arrow);
}

void layout_add(Parser *parser, Token token) {
    if (parser->line_started && parser->statement.first_kind && !continues_statement(parser, &token)) {
        uint32_t end = last_token(parser)->span.end;
        end_statement(parser, (Span){end, end}, !is_formula(&parser->statement));
    }
    parser->line_started = false;
    if (!parser->statement.first_kind) start_statement(parser, &token);
    if (token.kind == TOKEN_ELSE) parser->statement.first_kind = TOKEN_ELSE;
    if (token.kind == '=' && !in_expression_bracket(parser)) parser->statement.defines = true;
    switch (token.kind) {
    case TOKEN_SEMICOLON: end_statement(parser, token.span, false); break;
    case TOKEN_OPEN: add_opening(parser, token); break;
    case TOKEN_CLOSE: add_closing(parser, token); break;
    case TOKEN_ARROW: add_arrow(parser, token); break;
    default: push(parser, token);
    }
}

void layout_finish(Parser *parser) {
    const Token *opening = open_bracket(parser);
    if (parser->opener)
        parser_fail(parser, opening->span,
                    arena_format(parser->arena, "add a %c", closing_shape(parser, opening)),
                    "the %c on line %zu is never closed", first_byte(parser, opening),
                    source_line(parser->source, opening->span.start));
    uint32_t end = last_token(parser)->span.end;
    push(parser, (Token){.kind = TOKEN_YYEOF, .span = {end, end}});
}
