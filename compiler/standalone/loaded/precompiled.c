/* Stands in for the JIT in a standalone library. */
#include "compiler/jit/jit.h"
#include "runtime/support/error.h"

struct Jit {
    const Precompiled *kernels;
};

Jit *jit_new(int width, funnel_error *error) {
    static Jit only = {precompiled_kernels};
    if (width <= jit_host_width()) return &only;
    error_set(error, FUNNEL_BAD_INPUT,
              "this library needs vector instructions that this processor lacks\n"
              "hint: run mcmc-compile on this machine, or with --vector-width %d",
              jit_host_width());
    return NULL;
}

void jit_free(Jit *jit) {
    (void)jit;
}

funnel_status jit_compile(Jit *jit, Code *const *codes, size_t count, funnel_error *error) {
    for (size_t i = 0; i < count; i++) {
        uint64_t fingerprint = jit_fingerprint(codes[i]);
        if (!fingerprint) return error_no_memory(error);
        const Precompiled *kernel = jit->kernels;
        while (kernel->function && kernel->fingerprint != fingerprint) kernel++;
        if (!kernel->function)
            return error_set(error, FUNNEL_BAD_INPUT,
                             "this machine rounds the model's constants differently from the one "
                             "that compiled it\nhint: run mcmc-compile on this machine");
        codes[i]->function = kernel->function;
        codes[i]->work_size = kernel->work_size;
    }
    return FUNNEL_OK;
}
