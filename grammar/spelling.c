/* Finds the name that was meant. */
#include "grammar/parse.h"

#include <ctype.h>
#include <string.h>

enum { EDIT_COST = 4, CASE_COST = 1 }; /* a slip of case is the likelier one */

static int least(int a, int b) {
    return a < b ? a : b;
}

static int change_cost(unsigned char a, unsigned char b) {
    if (a == b) return 0;
    return tolower_l(a, text_locale()) == tolower_l(b, text_locale()) ? CASE_COST : EDIT_COST;
}

/* Levenshtein's distance, with a swap of neighbours as one edit. */
static int distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    int rows[3][PARSE_MAX_NAME + 1];
    for (size_t j = 0; j <= b_length; j++) rows[0][j] = (int)j * EDIT_COST;
    for (size_t i = 1; i <= a_length; i++) {
        int *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = (int)i * EDIT_COST;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = least(least(row[j - 1], above[j]) + EDIT_COST,
                           above[j - 1] + change_cost(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + EDIT_COST);
        }
    }
    return rows[a_length % 3][b_length];
}

const char *spelling_nearest(const char *name, const char *const *candidates, size_t count) {
    size_t length = strlen(name);
    if (length > PARSE_MAX_NAME) return NULL;
    int edits = length < 2 ? 0 : least((int)(length + 2) / 3, 3);
    int best_cost = (edits + 1) * EDIT_COST;
    const char *best = NULL;
    for (size_t i = 0; i < count; i++) {
        size_t other = strlen(candidates[i]);
        if (other > PARSE_MAX_NAME || other > length + edits || other + edits < length) continue;
        int cost = distance(name, length, candidates[i], other);
        if (cost < best_cost) {
            best_cost = cost;
            best = candidates[i];
        }
    }
    return best;
}
