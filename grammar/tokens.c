/* Gives words, numbers and strings their kind and value. */
#include "grammar/syntax.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *word;
    int kind;
    double number;
} reserved[] = {
    {"and", TOKEN_AND, 0},
    {"data", TOKEN_DATA, 0},
    {"else", TOKEN_ELSE, 0},
    {"fn", TOKEN_FN, 0},
    {"for", TOKEN_FOR, 0},
    {"if", TOKEN_IF, 0},
    {"in", TOKEN_IN, 0},
    {"levels", TOKEN_LEVELS, 0},
    {"loglik", TOKEN_LOGLIK, 0},
    {"logprior", TOKEN_LOGPRIOR, 0},
    {"not", TOKEN_NOT, 0},
    {"or", TOKEN_OR, 0},
    {"ordered", TOKEN_ORDERED, 0},
    {"param", TOKEN_PARAM, 0},
    {"report", TOKEN_REPORT, 0},
    {"simplex", TOKEN_SIMPLEX, 0},
    {"Inf", TOKEN_NUMBER, INFINITY},
    {"Pi", TOKEN_NUMBER, M_PI},
};

static Token classify(const Parser *parser, const char *word) {
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++)
        if (word[0] == reserved[i].word[0] && !strcmp(word, reserved[i].word))
            return (Token){.kind = reserved[i].kind, .number = reserved[i].number};
    switch (parser->options.classify(word)) {
    case NAME_UNARY_FUNCTION: return (Token){.kind = TOKEN_UNARY_FUNCTION};
    case NAME_FUNCTION: return (Token){.kind = TOKEN_FUNCTION};
    case NAME_DISTRIBUTION: return (Token){.kind = TOKEN_DISTRIBUTION};
    case NAME_FREE: break;
    }
    for (size_t i = 0; i < parser->functions.count; i++)
        if (!strcmp(word, parser->functions.items[i])) return (Token){.kind = TOKEN_FUNCTION};
    return (Token){.kind = TOKEN_NAME};
}

static int last_kind(const Parser *parser) {
    return parser->tokens.count ? parser->tokens.items[parser->tokens.count - 1].kind : 0;
}

static void define_function(Parser *parser, const Token *name) {
    if (name->kind != TOKEN_NAME) mistake_reserved(parser, name->span);
    if (parser->functions.count == PARSE_MAX_FUNCTIONS)
        parser_fail(parser, name->span, NULL, "a model may define at most %d functions", PARSE_MAX_FUNCTIONS);
    LIST_PUSH(parser->arena, parser->functions, name->text);
    parser->statement.function = name->text;
}

void token_word(Parser *parser) {
    if (parser->span.end - parser->span.start > PARSE_MAX_NAME)
        parser_fail(parser, parser->span, NULL, "a name may be at most %d bytes long", PARSE_MAX_NAME);
    const char *word = parser_text(parser, parser->span);
    Token token = classify(parser, word);
    token.span = parser->span;
    token.text = word;
    bool defined_here = last_kind(parser) == TOKEN_FN;
    layout_add(parser, token);
    if (defined_here)
        define_function(parser, &token);
    else if (parser->statement.function && !strcmp(word, parser->statement.function))
        parser_fail(parser, token.span, "write a recurrence as a for loop", "%s cannot call itself", word);
}

/* To FBM, Log10 is Log 10 and LogNormal(..) is Log Normal(..). */
static bool is_fbm_word(const Parser *parser, const char *word) {
    int kind = classify(parser, word).kind;
    if (kind == TOKEN_DISTRIBUTION) return last_kind(parser) == '~' || strcmp(word, "LogNormal") != 0;
    return kind != TOKEN_NAME && !strpbrk(word, "0123456789");
}

size_t token_fbm_word_length(Parser *parser) {
    const char *match = parser_text(parser, parser->span);
    size_t length = strlen(match);
    char *word = arena_copy(parser->arena, match, length + 1, 1);
    for (; length; length--) {
        word[length] = '\0';
        if (!islower_l((unsigned char)match[length], text_locale()) && is_fbm_word(parser, word))
            return length;
    }
    parser_fail(parser, parser->span,
                "in an FBM formula, a variable is one lower-case letter and at most one digit",
                "there is no function %s", match);
}

void token_number(Parser *parser) {
    double number = strtod_l(parser_text(parser, parser->span), NULL, text_locale());
    if (isinf(number))
        parser_fail(parser, parser->span, "the largest is about 1.8e308; infinity is Inf",
                    "this number is too large");
    layout_add(parser, (Token){.kind = TOKEN_NUMBER, .span = parser->span, .number = number});
}

void token_string(Parser *parser) {
    const char *quoted = parser->source->text;
    char *text = ARENA_NEW(parser->arena, char, parser->span.end - parser->span.start), *out = text;
    for (uint32_t i = parser->span.start + 1; i + 1 < parser->span.end; i++) {
        if (quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\')) i++;
        *out++ = quoted[i];
    }
    layout_add(parser, (Token){.kind = TOKEN_STRING, .span = parser->span, .text = text});
}
