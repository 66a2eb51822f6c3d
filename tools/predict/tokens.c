#include "tools/predict/tokens.h"

#include "tools/common/memory.h"

#include <ctype.h>
#include <string.h>

static bool is_name_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
}

static bool is_escape(const char *at) {
    return at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
}

Token token_first(const char *text) {
    return token_after((Token){text, 0});
}

Token token_after(Token token) {
    const char *at = token.start + token.length;
    if (!strncmp(at, "\xef\xbb\xbf", 3)) at += 3;
    at += strspn(at, " \t\r");
    if (*at == '#') at += strcspn(at, "\n");
    size_t length = *at != '\0';
    while (*at == '"' && !strchr("\"\n", at[length])) length += 1 + is_escape(at + length);
    if (*at == '"') length += at[length] == '"';
    while (is_name_byte(*at) && is_name_byte(at[length])) length++;
    return (Token){at, length};
}

Token token_closing(Token token) {
    for (int depth = 0; token.length; token = token_after(token)) {
        depth += (strchr("([{", *token.start) != NULL) - (strchr(")]}", *token.start) != NULL);
        if (depth <= 0) break;
    }
    return token;
}

Token token_past_line_ends(Token token) {
    while (token_is(token, "\n") || token_is(token, "\\")) token = token_after(token);
    return token;
}

bool token_is(Token token, const char *text) {
    return strlen(text) == token.length && !memcmp(token.start, text, token.length);
}

bool token_is_word(Token token) {
    return is_name_byte(*token.start);
}

bool token_ends_statement(Token token) {
    return !token.length || *token.start == '\n' || *token.start == ';';
}

char *token_text(Token token) {
    char *text = NEW_ARRAY(char, token.length), *out = text;
    size_t quotes = token.length >= 2 && *token.start == '"';
    for (size_t i = quotes; i + quotes < token.length; i++) {
        i += is_escape(token.start + i);
        *out++ = token.start[i];
    }
    return text;
}
