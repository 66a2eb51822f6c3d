/* A standalone library holds a model's text and data (its image) and the machine code of its kernels. When it
 * is loaded, the model is bound again, and loaded/precompiled.c hands out that code in place of the JIT. The
 * writer and the library both go through image_model, so they ask for the same kernels. */
#pragma once

#include "compiler/model/model.h"

/* Starts an image, and is followed by the name, the text and the arrays, each padded to eight bytes. */
typedef struct {
    size_t text_length, array_count;
    int vector_width;
    bool fbm;
} Image;

/* The caller frees it. Null if out of memory. */
Image *image_new(const funnel_model *model, size_t *size);

const char *image_name(const Image *image);
funnel_data *image_data(const Image *image, funnel_error *error);

typedef enum { WITHOUT_JACOBIAN, WITH_JACOBIAN, JACOBIAN_CHOICES } Jacobian;

/* With its value and gradient compiled. */
funnel_model *image_model(const Image *image, const funnel_data *data, Jacobian jacobian,
                          funnel_error *error);
