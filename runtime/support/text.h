/* Formatted text that ignores the host's locale. */
#pragma once

#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* The "C" locale, for strtod_l and the like. */
locale_t text_locale(void);

/* As vsnprintf. */
int text_vformat(char *out, size_t size, const char *format, va_list arguments);

/* A growing string; all zero is empty. After a failed allocation it takes no more text. */
typedef struct {
    char *chars;
    size_t length, capacity;
    bool failed;
} Text;

void text_add(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_clear(Text *text);

/* Hands the characters to the caller, who frees them; null if an allocation failed. */
char *text_release(Text *text);
