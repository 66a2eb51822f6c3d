#include "compiler/standalone/image.h"
#include "funnel/standalone.h"
#include "runtime/support/error.h"

#include <stdlib.h>

static void *write_object(funnel_model *const *models, const Image *image, size_t image_size, size_t *size,
                          funnel_error *error) {
    Code *codes[JACOBIAN_CHOICES * ENTRY_COUNT];
    size_t count = 0;
    for (int i = 0; i < JACOBIAN_CHOICES; i++)
        for (int kind = 0; kind < ENTRY_COUNT; kind++) {
            Code *code = models[i]->codes[FORM_PLAIN][kind];
            if (code && code->function) codes[count++] = code;
        }
    return jit_write_object(models[WITH_JACOBIAN]->jit, codes, count, (JitImage){image, image_size}, size,
                            error);
}

void *funnel_model_object(const funnel_model *model, size_t *size, funnel_error *error) {
    for (size_t i = 0; i < funnel_model_variable_count(model); i++)
        if (funnel_model_variable(model, i)->kind == FUNNEL_DISCRETE) {
            error_set(error, FUNNEL_BAD_INPUT,
                      "%s is discrete and cannot be summed out, but a compiled library has continuous "
                      "parameters only\n"
                      "hint: sample this model with mcmc-run",
                      funnel_model_variable(model, i)->name);
            return NULL;
        }
    size_t image_size;
    Image *image = image_new(model, &image_size);
    if (!image) error_no_memory(error);
    funnel_data *data = image ? image_data(image, error) : NULL;
    funnel_model *models[JACOBIAN_CHOICES] = {0};
    if (data) models[WITH_JACOBIAN] = image_model(image, data, WITH_JACOBIAN, error);
    if (models[WITH_JACOBIAN]) models[WITHOUT_JACOBIAN] = image_model(image, data, WITHOUT_JACOBIAN, error);
    void *object = models[WITHOUT_JACOBIAN] ? write_object(models, image, image_size, size, error) : NULL;
    for (int i = 0; i < JACOBIAN_CHOICES; i++) funnel_model_free(models[i]);
    funnel_data_free(data);
    free(image);
    return object;
}
