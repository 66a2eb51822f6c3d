#include "compiler/standalone/image.h"

#include "runtime/data/dataset.h"
#include "runtime/support/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 8 };

/* Followed by the name, the labels and the values. */
typedef struct {
    size_t rank, dims[FUNNEL_MAX_RANK], size, label_count;
} ArrayHeader;

static size_t padding(size_t size) {
    return -size % ALIGNMENT;
}

static void put(FILE *out, const void *bytes, size_t size) {
    static const char zeros[ALIGNMENT];
    if (size) fwrite(bytes, 1, size, out);
    fwrite(zeros, 1, padding(size), out);
}

static void put_text(FILE *out, const char *text) {
    put(out, text, strlen(text) + 1);
}

static const void *take(const char **cursor, size_t size) {
    const char *start = *cursor;
    *cursor += size + padding(size);
    return start;
}

static const char *take_text(const char **cursor) {
    return take(cursor, strlen(*cursor) + 1);
}

static void put_array(FILE *out, const DataArray *array) {
    ArrayHeader header = {.rank = array->rank, .size = array->size, .label_count = array->label_count};
    memcpy(header.dims, array->dims, array->rank * sizeof *header.dims);
    put(out, &header, sizeof header);
    put_text(out, array->name);
    for (size_t i = 0; i < array->label_count; i++) put_text(out, array->labels[i]);
    put(out, array->values, array->size * sizeof *array->values);
}

/* A model may read one column under two names. */
static bool is_repeat(const funnel_model *model, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (!strcmp(funnel_model_data_name(model, i), funnel_model_data_name(model, index))) return true;
    return false;
}

Image *image_new(const funnel_model *model, size_t *size) {
    char *bytes = NULL;
    FILE *out = open_memstream(&bytes, size);
    if (!out) return NULL;
    Image image;
    memset(&image, 0, sizeof image); /* its padding goes into the file */
    int asked = model->options.vector_width, host = jit_host_width();
    image.vector_width = asked && asked < host ? asked : host;
    image.fbm = model->options.fbm;
    image.text_length = model->source.length;
    for (size_t i = 0; i < funnel_model_data_count(model); i++) image.array_count += !is_repeat(model, i);
    put(out, &image, sizeof image);
    put_text(out, basename(source_name(&model->source)));
    put(out, model->source.text, image.text_length);
    for (size_t i = 0; i < funnel_model_data_count(model); i++)
        if (!is_repeat(model, i)) put_array(out, dataset_find(model->data, funnel_model_data_name(model, i)));
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed) return (Image *)bytes;
    free(bytes);
    return NULL;
}

const char *image_name(const Image *image) {
    return (const char *)(image + 1);
}

static const char *image_text(const Image *image) {
    const char *cursor = image_name(image);
    take_text(&cursor);
    return cursor;
}

static funnel_status take_array(const char **cursor, funnel_data *data, funnel_error *error) {
    const ArrayHeader *header = take(cursor, sizeof *header);
    const char *name = take_text(cursor);
    if (!header->label_count)
        return funnel_data_add(data, name, (int)header->rank, header->dims,
                               take(cursor, header->size * sizeof(double)), error);
    const char **labels = calloc(header->label_count + header->size, sizeof *labels);
    if (!labels) return error_no_memory(error);
    const char **cells = labels + header->label_count;
    for (size_t i = 0; i < header->label_count; i++) labels[i] = take_text(cursor);
    const double *codes = take(cursor, header->size * sizeof *codes);
    for (size_t i = 0; i < header->size; i++)
        cells[i] = isnan(codes[i]) ? NULL : labels[(size_t)codes[i] - 1];
    funnel_status status = funnel_data_add_text(data, name, header->size, cells, error);
    free(labels);
    return status;
}

funnel_data *image_data(const Image *image, funnel_error *error) {
    funnel_data *data = funnel_data_new();
    funnel_status status = data ? FUNNEL_OK : error_no_memory(error);
    const char *cursor = image_text(image);
    take(&cursor, image->text_length);
    for (size_t i = 0; !status && i < image->array_count; i++) status = take_array(&cursor, data, error);
    if (!status) return data;
    funnel_data_free(data);
    return NULL;
}

funnel_model *image_model(const Image *image, const funnel_data *data, Jacobian jacobian,
                          funnel_error *error) {
    funnel_model_options options = {.file_name = image_name(image),
                                    .fbm = image->fbm,
                                    .vector_width = image->vector_width,
                                    .without_jacobian = jacobian == WITHOUT_JACOBIAN};
    funnel_model *model = funnel_model_new(image_text(image), image->text_length, data, &options, error);
    if (model && funnel_model_density(model, FUNNEL_UNCONSTRAINED, FUNNEL_NEEDS_GRADIENT, error) &&
        funnel_model_density(model, FUNNEL_UNCONSTRAINED, FUNNEL_NEEDS_VALUE, error))
        return model;
    funnel_model_free(model);
    return NULL;
}
