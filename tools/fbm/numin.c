#include "tools/fbm/numin.h"

#include "tools/fbm/arguments.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\r\n", SEPARATORS[] = " \t\r\n,;", BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

static void scan_lines(const char **at, Numin *numin) {
    numin->inverted = **at == '-';
    *at += numin->inverted;
    numin->first = fbm_scan_digits(at, 0);
    numin->last = **at == ':' ? (++*at, fbm_scan_digits(at, LONG_MAX)) : LONG_MAX;
}

Numin numin_parse(const char *text, size_t item_count, const Numin *before) {
    if (*text == '%') fbm_refuse("%COMMAND (data from an external program)");
    Numin numin = *before;
    const char *at = strcmp(text, ".") ? text : "";
    size_t length = strcspn(at, "@,");
    if (length >= sizeof numin.file) command_misused("the file name is too long");
    if (length) {
        numin = NUMIN_DEFAULT;
        snprintf(numin.file, sizeof numin.file, "%.*s", (int)length, at);
    }
    at += length;
    if (*at == '@') at++, scan_lines(&at, &numin);
    bool well = numin.first >= 1 && numin.last >= numin.first;
    for (numin.item_count = 0; numin.item_count < item_count; numin.item_count++) {
        long item = *at == ',' ? (at++, fbm_scan_digits(&at, -1)) : numin.next_item;
        well &= item >= 0;
        numin.items[numin.item_count] = item;
        numin.next_item = item + 1;
    }
    if (*at || !well)
        command_misused("%s is not of the form [FILE][@[-]FIRST[:LAST]][,ITEM]... with at most %zu items",
                        text, item_count);
    return numin;
}

/* Two commas or semicolons in a row have an empty item between them, so that later items keep their places.
 */
static double read_item(const Numin *numin, const char *at, long line, long item) {
    if (!item) return 0;
    at += strspn(at, BLANKS);
    for (long skipped = 1; skipped < item && *at; skipped++) {
        at += strcspn(at, SEPARATORS);
        at += strspn(at, BLANKS);
        if (*at == ',' || *at == ';') at += 1 + strspn(at + 1, BLANKS);
    }
    int length = (int)strcspn(at, SEPARATORS);
    if (!length) fbm_fail("%s, line %ld: there is no item %ld", numin->file, line, item);
    char *end;
    double value = strtod(at, &end);
    if (end != at + length || !isfinite(value))
        fbm_fail("%s, line %ld: item %ld is \"%.*s\", which is no number", numin->file, line, item,
                 length > 40 ? 40 : length, at);
    return value;
}

/* As in "1,5 2,5" or "1,5;2,5", where other separators stand between the items. */
static bool may_have_decimal_comma(const char *line) {
    bool has_bare_comma = false, has_other = false;
    for (const char *at = line + strspn(line, BLANKS); *(at += strcspn(at, SEPARATORS));) {
        size_t length = strspn(at, SEPARATORS);
        has_bare_comma |= length == 1 && *at == ',' && isdigit((unsigned char)at[1]);
        has_other |= isdigit((unsigned char)at[length]) && at > line && isdigit((unsigned char)at[-1]) &&
                     !memchr(at, ',', length);
        at += length;
    }
    return (has_bare_comma && has_other) || (strchr(line, ';') && strchr(line, ','));
}

double *numin_read(const Numin *numin, size_t *row_count) {
    FILE *file = fopen(numin->file, "r");
    if (!file) fbm_fail("cannot read %s: %s", numin->file, strerror(errno));
    double *rows = NULL;
    char *text = NULL;
    size_t text_size = 0, count = 0, capacity = 0;
    long line = 0;
    for (ssize_t length; (length = getline(&text, &text_size, file)) >= 0;) {
        const char *start = text + (++line == 1 && !strncmp(text, BYTE_ORDER_MARK, 3) ? 3 : 0),
                   *return_at = strchr(text, '\r');
        if (strlen(text) != (size_t)length || (return_at && return_at[strspn(return_at, BLANKS)]))
            fbm_fail("%s, line %ld: save the file as UTF-8 text with LF or CRLF line ends", numin->file,
                     line);
        if ((line >= numin->first && line <= numin->last) == numin->inverted || !start[strspn(start, BLANKS)])
            continue;
        if (may_have_decimal_comma(start))
            fbm_fail("%s, line %ld: among other separators, a comma may be a decimal mark; use a point",
                     numin->file, line);
        if (count == capacity)
            rows = command_need(reallocarray(rows, capacity = 2 * capacity + 64, MOST_ITEMS * sizeof *rows));
        for (size_t i = 0; i < numin->item_count; i++)
            rows[count * MOST_ITEMS + i] = read_item(numin, start, line, numin->items[i]);
        count++;
    }
    if (ferror(file)) fbm_fail("cannot read %s: %s", numin->file, strerror(errno));
    if (numin->last != LONG_MAX && line < numin->last) fbm_fail("%s has only %ld lines", numin->file, line);
    free(text);
    fclose(file);
    *row_count = count;
    return rows;
}
