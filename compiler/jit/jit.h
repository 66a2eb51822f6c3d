/* Compiles kernels to native code. Only this folder knows of LLVM. */
#pragma once

#include "compiler/jit/linkage.h"

typedef struct Jit Jit;

typedef struct {
    const Kernel *kernel;
    Linkage linkage;
    KernelFunction *function; /* null until it is compiled */
    size_t work_size;
} Code;

/* `width` is the doubles per vector, or 0 for the host's. */
Jit *jit_new(int width, funnel_error *error);
void jit_free(Jit *jit); /* and all its code */

/* Sets the function and the work size of each. */
funnel_status jit_compile(Jit *jit, Code *const *codes, size_t count, funnel_error *error);

typedef enum { JIT_LLVM, JIT_ASSEMBLY } JitListing;

funnel_status jit_list(Jit *jit, Code *code, JitListing listing, Text *out, funnel_error *error);
