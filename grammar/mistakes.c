/* Explains text that does not parse, with an eye for the habits of Stan, BUGS, R and Python. */
#include "grammar/syntax.h"

#include <ctype.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
    const char *written, *advice;
} Habit;

static const char *advice_for(const Habit *habits, size_t count, const char *written) {
    for (size_t i = 0; i < count; i++)
        if (!strcmp(written, habits[i].written)) return habits[i].advice;
    return NULL;
}

static const Habit foreign_symbols[] = {
    {"**", "a power is written x^2"},
    {"//", "a comment starts with #"},
    {"/*", "a comment starts with #"},
    {"&&", "write and"},
    {"&", "write and"},
    {"||", "write or"},
    {"|", "write or; a log density is LogPdf(x, Normal(0, 1)), and an absolute value is Abs(x)"},
    {"!", "write not; a factorial's log is LGamma(n + 1)"},
    {"+=", "loglik e and logprior e add to the log density, and Sum adds up an array"},
    {"-=", "loglik -e and logprior -e subtract from the log density"},
    {"%*%", "the matrix product is @"},
    {"%", "the remainder is Mod(a, b)"},
    {".*", "* already works element by element"},
    {"./", "/ already works element by element"},
    {"?", "write If(condition, a, b)"},
    {"'", "text goes in double quotes, and a transpose is Transpose(A)"},
    {"\"", "close the text with another \" on the same line"},
    {"_", "a name starts with a letter"},
    {"$", "name the column in a data statement, as in data height"},
    {"\\", "\\ joins two lines only when it ends the first"},
    {"−", "write a plain -"},
    {"–", "write a plain -"},
    {"×", "write *"},
    {"·", "write *"},
    {"∼", "write a plain ~"},
    {"²", "write ^2"},
    {"≤", "write <="},
    {"≥", "write >="},
    {"∞", "write Inf"},
    {"“", "write a plain \""},
    {"”", "write a plain \""},
};

static const Habit foreign_calls[] = {
    {"dnorm", "Normal(mean, prec=tau)"},
    {"dlnorm", "LogNormal(mean, prec=tau)"},
    {"dmnorm", "MultiNormal(mean, prec=T)"},
    {"dbin", "Binomial(n, p)"},
    {"dbern", "Bernoulli(p)"},
    {"dcat", "Categorical(p)"},
    {"dpois", "Poisson(mean)"},
    {"dunif", "Uniform(a, b)"},
    {"dgamma", "Gamma(shape, rate)"},
    {"dbeta", "Beta(a, b)"},
    {"dexp", "Exponential(rate)"},
    {"ddirch", "Dirichlet(alpha)"},
    {"dt", "StudentT(df, loc, scale)"},
    {"N", "Normal(mean, sd=sigma)"},
    {"normal", "Normal(mean, sd=sigma)"},
    {"std_normal", "Normal(0, 1)"},
    {"lognormal", "LogNormal(mean, sd=sigma)"},
    {"double_exponential", "Laplace(loc, scale)"},
    {"bernoulli_logit", "Bernoulli(logit=eta)"},
    {"binomial_logit", "Binomial(n, logit=eta)"},
    {"poisson_log", "Poisson(log=eta)"},
    {"neg_binomial_2", "NegBinomial(mean, phi)"},
    {"multi_normal_cholesky", "MultiNormal(mean, chol=L)"},
    {"lkj_corr", "LKJ(n, eta)"},
    {"lkj_corr_cholesky", "LKJCholesky(n, eta)"},
    {"pow", "a^b"},
    {"ifelse", "If(condition, a, b)"},
    {"c", "Vector(a, b, ..)"},
};

void mistake_reserved(Parser *parser, Span span) {
    const char *word = parser_text(parser, span);
    parser_fail(parser, span, arena_format(parser->arena, "choose another name, such as %s_", word),
                "%s is reserved, so it cannot be used as a name", word);
}

void mistake_character(Parser *parser) {
    const char *text = parser_text(parser, parser->span);
    unsigned char first = text[0];
    if (first == 0 || (first >= 0x80 && !text[1]))
        parser_fail(parser, parser->span, "save the file as UTF-8", "the byte 0x%02X is not UTF-8 text",
                    first);
    if (first < ' ' || first == 0x7F || (first == 0xC2 && (unsigned char)text[1] < 0xA0))
        parser_fail(parser, parser->span, "delete it", "there is a control character here");
    const char *hint = advice_for(foreign_symbols, COUNT(foreign_symbols), text);
    if (!hint && first >= 0x80) hint = "if nothing shows there, it is an invisible character: delete it";
    parser_fail(parser, parser->span, hint, "%s is not understood here", text);
}

/* The built-in name that is `word` with at most `removed` bytes at `at` replaced by at most one letter. */
static const char *try_edits(Parser *parser, const char *word, size_t at, size_t removed) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char edited[PARSE_MAX_NAME + 2];
    for (size_t i = 0; i < sizeof letters; i++) {
        memcpy(edited, word, at);
        edited[at] = letters[i];
        memcpy(edited + at + (letters[i] != '\0'), word + at + removed, strlen(word + at + removed) + 1);
        if (parser->options.classify(edited) != NAME_FREE) return arena_format(parser->arena, "%s", edited);
    }
    return NULL;
}

/* Turns student_t into StudentT, then tries one slip of the keyboard. */
static const char *nearest_built_in(Parser *parser, const char *name) {
    char *word = ARENA_NEW(parser->arena, char, strlen(name) + 1);
    size_t length = 0;
    for (const char *c = name; *c; c++)
        if (*c != '_')
            word[length++] = c == name || c[-1] == '_' ? toupper_l((unsigned char)*c, text_locale()) : *c;
    if (parser->options.classify(word) != NAME_FREE) return word;
    const char *found = NULL;
    for (size_t removed = 0; removed <= 1; removed++)
        for (size_t at = 0; !found && length > 2 && at + removed <= length; at++)
            found = try_edits(parser, word, at, removed);
    for (size_t at = 1; !found && at < length; at++) {
        char *swapped = arena_copy(parser->arena, word, length + 1, 1);
        swapped[at] = word[at - 1];
        swapped[at - 1] = word[at];
        if (parser->options.classify(swapped) != NAME_FREE) found = swapped;
    }
    return found;
}

static _Noreturn void unknown_call(Parser *parser, const Token *name, const char *what,
                                   const char *fallback) {
    const char *meant = advice_for(foreign_calls, COUNT(foreign_calls), name->text);
    if (!meant) meant = nearest_built_in(parser, name->text);
    parser_fail(parser, name->span, meant ? arena_format(parser->arena, "did you mean %s?", meant) : fallback,
                "there is no %s %s", what, name->text);
}

static bool is_callable(const Token *token) {
    return token->kind == TOKEN_UNARY_FUNCTION || token->kind == TOKEN_FUNCTION ||
           token->kind == TOKEN_DISTRIBUTION;
}

static bool is_reserved(const Token *token) {
    return token->text && token->kind != TOKEN_NAME && token->kind != TOKEN_STRING;
}

static bool ends_statement(const Token *token) {
    return token->kind == TOKEN_END || token->kind == TOKEN_YYEOF || token->kind == TOKEN_BLOCK_CLOSE;
}

static const Token *before(const Parser *parser, const Token *token) {
    static const Token start = {.kind = TOKEN_END};
    return token == parser->tokens.items ? &start : token - 1;
}

static const Token *statement_start(const Parser *parser, const Token *token) {
    while (before(parser, token)->kind != TOKEN_END && before(parser, token)->kind != TOKEN_BLOCK_OPEN)
        token--;
    return token;
}

static void explain_blocks(Parser *parser) {
    static const char *const blocks[] = {"data", "parameters", "model", "functions", "transformed"};
    const Token *first = parser->tokens.items;
    if (!first->text || first[1].kind == TOKEN_YYEOF || parser->source->text[first[1].span.start] != '{')
        return;
    for (size_t i = 0; i < COUNT(blocks); i++)
        if (!strcmp(first->text, blocks[i]))
            parser_fail(parser, first->span,
                        "write the statements one after another, starting with data y, x",
                        "a model has no %s block", first->text);
}

static void explain_word(Parser *parser, const Token *found, Expected wanted) {
    const Token *last = before(parser, found);
    if (last->kind == '~' && found->kind == TOKEN_NAME)
        unknown_call(parser, found, "distribution",
                     "distributions start with a capital letter, as in Normal(0, 1)");
    if (last->kind == '~' && found->kind != TOKEN_DISTRIBUTION)
        parser_fail(parser, found->span, "write one, as in x ~ Normal(0, 1); a definition takes =",
                    "a distribution must follow ~");
    if (is_reserved(last) && (found->kind == '=' || found->kind == '~')) mistake_reserved(parser, last->span);
    if (is_callable(last))
        parser_fail(parser, last->span,
                    arena_format(parser->arena,
                                 "write %s(..); if you meant a name of your own, choose another", last->text),
                    "%s needs its arguments in brackets", last->text);
    if (found->kind == TOKEN_ELSE)
        parser_fail(parser, found->span, "write if c { .. } else { .. }", "this else follows no if block");
    if (found->kind == TOKEN_IN && last->kind == TOKEN_END && found[1].kind == TOKEN_OPEN)
        parser_fail(parser, found->span, "put it on the line above, or end that line with \\",
                    "a statement cannot start with in");
    if (is_reserved(found) && (wanted.name || before(parser, found)->kind == TOKEN_END))
        mistake_reserved(parser, found->span);
}

static void explain_in_brackets(Parser *parser, const Token *found, const Token *opening) {
    const Token *head = before(parser, opening);
    bool is_group = opening->kind == TOKEN_OPEN && head->kind != TOKEN_IN && head->kind != TOKEN_LEVELS;
    bool looks_like_call = found->kind == ',' || found->kind == '=' || before(parser, found) == opening;
    if (is_group && looks_like_call && head->kind == TOKEN_NAME && before(parser, head)->kind != TOKEN_FN)
        unknown_call(parser, head, "function", "an index is written x[i, j], with no space before the [");
    if (is_group && found->kind == ',')
        parser_fail(parser, found->span, "an array is written Vector(1, 2, 3)",
                    "these brackets hold one expression");
    if (opening->kind == TOKEN_INDEX_OPEN && (found->kind == ',' || found->kind == TOKEN_INDEX_CLOSE) &&
        (before(parser, found) == opening || before(parser, found)->kind == ','))
        parser_fail(parser, found->span,
                    "write : for all, as in y[:, j]; truncate with x ~ D(..) in (0, Inf)",
                    "an index is missing here");
    if (found->kind == ':' && is_callable(head) && parser->source->text[opening->span.start] == '[')
        mistake_reserved(parser, head->span);
}

static const char *statement_form(const Token *start) {
    switch (start->kind) {
    case TOKEN_DATA:
        return "write data y, h = \"Height (cm)\", size levels (\"low\", \"high\"); shapes come from the "
               "data";
    case TOKEN_PARAM:
        return "write param b[K], param s in (0, Inf), param c[K] ordered or param w[K] simplex; a prior is "
               "a separate statement";
    case TOKEN_FOR: return "write for i in 1:N { .. }";
    case TOKEN_IF: return "write if a == b { .. } else { .. }";
    case TOKEN_FN: return "write fn Name(a, b) = a + b";
    default: return NULL;
    }
}

static const char *general_hint(const Parser *parser, const Token *found) {
    const Token *start = statement_start(parser, found);
    if (statement_form(start)) return statement_form(start);
    if (found->kind == ':') return "a range stands only in an index or a for header";
    if (found->kind == TOKEN_IN) return "truncate with x ~ D(..) in (a, b), or bound with param x in (a, b)";
    if (found->kind == '=') return "to compare, write ==; each statement goes on its own line";
    if (found->kind == ',' && !found->opener) return "separate statements with ; or a line break";
    if (found == start) return "to continue the line above, end it with the operator";
    return NULL;
}

void mistake_unexpected(Parser *parser, Expected wanted) {
    const Token *found = &parser->tokens.items[parser->next_token - 1];
    explain_blocks(parser);
    explain_word(parser, found, wanted);
    if (found->opener) explain_in_brackets(parser, found, &parser->tokens.items[found->opener - 1]);
    const char *hint = general_hint(parser, found);
    const char *missing = wanted.value    ? "a value"
                          : wanted.name   ? "a name"
                          : wanted.string ? "quoted text"
                                          : NULL;
    const char *text = ends_statement(found) ? "the end of the statement" : parser_text(parser, found->span);
    if (missing) parser_fail(parser, found->span, hint, "expected %s, but found %.100s", missing, text);
    if (ends_statement(found)) parser_fail(parser, found->span, hint, "this statement ends too soon");
    parser_fail(parser, found->span, hint, "%.100s cannot stand here", text);
}
