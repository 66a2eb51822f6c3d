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

typedef struct {
    const void *bytes;
    size_t size;
} JitImage;

/* An object file that defines the two names below. The caller frees it. */
void *jit_write_object(Jit *jit, Code *const *codes, size_t count, JitImage image, size_t *size,
                       funnel_error *error);

typedef struct {
    uint64_t fingerprint, work_size;
    KernelFunction *function; /* null ends the list */
} Precompiled;

extern const Precompiled precompiled_kernels[];
extern const void *const precompiled_image;

/* identity.c. The doubles per vector that this processor has, and a hash of a kernel: 0 if memory ran out. */
int jit_host_width(void);
uint64_t jit_fingerprint(const Code *code);
