#include "runtime/support/text.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static locale_t c_locale;

static void make_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t text_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_locale);
    return c_locale;
}

int text_vformat(char *out, size_t size, const char *format, va_list arguments) {
    locale_t host = uselocale(text_locale());
    int length = vsnprintf(out, size, format, arguments);
    uselocale(host);
    return length;
}

static bool reserve(Text *text, size_t extra) {
    size_t needed = text->length + extra + 1;
    if (needed <= text->capacity) return true;
    char *chars = realloc(text->chars, 2 * needed);
    if (!chars) return false;
    text->chars = chars;
    text->capacity = 2 * needed;
    return true;
}

void text_add(Text *text, const char *format, ...) {
    va_list measuring, writing;
    va_start(measuring, format);
    va_copy(writing, measuring);
    int length = text_vformat(NULL, 0, format, measuring);
    text->failed = text->failed || length < 0 || !reserve(text, length);
    if (!text->failed) text->length += text_vformat(text->chars + text->length, length + 1, format, writing);
    va_end(writing);
    va_end(measuring);
}

void text_clear(Text *text) {
    free(text->chars);
    *text = (Text){0};
}

char *text_release(Text *text) {
    char *chars = text->failed ? NULL : text->chars ? text->chars : strdup("");
    if (!text->failed) text->chars = NULL;
    text_clear(text);
    return chars;
}
