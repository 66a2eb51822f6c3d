#include "runtime/export/formats.h"
#include "runtime/support/error.h"
#include "runtime/support/parallel.h"

#include <errno.h>
#include <string.h>

size_t source_piece_rows(const DrawSource *source) {
    size_t numbers =
        source->run ? STORE_BLOCK_NUMBERS : STORE_BLOCK_NUMBERS / 4; /* text that stays in cache */
    return MAX(1, numbers / MAX(1, source->shape.column_count));
}

const double *source_rows(const DrawSource *source, size_t chain, size_t first, size_t count, double *buffer,
                          funnel_error *error) {
    if (!source->run) return source->rows[chain] + first * source->shape.column_count;
    return view_read(source->view, source->run, chain, first, count, buffer, error) == FUNNEL_OK ? buffer
                                                                                                 : NULL;
}

char *export_sibling_path(const char *path, const char *ending) {
    const char *extension = strrchr(basename(path), '.');
    Text sibling = {0};
    text_add(&sibling, "%.*s%s", (int)(extension ? (size_t)(extension - path) : strlen(path)), path, ending);
    return text_release(&sibling);
}

void export_write_text(Output *output, Text *text) {
    if (text->failed && !output->failure) output->failure = ENOMEM;
    output_write(output, text->chars, text->length);
    text_clear(text);
}

static funnel_status export(DrawSource *source, const funnel_export_options *options, funnel_error *error) {
    funnel_error unwanted;
    if (!error) error = &unwanted;
    source->headings = options->labels ? source->shape.labels : source->shape.names;
    source->threads = options->threads ? options->threads : parallel_core_count();
    if (options->format == FUNNEL_EXPORT_CSV) return export_csv(source, options, error);
    if (!options->path)
        return error_set(error, FUNNEL_BAD_USAGE, "this format writes several files, so it needs a name");
    return (options->format == FUNNEL_EXPORT_NPY ? export_npy : export_cmdstan)(source, options, error);
}

funnel_status funnel_export_check_room(const funnel_export_options *options, size_t bytes,
                                       funnel_error *error) {
    return options->path ? output_check(options->path, CSV_SIGNATURE, options, bytes, error) : FUNNEL_OK;
}

funnel_status funnel_export_check(const funnel_export_options *options, funnel_error *error) {
    return funnel_export_check_room(options, 0, error);
}

funnel_status funnel_export_fit(const funnel_fit *fit, const funnel_export_options *options,
                                funnel_error *error) {
    if (fit->stride > 1)
        return error_set(error, FUNNEL_BAD_USAGE,
                         "this fit holds only some of its draws; export its run file");
    DrawSource source = {
        .shape = {fit->chains, fit->draws, fit->value_count, fit->column_count, fit->names, fit->labels, 0,
                  NULL},
        .seed = fit->seed,
        .rows = fit->rows,
    };
    return export(&source, options, error);
}

funnel_status funnel_export_run(funnel_run *run, const funnel_selection *selection,
                                const funnel_export_options *options, funnel_error *error) {
    Arena arena = {0};
    View view;
    funnel_sample_options sampled;
    funnel_run_options(run, &sampled);
    funnel_status status = view_init(&view, run, selection, &arena, error);
    if (status == FUNNEL_OK)
        status = export(&(DrawSource){.shape = view.shape, .seed = sampled.seed, .run = run, .view = &view},
                        options, error);
    arena_clear(&arena);
    return status;
}
