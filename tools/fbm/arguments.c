#include "tools/fbm/arguments.h"

#include "tools/common/options.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

void fbm_begin(int argc, char **argv, int least, int most) {
    bool help = argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"));
    bool version = argc == 2 && !strcmp(argv[1], "--version");
    if (help) options_print_help(NULL);
    if (version) options_print_version();
    if (help || version) exit(EXIT_TRUSTED);
    if (argc - 1 < least || argc - 1 > most)
        command_misused("usage: %s %s", running_command->name, running_command->usage);
    if (!strncmp(argv[1], "--", 2)) command_misused("there is no option %s", argv[1]);
}

static char *format_list(const char *format, va_list arguments) {
    char *text;
    return command_need(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

void fbm_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = format_list(format, arguments);
    va_end(arguments);
    int status = command_fail("%s", message);
    free(message);
    exit(status);
}

void fbm_refuse(const char *feature) {
    command_misused("%s: this part of FBM is not supported", feature);
}

void fbm_expect(bool well, const funnel_error *error) {
    if (!well) exit(command_report(error));
}

void fbm_append(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *more = format_list(format, arguments), *whole = new_text("%s%s", *text ? *text : "", more);
    va_end(arguments);
    free(more);
    free(*text);
    *text = whole;
}

char *fbm_join(char *const *words, int count) {
    char *text = new_text("%s", "");
    for (int i = 0; i < count; i++) fbm_append(&text, "%s%s", i ? " " : "", words[i]);
    for (char *at = text; (at = strchr(at, '\n'));) *at = ' ';
    return text;
}

bool fbm_is_whole(const char *word) {
    return *word && !word[strspn(word, DIGITS)];
}

long fbm_scan_digits(const char **cursor, long absent) {
    if (!strspn(*cursor, DIGITS)) return absent;
    const char *start = *cursor;
    long number = strtol(start, (char **)cursor, 10);
    if (number > 1L << 53) command_misused("%s is too large", start);
    return number;
}

long fbm_whole(const char *word, long least, const char *what) {
    const char *at = word;
    long number = fbm_scan_digits(&at, -1);
    if (*at || number < least)
        command_misused("%s must be a whole number of at least %ld, not %s", what, least, word);
    return number;
}

double fbm_number(const char *word, const char *what) {
    char *end;
    double number = strtod(word, &end);
    if (end == word || *end || !isfinite(number)) command_misused("%s must be a number, not %s", what, word);
    return number;
}

void fbm_assign(const Log *log, char *const *words, int count, double *values) {
    for (int i = 0; i < count; i++) {
        size_t length = strcspn(words[i], "="), j = log_variable(log, words[i], length);
        if (!words[i][length]) command_misused("expected NAME=VALUE, not %s", words[i]);
        if (j == log->dim)
            fbm_fail("%.*s is not one of the state variables: %s", (int)length, words[i],
                     log_text(log, LOG_VARIABLES));
        values[j] = fbm_number(words[i] + length + 1, log->names[j]);
    }
}

static bool looks_like_range(const char *word) {
    return word && *word && !word[strspn(word, "0123456789:%")];
}

bool selection_open_next(Selection *selection, char ***arguments) {
    if (selection->log) log_close(selection->log);
    *selection = (Selection){0};
    const char *path = **arguments;
    if (!path) return false;
    if (!strcmp(path, "/")) fbm_refuse("arguments after /");
    const char *range = looks_like_range(*++*arguments) ? *(*arguments)++ : "", *at = range;
    selection->low = fbm_scan_digits(&at, 1);
    selection->high = *at == ':' ? (at++, fbm_scan_digits(&at, LONG_MAX)) : LONG_MAX;
    selection->modulus = *at == '%' ? (at++, fbm_scan_digits(&at, 0)) : 1;
    if (*at || !selection->modulus || selection->high < selection->low)
        command_misused("%s is not a range of the form [LOW][:[HIGH]][%%MOD]", range);
    selection->log = log_open(path, FUNNEL_RUN_READ);
    return true;
}

const double *selection_next_row(Selection *selection) {
    if (!selection->row) selection->row = log_first_row_from(selection->log, selection->low);
    while (selection->row < log_row_count(selection->log)) {
        const double *row = log_row(selection->log, selection->row++);
        long index = (long)row_figures(selection->log, row)->index;
        if (index > selection->high) break;
        if (index >= selection->low && index % selection->modulus == 0) return row;
    }
    return NULL;
}
