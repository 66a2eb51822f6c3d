/* libcsv splits the cells. It is fed a line at a time, which gives each row its line number. */
#include "runtime/data/rows.h"

#include "runtime/support/error.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 16 * 1024 };

typedef struct {
    const char *path;
    RowFormat format;
    RowHandler *handle;
    void *context;
    struct csv_parser parser;

    Row row;
    Cell *cells; /* until the row ends, only their lengths are set */
    char *chars;
    size_t cell_capacity, char_count, char_capacity;

    size_t line;
    bool in_row, after_return, stopped, out_of_memory;
} Scanner;

static void *with_room(Scanner *scanner, void *items, size_t *capacity, size_t needed, size_t size) {
    if (needed < *capacity) return items;
    void *larger = reallocarray(items, 2 * needed + 1, size);
    scanner->out_of_memory |= !larger;
    if (larger) *capacity = 2 * needed + 1;
    return larger ? larger : items;
}

static void end_cell(void *text, size_t length, void *context) {
    Scanner *s = context;
    if (!length && s->format.separator == ' ') return;
    s->cells = with_room(s, s->cells, &s->cell_capacity, s->row.count + 1, sizeof(Cell));
    s->chars = with_room(s, s->chars, &s->char_capacity, s->char_count + length, 1);
    if (s->out_of_memory) return;
    if (length) memcpy(s->chars + s->char_count, text, length);
    s->char_count += length;
    s->cells[s->row.count++].length = length;
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    Scanner *s = context;
    const char *text = s->chars;
    for (size_t i = 0; i < s->row.count; i++) {
        Cell cell = {text, s->cells[i].length};
        text += cell.length;
        s->cells[i] = cell_trim(cell);
        if (s->cells[i].length) s->row.used = i + 1;
    }
    s->row.cells = s->cells;
    s->stopped = s->out_of_memory || !s->handle(s->context, &s->row);
    s->char_count = 0;
    s->in_row = false;
}

static funnel_status refuse_quotes(Scanner *s, const char *fault, funnel_error *error) {
    if (csv_error(&s->parser) != CSV_EPARSE) return error_no_memory(error);
    return error_set(error, FUNNEL_BAD_INPUT,
                     "%s, line %zu: %s\nhint: put a cell that holds a quotation mark in quotes, and double "
                     "the mark: \"5\"\" pipe\"",
                     s->path, s->row.line, fault);
}

/* Takes a line with its end, or a part of one. */
static bool feed(Scanner *s, const char *text, size_t length) {
    char last = text[length - 1];
    bool completes_line_end = s->after_return && text[0] == '\n';
    s->after_return = last == '\r';
    if (s->line >= s->format.first_line && (s->in_row || !completes_line_end)) {
        if (!s->in_row) s->row = (Row){.line = s->line, .starts_quoted = text[0] == '"'};
        s->in_row = true;
        if (csv_parse(&s->parser, text, length, end_cell, end_row, s) != length) return false;
    }
    s->line += (last == '\r' || last == '\n') && !completes_line_end;
    return true;
}

static funnel_status scan(Scanner *s, FILE *stream, funnel_error *error) {
    char block[BLOCK_BYTES + 1];
    for (size_t size; !s->stopped && (size = fread(block, 1, BLOCK_BYTES, stream));) {
        block[size] = '\0';
        for (char *next = block, *end = block + size; next < end && !s->stopped;) {
            size_t length = strcspn(next, "\r\n");
            if (next + length < end) length++; /* the byte that ended it */
            if (!next[length - 1])
                return error_set(error, FUNNEL_BAD_INPUT,
                                 "%s, line %zu: this is not UTF-8 text (it holds a zero byte)\n"
                                 "hint: from a spreadsheet, save as \"CSV UTF-8\"",
                                 s->path, s->line);
            if (!feed(s, next, length)) return refuse_quotes(s, "a quotation mark is out of place", error);
            next += length;
        }
    }
    if (ferror(stream)) return error_set(error, FUNNEL_IO_ERROR, "cannot read %s: %m", s->path);
    if (!s->stopped && csv_fini(&s->parser, end_cell, end_row, s) != 0)
        return refuse_quotes(s, "a quotation mark is never closed", error);
    return s->out_of_memory ? error_no_memory(error) : FUNNEL_OK;
}

funnel_status rows_scan(const DataFile *file, RowFormat format, RowHandler *handle, void *context,
                        funnel_error *error) {
    Scanner s = {.path = file->path, .format = format, .handle = handle, .context = context, .line = 1};
    csv_init(&s.parser, CSV_REPALL_NL | (format.lenient ? 0 : CSV_STRICT | CSV_STRICT_FINI));
    csv_set_delim(&s.parser, format.separator);
    csv_set_blk_size(&s.parser, 1 << 16);
    fseek(file->stream, file->start, SEEK_SET);
    funnel_status status = scan(&s, file->stream, error);
    csv_free(&s.parser);
    free(s.cells);
    free(s.chars);
    return status;
}
