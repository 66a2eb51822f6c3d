/* Draws as CSV. Turning numbers into text is most of the cost, so pieces are formatted on many threads, a
 * wave at a time, while the wave before is being written. */
#include "runtime/export/formats.h"
#include "runtime/support/error.h"
#include "runtime/support/number.h"
#include "runtime/support/parallel.h"

#include <string.h>

enum { MOST_THREADS = 8, PIECES_PER_THREAD = 8, MOST_PIECES = MOST_THREADS * PIECES_PER_THREAD };
enum { NUMBERING_COLUMNS = 3 };

typedef struct {
    size_t chain, first, count;
    const double *rows;
    double *buffer;
    char *text;
    size_t length;
} Piece;

typedef struct {
    Piece pieces[MOST_PIECES];
    size_t count;
} Wave;

typedef struct {
    const DrawSource *source;
    CsvRows what;
    Output *output;
    Wave *formatting, *writing;
    size_t next_chain, next_draw;
    Arena arena;
} Writer;

static char *add_number(double value, char *out) {
    out = number_format(value, out);
    *out = ',';
    return out + 1;
}

static void format_piece(const Writer *writer, Piece *piece) {
    size_t width = writer->source->shape.column_count;
    const size_t *order = writer->what.order;
    char *out = piece->text;
    for (size_t i = 0; i < piece->count; i++) {
        const double *row = piece->rows + i * width;
        if (writer->what.numbered) {
            out = add_number(piece->chain + 1, out);
            out = add_number(piece->first + i + 1, out);
            out = add_number(piece->chain * writer->source->shape.draws + piece->first + i + 1, out);
        }
        for (size_t j = 0; j < width; j++) out = add_number(row[order ? order[j] : j], out);
        out[-1] = '\n';
    }
    piece->length = out - piece->text;
}

static void run_task(void *context, size_t index, size_t worker) {
    (void)worker;
    Writer *writer = context;
    if (index > 0) format_piece(writer, &writer->formatting->pieces[index - 1]);
    for (size_t i = 0; index == 0 && i < writer->writing->count; i++)
        output_write(writer->output, writer->writing->pieces[i].text, writer->writing->pieces[i].length);
}

static funnel_status gather_wave(Writer *writer, size_t most, funnel_error *error) {
    const DrawSource *source = writer->source;
    size_t draws = source->shape.draws, width = source->shape.column_count;
    size_t rows = MIN(source_piece_rows(source), draws),
           end = writer->what.first_chain + writer->what.chain_count;
    Wave *wave = writer->formatting;
    for (wave->count = 0; draws && wave->count < most && writer->next_chain < end; wave->count++) {
        Piece *piece = &wave->pieces[wave->count];
        if (!piece->text) {
            piece->text = arena_alloc(&writer->arena, rows * (width + NUMBERING_COLUMNS), NUMBER_MAX_LENGTH);
            piece->buffer = ARENA_NEW(&writer->arena, double, source->run ? rows *width : 0);
            if (!piece->text || !piece->buffer) return error_no_memory(error);
        }
        piece->chain = writer->next_chain;
        piece->first = writer->next_draw;
        piece->count = MIN(rows, draws - piece->first);
        piece->rows = source_rows(source, piece->chain, piece->first, piece->count, piece->buffer, error);
        if (!piece->rows) return error->status;
        writer->next_draw = (piece->first + piece->count) % draws;
        writer->next_chain += writer->next_draw == 0;
    }
    return FUNNEL_OK;
}

funnel_status csv_write_rows(const DrawSource *source, CsvRows what, Output *output, funnel_error *error) {
    Wave waves[2] = {0};
    Writer writer = {source, what, output, &waves[0], &waves[1], what.first_chain, 0, {0}};
    size_t threads = MIN(source->threads, MOST_THREADS);
    funnel_status status;
    do {
        status = gather_wave(&writer, threads > 1 ? threads * PIECES_PER_THREAD : 1, error);
        Wave *formatted = writer.formatting;
        if (status == FUNNEL_OK) parallel_run(threads, formatted->count + 1, run_task, &writer);
        writer.formatting = writer.writing;
        writer.writing = formatted;
    } while (status == FUNNEL_OK && writer.writing->count && !output->failure);
    arena_clear(&writer.arena);
    return status;
}

/* A spreadsheet that splits at semicolons or tabs starts a cell after each, whatever the quotes. */
void csv_add_heading(Text *line, const char *heading) {
    const char *quote = strpbrk(heading, ",\";\t\r\n") ? "\"" : "";
    text_add(line, "%s", quote);
    bool starts_cell = true;
    for (const char *next = heading; *next;) {
        int length = (int)MAX(1, strcspn(next, "\";\t\r\n "));
        text_add(line, "%s%.*s",
                 *next == '"'                           ? "\""
                 : starts_cell && strchr("=+-@", *next) ? "'"
                                                        : "",
                 length, next);
        starts_cell = strchr(";\t\r\n", *next) || (starts_cell && strchr("\" ", *next));
        next += length;
    }
    text_add(line, "%s", quote);
}

funnel_status export_csv(const DrawSource *source, const funnel_export_options *options,
                         funnel_error *error) {
    Output output;
    funnel_status status = output_open(&output, options->path, CSV_SIGNATURE, options, error);
    if (status != FUNNEL_OK) return status;
    Text header = {0};
    text_add(&header, CSV_SIGNATURE);
    for (size_t i = 0; i < source->shape.column_count; i++) {
        text_add(&header, ",");
        csv_add_heading(&header, source->headings[i]);
    }
    text_add(&header, "\n");
    export_write_text(&output, &header);
    status = csv_write_rows(source, (CsvRows){.chain_count = source->shape.chains, .numbered = true}, &output,
                            error);
    return output_close(&output, status, error);
}
