#include "runtime/data/layout.h"

#include "runtime/support/error.h"

#include <string.h>

enum { SAMPLE_ROWS = 100 };

typedef struct {
    size_t line, count, used, filled, words;
    bool has_number, is_comment, before_blank, starts_quoted;
    bool is_named;      /* starts as a row with a name does: with text, or with its own number */
    bool is_one_number; /* reads as a number with a decimal comma, if its cells were joined by one */
} RowShape;

typedef struct {
    RowShape rows[SAMPLE_ROWS]; /* those that are not blank */
    size_t count, width, header;
    size_t fitting; /* rows of the usual width */
    double last_start;
    char separator;
} Sample;

static bool is_whole(Cell cell) {
    CellValue read = cell_read(cell);
    return read.kind == CELL_NUMBER && !read.mark;
}

static bool add_row(void *context, const Row *row) {
    Sample *sample = context;
    if (!row->used) {
        if (sample->count) sample->rows[sample->count - 1].before_blank = true;
        return true;
    }
    Cell first = row->cells[0];
    if (row->line == 1 && first.length >= 4 && memcmp(first.text, "sep=", 4) == 0) return true;
    CellValue start = cell_read(first);
    RowShape shape = {.line = row->line,
                      .count = row->count,
                      .used = row->used,
                      .is_comment = first.length && first.text[0] == '#',
                      .starts_quoted = row->starts_quoted,
                      .is_named = start.kind == CELL_TEXT || start.value == sample->last_start + 1,
                      .is_one_number = row->count == 2 && !row->starts_quoted && is_whole(first) &&
                                       is_whole(row->cells[1])};
    sample->last_start = start.kind == CELL_NUMBER ? start.value : 0;
    for (size_t i = 0; i < row->used; i++) {
        CellKind kind = cell_read(row->cells[i]).kind;
        shape.filled += row->cells[i].length > 0;
        shape.words += kind == CELL_TEXT;
        shape.has_number |= kind == CELL_NUMBER;
    }
    if (!first.length && row->used > 1 && row->cells[1].length) shape.words++; /* an unnamed index */
    if (shape.is_comment && sample->count == SAMPLE_ROWS / 2) sample->count--; /* keep room for the table */
    sample->rows[sample->count++] = shape;
    return sample->count < SAMPLE_ROWS;
}

static void find_width(Sample *sample) {
    for (size_t i = 0; i < sample->count; i++) {
        size_t width = sample->rows[i].count, fitting = 0;
        for (size_t j = 0; j < sample->count; j++)
            fitting += sample->rows[j].count == width && (!sample->rows[j].is_comment || i == j);
        if (fitting > sample->fitting || (fitting == sample->fitting && width > sample->width)) {
            sample->fitting = fitting;
            sample->width = width;
        }
    }
}

/* The header is the wordiest row before the numbers begin, and the first of several such. */
static void find_header(Sample *sample) {
    size_t best = 0, used = 0;
    for (size_t i = 0; i < sample->count; i++)
        if (sample->rows[i].count == sample->width && sample->rows[i].used > used)
            used = sample->rows[i].used;
    for (size_t i = 0; i < sample->count; i++) {
        const RowShape *row = &sample->rows[i];
        bool is_wide = row->count + 1 >= used && 2 * row->filled > used - (used == 2 && row->words != 1);
        size_t words = row->words < used ? row->words : used;
        size_t score = words ? 4 * (is_wide ? words + 1 : 1) - 2 * row->is_comment - row->before_blank : 0;
        if (score > best) {
            best = score;
            sample->header = i;
        }
        bool next_has_number = i + 1 < sample->count && row[1].has_number;
        if (is_wide && row->has_number && !row->is_comment && next_has_number) break;
    }
}

static funnel_status take_sample(const DataFile *file, char separator, Sample *sample, funnel_error *error) {
    *sample = (Sample){.separator = separator};
    RowFormat format = {.separator = separator, .lenient = true};
    funnel_status status = rows_scan(file, format, add_row, sample, error);
    find_width(sample);
    find_header(sample);
    return status;
}

/* With commas, only quotes tell a row's name from the first half of a number. */
static bool starts_with_row_names(const Sample *sample, size_t header) {
    if (header + 1 >= sample->count || sample->rows[header].has_number) return false;
    for (const RowShape *row = &sample->rows[header + 1]; row < sample->rows + sample->count; row++) {
        if (row->count != sample->rows[header].count + 1) return false;
        if (!row->starts_quoted && (sample->separator == ',' || !row->is_named)) return false;
    }
    for (size_t i = header + 1; i < sample->count; i++)
        if (sample->rows[i].used == sample->rows[i].count) return true;
    return false;
}

static bool is_one_column_with_decimal_commas(const Sample *sample) {
    if (sample->separator != ',' || sample->rows[sample->header].count != 1) return false;
    for (size_t i = sample->header + 1; i < sample->count; i++)
        if (sample->rows[i].count > 1 && !sample->rows[i].is_one_number) return false;
    return true;
}

/* How many rows the separator splits alike, if it splits the header too. */
static size_t merit(Sample *sample) {
    if (starts_with_row_names(sample, 0)) {
        sample->header = 0;
        return sample->count;
    }
    if (!sample->count || is_one_column_with_decimal_commas(sample)) return 0;
    if (sample->separator == ' ' && sample->fitting < sample->count - sample->header) return 0;
    const RowShape *header = &sample->rows[sample->header];
    if (header->count < 2 || (sample->width < 2 && header->is_comment)) return 0;
    return sample->width > 1 ? sample->fitting : 1;
}

funnel_status layout_find(const DataFile *file, Layout *layout, funnel_error *error) {
    const char *extension = strrchr(file->path, '.');
    bool is_csv = extension && strcasecmp_l(extension, ".csv", text_locale()) == 0;
    Sample best, sample;
    size_t best_merit = 0;
    for (const char *separator = is_csv ? "\t;,|" : "\t;,| "; *separator; separator++) {
        if (*separator == ' ' && best_merit) break;
        funnel_status status = take_sample(file, *separator, &sample, error);
        if (status != FUNNEL_OK) return status;
        size_t sample_merit = merit(&sample);
        if (*separator == '\t' || sample_merit > best_merit) { /* one column is read as if by tabs */
            best = sample;
            best_merit = sample_merit;
        }
        if (best_merit == best.count) break;
    }
    if (!best.count) return error_set(error, FUNNEL_BAD_INPUT, "%s is empty", file->path);
    const RowShape *header = &best.rows[best.header];
    if (!header->words)
        return error_set(
            error, FUNNEL_BAD_INPUT,
            "%s, line %zu: the table has no header\nhint: add a first line that names the columns",
            file->path, header->line);
    *layout = (Layout){.format = {.separator = best.separator, .first_line = header->line},
                       .has_row_names = starts_with_row_names(&best, best.header)};
    return FUNNEL_OK;
}
