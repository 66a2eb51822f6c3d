/* CmdStan's layout: a file per chain, settings in comments, the statistics first, and arrays named as L.2.1
 * with their first index running fastest. */
#include "runtime/export/formats.h"
#include "runtime/support/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SIGNATURE "# generator = Funnel"

static size_t stem_length(const char *name) {
    return strcspn(name, "[");
}

/* By the last index that differs. */
static int compare_elements(const void *left, const void *right, void *names) {
    size_t i = *(const size_t *)left, j = *(const size_t *)right;
    const char *a = ((const char *const *)names)[i], *b = ((const char *const *)names)[j];
    int order = 0;
    while ((a = strpbrk(a, "[,")) && (b = strpbrk(b, "[,"))) {
        unsigned long x = strtoul(++a, NULL, 10), y = strtoul(++b, NULL, 10);
        if (x != y) order = x < y ? -1 : 1;
    }
    return order ? order : (i > j) - (i < j);
}

static void order_columns(const funnel_run_shape *shape, size_t *order) {
    for (size_t i = shape->value_count; i < shape->column_count; i++) *order++ = i;
    for (size_t i = 0; i < shape->value_count; i++) order[i] = i;
    for (size_t start = 0, end = 0; start < shape->value_count; start = end) {
        const char *name = shape->names[start];
        while (end < shape->value_count && strncmp(shape->names[end], name, stem_length(name) + 1) == 0)
            end++;
        qsort_r(order + start, end - start, sizeof *order, compare_elements, (void *)shape->names);
    }
}

static void add_heading(Text *header, const char *name) {
    char *dotted = strndup(name, strcspn(name, "]"));
    header->failed |= !dotted;
    if (!dotted) return;
    for (char *mark = dotted; (mark = strpbrk(mark, "[,"));) *mark = '.';
    csv_add_heading(header, dotted);
    free(dotted);
}

static void write_header(const DrawSource *source, size_t chain, const size_t *order, Output *output) {
    Text header = {0};
    text_add(&header,
             SIGNATURE
             " " FUNNEL_VERSION "\n# model = funnel_model\n# method = sample\n#   sample\n"
             "#     num_samples = %zu\n#     num_warmup = 0\n#     save_warmup = 0\n#     thin = 1\n"
             "# id = %zu\n# random\n#   seed = %lu\n",
             source->shape.draws, chain + 1, source->seed);
    for (size_t i = 0; i < source->shape.column_count; i++) {
        add_heading(&header, source->shape.names[order[i]]);
        text_add(&header, i + 1 < source->shape.column_count ? "," : "\n");
    }
    export_write_text(output, &header);
}

static char *chain_path(const char *path, size_t chain) {
    char ending[32];
    snprintf(ending, sizeof ending, "_%zu.csv", chain + 1);
    return export_sibling_path(path, ending);
}

typedef struct {
    char *path;
    Output output;
} ChainFile;

static funnel_status write_chain(const DrawSource *source, size_t chain, const size_t *order,
                                 const funnel_export_options *options, ChainFile *file, funnel_error *error) {
    file->path = chain_path(options->path, chain);
    if (!file->path) return error_no_memory(error);
    funnel_status status = output_open(&file->output, file->path, SIGNATURE, options, error);
    if (status != FUNNEL_OK) return status;
    write_header(source, chain, order, &file->output);
    status = csv_write_rows(source, (CsvRows){.first_chain = chain, .chain_count = 1, .order = order},
                            &file->output, error);
    return output_finish(&file->output, status, error);
}

/* Those of an earlier export with more chains, which a reader of fit_*.csv would mix with these. */
static funnel_status remove_later_chains(const char *stem, size_t chain, funnel_error *error) {
    funnel_status status = FUNNEL_OK;
    for (bool found = true; found && status == FUNNEL_OK; chain++) {
        char *path = chain_path(stem, chain);
        if (!path) return error_no_memory(error);
        found = output_has_signature(path, SIGNATURE);
        if (found && unlink(path) != 0)
            status = error_set(error, FUNNEL_IO_ERROR, "cannot remove %s, of an earlier export: %m", path);
        free(path);
    }
    return status;
}

funnel_status export_cmdstan(const DrawSource *source, const funnel_export_options *options,
                             funnel_error *error) {
    size_t chains = source->shape.chains, *order = calloc(source->shape.column_count, sizeof *order);
    ChainFile *files = calloc(chains, sizeof *files);
    if (!order || !files) {
        free(order);
        free(files);
        return error_no_memory(error);
    }
    order_columns(&source->shape, order);
    funnel_status status = FUNNEL_OK;
    for (size_t chain = 0; status == FUNNEL_OK && chain < chains; chain++)
        status = write_chain(source, chain, order, options, &files[chain], error);
    for (size_t chain = 0; chain < chains; chain++) {
        status = output_close(&files[chain].output, status, error);
        free(files[chain].path);
    }
    free(files);
    free(order);
    return status ?: remove_later_chains(options->path, chains, error);
}
