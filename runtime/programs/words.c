#include "runtime/programs/words.h"

#include "runtime/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char SPACES[] = " \t\r\n";
static const double LARGEST_WHOLE = 1e15;

void words_advance(Words *words) {
    const char *start = words->rest + strspn(words->rest, SPACES), *end = start;
    for (long depth = 0; *end && (depth > 0 || !strchr(SPACES, *end)); end++) {
        depth += (*end == '[' || *end == '{') - (*end == ']' || *end == '}');
        if (*end == '{' && depth == 1 && end > start) break;
    }
    words->word = end > start ? arena_format(words->arena, "%.*s", (int)(end - start), start) : NULL;
    words->rest = end;
}

bool words_take(Words *words, const char *word) {
    if (!words->word || strcmp(words->word, word) != 0) return false;
    words_advance(words);
    return true;
}

bool word_is_numeric(const char *word) {
    if (!word) return false;
    char first = word[*word == '-' || *word == '+'];
    return first == '.' || (first >= '0' && first <= '9');
}

bool scan_mark(const char **cursor, char mark) {
    if (**cursor != mark) return false;
    ++*cursor;
    return true;
}

bool scan_number(const char **cursor, double *number) {
    if (!word_is_numeric(*cursor)) return false;
    const char *start = *cursor;
    *number = strtod_l(start, (char **)cursor, text_locale());
    return *cursor > start && isfinite(*number);
}

bool scan_whole(const char **cursor, size_t least, size_t *whole) {
    double number;
    if (!scan_number(cursor, &number) || number < (double)least || number > LARGEST_WHOLE ||
        number != floor(number))
        return false;
    *whole = (size_t)number;
    return true;
}
