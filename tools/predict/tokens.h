/* Just enough scanning to find statements and calls in a model's text. The text is known to parse, or else
 * the compiler will say why not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A word, a quoted text or one mark, which may be a line's end. Empty at the end. */
typedef struct {
    const char *start;
    size_t length;
} Token;

Token token_first(const char *text);
Token token_after(Token token);
Token token_closing(Token token); /* the bracket that closes this one; any other token is its own */
Token token_past_line_ends(Token token);

bool token_is(Token token, const char *text);
bool token_is_word(Token token);
bool token_ends_statement(Token token);

/* Without its quotation marks and escapes, if it has any. The caller frees it. */
char *token_text(Token token);
