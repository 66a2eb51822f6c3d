/* Reading the arguments of FBM's commands, and giving up. */
#pragma once

#include "tools/common/memory.h"
#include "tools/fbm/log.h"

/* Answers --help and --version, and exits unless there are from `least` to `most` arguments after the name.
 */
void fbm_begin(int argc, char **argv, int least, int most);

_Noreturn void fbm_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fbm_refuse(const char *feature);

/* Reports the error and exits, unless all is well. */
void fbm_expect(bool well, const funnel_error *error);

/* The caller frees these texts. */
char *fbm_join(char *const *words, int count); /* on one line, with spaces between */
void fbm_append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool fbm_is_whole(const char *word);
long fbm_whole(const char *word, long least, const char *what);
double fbm_number(const char *word, const char *what);

/* Reads digits if there are any, and otherwise gives `absent`. */
long fbm_scan_digits(const char **cursor, long absent);

/* Sets values[j] for each `NAME=VALUE`, where j is the state variable of that name. */
void fbm_assign(const Log *log, char *const *words, int count, double *values);

/* The rows of a log whose indices are in a range, [LOW][:[HIGH]][%MOD]. */
typedef struct {
    Log *log;
    long low, high, modulus;
    size_t row;
} Selection;

/* Takes `LOG [RANGE]` from the arguments and opens it, after closing the selection's last log. False at their
 * end. */
bool selection_open_next(Selection *selection, char ***arguments);
const double *selection_next_row(Selection *selection); /* null at the end */
