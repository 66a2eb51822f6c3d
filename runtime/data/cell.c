#include "runtime/data/cell.h"

#include "runtime/support/number.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#define NO_BREAK_SPACE "\u00a0"
#define NARROW_SPACE "\u202f"
#define MINUS_SIGN "\u2212"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool skip(Cell *cell, const char *prefix) {
    size_t length = strlen(prefix);
    if (cell->length < length || memcmp(cell->text, prefix, length) != 0) return false;
    *cell = (Cell){cell->text + length, cell->length - length};
    return true;
}

static bool drop(Cell *cell, const char *suffix) {
    size_t length = strlen(suffix);
    if (cell->length < length || memcmp(cell->text + cell->length - length, suffix, length) != 0)
        return false;
    cell->length -= length;
    return true;
}

Cell cell_trim(Cell cell) {
    while (skip(&cell, " ") || skip(&cell, "\t") || skip(&cell, NO_BREAK_SPACE)) continue;
    while (drop(&cell, " ") || drop(&cell, "\t") || drop(&cell, NO_BREAK_SPACE)) continue;
    return cell;
}

static bool is_one_of(Cell cell, const char *const *words) {
    for (; *words; words++)
        if (strlen(*words) == cell.length && memcmp(*words, cell.text, cell.length) == 0) return true;
    return false;
}

static size_t count_digits(Cell cell) {
    size_t count = 0;
    while (count < cell.length && is_digit(cell.text[count])) count++;
    return count;
}

static bool skip_thousands_mark(Cell *cell, char decimal_mark) {
    return skip(cell, decimal_mark == '.' ? "," : ".") || skip(cell, NO_BREAK_SPACE) ||
           skip(cell, NARROW_SPACE) || skip(cell, " ") || skip(cell, "'");
}

bool cell_read_number(Cell cell, char mark, double *value) {
    char plain[128], *end = plain;
    if (cell.length >= sizeof plain) return false;
    if (skip(&cell, "-") || skip(&cell, MINUS_SIGN)) *end++ = '-';
    size_t digits = count_digits(cell);
    bool may_group = digits >= 1 && digits <= 3 && cell.text[0] != '0';
    for (;;) {
        end = mempcpy(end, cell.text, digits);
        cell = (Cell){cell.text + digits, cell.length - digits};
        if (!may_group || !skip_thousands_mark(&cell, mark)) break;
        digits = count_digits(cell);
        if (digits != 3) return false;
    }
    for (size_t i = 0; i < cell.length; i++) {
        if (mark == ',' && cell.text[i] == '.') return false;
        *end++ = cell.text[i] == mark ? '.' : cell.text[i];
    }
    return number_parse(plain, end - plain, value) && !isnan(*value);
}

/* One of the readings that is not plain. */
static CellValue read_local_number(Cell cell) {
    double by_point, by_comma;
    bool point = cell_read_number(cell, '.', &by_point), comma = cell_read_number(cell, ',', &by_comma);
    if (!point && !comma) return (CellValue){.kind = CELL_TEXT, .value = NAN};
    if (point != comma) return (CellValue){.value = point ? by_point : by_comma, .mark = point ? '.' : ','};
    if (by_point == by_comma) return (CellValue){.value = by_point};
    point = fabs(by_point) < fabs(by_comma);
    return (CellValue){.value = point ? by_point : by_comma, .mark = point ? '.' : ',', .doubtful = true};
}

static CellValue read_word(Cell cell) {
    static const char *const missing[] = {"",    "NA",  "?",    "null", "NULL", "NaN",  "nan", "NAN",
                                          "N/A", "n/a", "#N/A", "<NA>", ".",    "-nan", NULL};
    static const char *const truths[] = {"TRUE", "True", "true", NULL};
    static const char *const untruths[] = {"FALSE", "False", "false", NULL};
    if (is_one_of(cell, missing)) return (CellValue){.kind = CELL_MISSING, .value = NAN};
    if (is_one_of(cell, truths)) return (CellValue){.value = 1};
    if (is_one_of(cell, untruths)) return (CellValue){.value = 0};
    return (CellValue){.kind = CELL_TEXT, .value = NAN};
}

CellValue cell_read(Cell cell) {
    CellValue read = {0};
    if (!number_parse(cell.text, cell.length, &read.value) || isnan(read.value)) {
        if (cell.length && !is_digit(cell.text[cell.length - 1])) return read_word(cell);
        return cell.length ? read_local_number(cell) : read_word(cell);
    }
    if (cell.length < 2 || !memchr(cell.text, '.', cell.length)) return read;
    read.mark = '.';
    if (cell.length > 8 || cell.length < 5 || cell.text[cell.length - 4] != '.') return read;
    skip(&cell, "-");
    size_t digits = count_digits(cell);
    read.doubtful = digits >= 1 && digits <= 3 && cell.text[0] != '0' &&
                    count_digits((Cell){cell.text + cell.length - 3, 3}) == 3;
    return read;
}
