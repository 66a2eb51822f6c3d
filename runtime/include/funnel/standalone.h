/* A model as an object file, from which mcmc-compile links a library that needs no LLVM. */
#pragma once

#include "funnel/model.h"

/* Holds the model's machine code, its text, and the data that it reads. The caller frees the result. */
FUNNEL_API void *funnel_model_object(const funnel_model *model, size_t *size, funnel_error *error);
