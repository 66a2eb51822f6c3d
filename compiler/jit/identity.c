/* What code was made for: a kernel and a processor. Nothing here uses LLVM. */
#include "compiler/jit/jit.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

int jit_host_width(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("x86-64-v4") ? 8 : __builtin_cpu_supports("x86-64-v3") ? 4 : 2;
#else
    return 2;
#endif
}

uint64_t jit_fingerprint(const Code *code) {
    Text text = {0};
    kernel_print(code->kernel, &text);
    text_add(&text, "%zu %zu", code->kernel->work_size, code->linkage.table.count);
    uint64_t fingerprint = text.failed ? 0 : XXH3_64bits(text.chars, text.length) | 1;
    text_clear(&text);
    return fingerprint;
}
