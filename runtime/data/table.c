/* CSV and TSV files. One pass reads nearly every file. A second is made for the columns that turn out to be
 * text after some numbers, or to set off their thousands. */
#include "runtime/data/layout.h"
#include "runtime/support/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum { READ_NUMBERS, READ_TEXT, READ_GROUPED, READ_NOTHING } Reading;

/* The first cell of a kind. */
typedef struct {
    size_t line;
    char text[32];
} Witness;

typedef struct {
    Reading now, next_pass;
    bool has_numbers;
    Witness sure[2], doubtful[2]; /* for a decimal point and a decimal comma */
    char mark;                    /* for READ_GROUPED */
} ColumnState;

static const char *const TOTAL_WORDS[] = {"total", "totals", "total:", "grand total",
                                          "sum",   "all",    "mean",   "average"};
enum { TOTAL_WORD_COUNT = sizeof TOTAL_WORDS / sizeof *TOTAL_WORDS };

typedef struct {
    const char *path;
    Layout layout;
    DataSource *source;
    ColumnState *states;
    size_t named_count, required; /* cells up to the last named column */
    size_t rows, next_line, blank_line;
    LineMark totals[TOTAL_WORD_COUNT]; /* the first row with each word; one that comes early is a category */
    bool is_second_pass;
    funnel_status status;
    funnel_error *error;
} Table;

enum { FOOTER_ROWS = 4 }; /* how near the end a row of totals is looked for */

static const char MARKS[] = ".,";

static bool fail_for_memory(Table *table) {
    table->status = error_no_memory(table->error);
    return false;
}

static bool read_header(Table *table, const Row *row) {
    size_t skipped = table->layout.has_row_names;
    table->states = calloc(skipped + row->count + 1, sizeof *table->states);
    if (!table->states) return fail_for_memory(table);
    for (size_t i = 0; i < skipped + row->count; i++) {
        Column *column = source_add_column(table->source);
        if (!column) return fail_for_memory(table);
        Cell name = i < skipped ? (Cell){"", 0} : row->cells[i - skipped];
        if (i == 0 && name.length > 2 && memcmp(name.text, "# ", 2) == 0) /* as NumPy writes a header */
            name = (Cell){name.text + 2, name.length - 2};
        table->states[i] =
            (ColumnState){.now = name.length ? READ_NUMBERS : READ_NOTHING, .next_pass = READ_NOTHING};
        if (!name.length) continue;
        column->rank = 1;
        column->name = column_compose(name.text, name.length);
        if (!column->name) column->name = strndup(name.text, name.length);
        if (!column->name) return fail_for_memory(table);
        table->named_count++;
        table->required = i + 1;
    }
    return true;
}

static void note_total(Table *table, Cell cell, size_t line) {
    if (!cell.length || cell.text[0] < 'A') return;
    for (size_t i = 0; i < TOTAL_WORD_COUNT; i++)
        if (!table->totals[i].line && strlen(TOTAL_WORDS[i]) == cell.length &&
            strncasecmp_l(TOTAL_WORDS[i], cell.text, cell.length, text_locale()) == 0)
            table->totals[i] = (LineMark){table->rows, line};
}

static void read_number(Column *column, ColumnState *state, Cell cell, CellValue read, size_t line) {
    column_add(column, read.value);
    state->has_numbers |= read.kind == CELL_NUMBER;
    Witness *witness = &(read.doubtful ? state->doubtful : state->sure)[read.mark == ','];
    if (!read.mark || witness->line) return;
    witness->line = line;
    snprintf(witness->text, sizeof witness->text, "%.*s", CELL_SHOWN(cell));
}

static void read_cell(Table *table, size_t index, Cell cell, size_t line) {
    Column *column = &table->source->columns[index];
    ColumnState *state = &table->states[index];
    if (state->now == READ_NOTHING) return;
    CellValue read = cell_read(cell);
    if (read.kind == CELL_TEXT && state->now == READ_NUMBERS) {
        state->now = state->has_numbers ? READ_NOTHING : READ_TEXT;
        if (state->has_numbers) state->next_pass = READ_TEXT;
    }
    if (state->now == READ_NUMBERS) {
        read_number(column, state, cell, read, line);
    } else if (state->now == READ_TEXT && read.kind != CELL_MISSING) {
        column_add_label(column, cell.text, cell.length);
    } else if (state->now != READ_NOTHING) {
        if (read.doubtful) cell_read_number(cell, state->mark, &read.value);
        column_add(column, read.value);
    }
    if (column->failed) fail_for_memory(table);
}

static bool mark_line(Table *table, size_t line) {
    DataSource *source = table->source;
    bool follows = line == table->next_line;
    table->next_line = line + 1;
    if (follows || table->is_second_pass) return true;
    size_t count = source->mark_count;
    if ((count & (count - 1)) == 0) {
        LineMark *marks = reallocarray(source->marks, count ? 2 * count : 1, sizeof *marks);
        if (!marks) return fail_for_memory(table);
        source->marks = marks;
    }
    source->marks[source->mark_count++] = (LineMark){table->rows, line};
    return true;
}

static funnel_status check_row(const Table *table, const Row *row) {
    size_t width = table->source->column_count;
    if (table->blank_line && table->named_count == 1)
        return error_set(table->error, FUNNEL_BAD_INPUT,
                         "%s, line %zu: in a file of one column, a blank line could be a missing value or "
                         "nothing\nhint: write NA there, or delete the line",
                         table->path, table->blank_line);
    if (row->count >= table->required && row->used <= width) return FUNNEL_OK;
    return error_set(
        table->error, FUNNEL_BAD_INPUT,
        "%s, line %zu: this row has %zu cell%s, but the header on line %zu has %zu\nhint: %s", table->path,
        row->line, row->count, row->count == 1 ? "" : "s", table->layout.format.first_line, width,
        row->used > width ? "name every column, and put quotes around a cell that holds the separator"
                          : "write NA for a missing value, and delete any notes around the table");
}

static bool read_row(void *context, const Row *row) {
    Table *table = context;
    if (row->line == table->layout.format.first_line) return table->is_second_pass || read_header(table, row);
    /* pandas writes "" for a value that is missing from the only column. */
    if (!row->used && !(row->starts_quoted && row->count == 1 && table->required == 1)) {
        if (!table->blank_line && table->rows) table->blank_line = row->line;
        return true;
    }
    table->status = check_row(table, row);
    if (table->status != FUNNEL_OK || !mark_line(table, row->line)) return false;
    for (size_t i = 0; i < table->required; i++) read_cell(table, i, row->cells[i], row->line);
    for (size_t i = 0; i < row->used; i++) note_total(table, row->cells[i], row->line);
    table->rows++;
    return table->status == FUNNEL_OK;
}

/* The decimal mark of a column with a cell such as 1.234 and none that shows more; 0 if it is unclear.
 * `shown` says which marks the other columns show. */
static char infer_mark(char separator, char doubtful, const bool shown[2]) {
    char usual = separator == ';' ? ',' : '.';
    if (shown[0] == shown[1]) return doubtful == usual ? usual : 0;
    char other = MARKS[shown[1]];
    return doubtful == other || other == usual ? other : 0;
}

static void settle_mark(Table *table, size_t index, const bool shown[2]) {
    Column *column = &table->source->columns[index];
    ColumnState *state = &table->states[index];
    const Witness *sure = state->sure, *doubtful = state->doubtful;
    if (sure[0].line && sure[1].line) {
        column_refuse(column, "%s, column \"%s\": line %zu has %s but line %zu has %s; use one decimal mark",
                      table->path, column->name, sure[0].line, sure[0].text, sure[1].line, sure[1].text);
        return;
    }
    bool comma = doubtful[1].line;
    if (!comma && !doubtful[0].line) return;
    if (sure[0].line || sure[1].line)
        state->mark = MARKS[sure[1].line != 0];
    else if (!comma || !doubtful[0].line)
        state->mark = infer_mark(table->layout.format.separator, MARKS[comma], shown);
    if (!state->mark)
        column_refuse(
            column,
            "%s, line %zu, column \"%s\": in %s the mark could be a decimal mark or set off thousands; "
            "save the file with no thousands marks, or with more decimals",
            table->path, doubtful[comma].line, column->name, doubtful[comma].text);
    else if (doubtful[state->mark == '.'].line)
        state->next_pass = READ_GROUPED;
}

/* Returns whether another pass is needed. */
static bool plan_second_pass(Table *table) {
    bool shown[2] = {false, false}, needed = false;
    for (size_t i = 0; i < table->required; i++)
        for (int comma = 0; comma < 2; comma++)
            shown[comma] |= table->states[i].now == READ_NUMBERS && table->states[i].sure[comma].line;
    for (size_t i = 0; i < table->required; i++) {
        ColumnState *state = &table->states[i];
        if (state->now == READ_NUMBERS) settle_mark(table, i, shown);
        state->now = state->next_pass;
        if (state->now != READ_NOTHING) table->source->columns[i].size = 0;
        needed |= state->now != READ_NOTHING;
    }
    return needed;
}

/* Whether a row holds the sum or the mean of those above it, give or take their rounding. */
static bool sums_up(const Column *column, size_t row) {
    if (column->labels.count || row < 2 || row >= column->size) return false;
    double sum = 0, count = 0, total = column->values[row], slack = 0.01 * fabs(total);
    for (size_t i = 0; i < row; i++) {
        if (isnan(column->values[i])) continue;
        sum += column->values[i];
        count++;
    }
    return fabs(sum - total) < slack || fabs(sum / count - total) < slack;
}

static funnel_status finish(const Table *table) {
    for (size_t i = 0; i < table->required; i++) {
        Column *column = &table->source->columns[i];
        column->dims[0] = table->rows;
        if (column->name && column->size != table->rows)
            return error_set(table->error, FUNNEL_IO_ERROR, "%s changed while it was being read",
                             table->path);
        for (const LineMark *total = table->totals; total < table->totals + TOTAL_WORD_COUNT; total++)
            if (total->row + FOOTER_ROWS >= table->rows && sums_up(column, total->row))
                return error_set(
                    table->error, FUNNEL_BAD_INPUT,
                    "%s, line %zu: this row holds totals, not an observation\nhint: delete the row",
                    table->path, total->line);
    }
    return FUNNEL_OK;
}

static funnel_status make_pass(Table *table, const DataFile *file) {
    table->rows = table->blank_line = 0;
    funnel_status status = rows_scan(file, table->layout.format, read_row, table, table->error);
    table->is_second_pass = true;
    return status != FUNNEL_OK ? status : table->status;
}

funnel_status table_read(const DataFile *file, DataSource *source, funnel_error *error) {
    Table table = {.path = file->path, .source = source, .error = error};
    funnel_status status = layout_find(file, &table.layout, error);
    if (status == FUNNEL_OK) status = make_pass(&table, file);
    if (status == FUNNEL_OK && plan_second_pass(&table)) status = make_pass(&table, file);
    if (status == FUNNEL_OK) status = finish(&table);
    free(table.states);
    return status;
}
