#include "compiler/jit/jit.h"

#include "compiler/jit/emit.h"
#include "runtime/support/error.h"

#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Past this many registers, better code would cost more to compile than a run is likely to gain. */
enum { MAX_OPTIMISED_REGISTERS = 20000, NAME_SIZE = 32 };

struct Jit {
    LLVMTargetMachineRef machines[2]; /* optimising, and not; made when first needed */
    LLVMOrcLLJITRef linker;
    char *triple, *host_cpu, *host_features;
    const char *cpu, *features;
    int width;
    unsigned compiled;
};

static void set_up_llvm(void) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
}

static funnel_status fail(funnel_error *error, const char *message) {
    return error_set(error, FUNNEL_IO_ERROR, "LLVM could not compile the model: %s", message);
}

static funnel_status checked(LLVMErrorRef failure, funnel_error *error) {
    if (!failure) return FUNNEL_OK;
    char *message = LLVMGetErrorMessage(failure);
    funnel_status status = fail(error, message);
    LLVMDisposeErrorMessage(message);
    return status;
}

Jit *jit_new(int width, funnel_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_llvm);
    Jit *jit = calloc(1, sizeof *jit);
    if (!jit) {
        error_no_memory(error);
        return NULL;
    }
    jit->triple = LLVMGetDefaultTargetTriple();
    jit->cpu = jit->host_cpu = LLVMGetHostCPUName();
    jit->features = jit->host_features = LLVMGetHostCPUFeatures();
    int host = strstr(jit->features, "+avx512f") ? 8 : strstr(jit->features, "+avx2") ? 4 : 2;
    jit->width = width ? width : host;
    /* A narrower width gives the code that an older processor would get. */
    if (jit->width > 1 && jit->width < host) {
        jit->cpu = jit->width == 4 ? "x86-64-v3" : "x86-64-v2";
        jit->features = "";
    }
    return jit;
}

void jit_free(Jit *jit) {
    if (!jit) return;
    if (jit->linker) checked(LLVMOrcDisposeLLJIT(jit->linker), NULL);
    for (int i = 0; i < 2; i++)
        if (jit->machines[i]) LLVMDisposeTargetMachine(jit->machines[i]);
    LLVMDisposeMessage(jit->triple);
    LLVMDisposeMessage(jit->host_cpu);
    LLVMDisposeMessage(jit->host_features);
    free(jit);
}

static LLVMTargetMachineRef machine_for(Jit *jit, Code *const *codes, size_t count, funnel_error *error) {
    bool is_large = false;
    for (size_t i = 0; i < count; i++) is_large |= codes[i]->kernel->register_count > MAX_OPTIMISED_REGISTERS;
    LLVMTargetRef target;
    char *message;
    if (jit->machines[is_large]) return jit->machines[is_large];
    if (LLVMGetTargetFromTriple(jit->triple, &target, &message)) {
        fail(error, message);
        LLVMDisposeMessage(message);
        return NULL;
    }
    return jit->machines[is_large] = LLVMCreateTargetMachine(
               target, jit->triple, jit->cpu, jit->features,
               is_large ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall);
}

static void kernel_name(const Jit *jit, size_t index, char *name) {
    snprintf(name, NAME_SIZE, "kernel%zu", jit->compiled + index);
}

/* False if memory ran out. */
static bool emit_all(const Jit *jit, Emitter *e, Code *const *codes, size_t count) {
    jmp_buf on_failure;
    e->arena->on_failure = &on_failure;
    if (setjmp(on_failure)) {
        e->arena->on_failure = NULL;
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        char name[NAME_SIZE];
        kernel_name(jit, i, name);
        codes[i]->work_size = emit_kernel(e, name, codes[i]->kernel, &codes[i]->linkage);
    }
    e->arena->on_failure = NULL;
    return true;
}

typedef enum { OUTPUT_LLVM = JIT_LLVM, OUTPUT_ASSEMBLY = JIT_ASSEMBLY, OUTPUT_OBJECT } Output;

static LLVMMemoryBufferRef generate(Jit *jit, Code *const *codes, size_t count, Output output,
                                    funnel_error *error) {
    LLVMTargetMachineRef machine = machine_for(jit, codes, count, error);
    if (!machine) return NULL;
    Arena arena = {0};
    Emitter e = {.arena = &arena,
                 .context = LLVMContextCreate(),
                 .width = jit->width,
                 .has_scalef = jit->width == 8 && strstr(jit->features, "+avx512f")};
    e.module = LLVMModuleCreateWithNameInContext("model", e.context);
    e.builder = LLVMCreateBuilderInContext(e.context);
    LLVMSetTarget(e.module, jit->triple);
    LLVMMemoryBufferRef result = NULL;
    char *text = NULL;
    if (!emit_all(jit, &e, codes, count)) {
        error_no_memory(error);
    } else if (output == OUTPUT_LLVM) {
        text = LLVMPrintModuleToString(e.module);
        result = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "");
    } else if (LLVMTargetMachineEmitToMemoryBuffer(
                   machine, e.module, output == OUTPUT_OBJECT ? LLVMObjectFile : LLVMAssemblyFile, &text,
                   &result)) {
        fail(error, text);
        result = NULL;
    }
    LLVMDisposeMessage(text);
    LLVMDisposeBuilder(e.builder);
    LLVMContextDispose(e.context);
    arena_clear(&arena);
    return result;
}

funnel_status jit_compile(Jit *jit, Code *const *codes, size_t count, funnel_error *error) {
    funnel_status status = jit->linker ? FUNNEL_OK : checked(LLVMOrcCreateLLJIT(&jit->linker, NULL), error);
    LLVMMemoryBufferRef object =
        status == FUNNEL_OK ? generate(jit, codes, count, OUTPUT_OBJECT, error) : NULL;
    if (!object) return error->status;
    status = checked(LLVMOrcLLJITAddObjectFile(jit->linker, LLVMOrcLLJITGetMainJITDylib(jit->linker), object),
                     error);
    for (size_t i = 0; i < count && status == FUNNEL_OK; i++) {
        char name[NAME_SIZE];
        LLVMOrcExecutorAddress address = 0;
        kernel_name(jit, i, name);
        status = checked(LLVMOrcLLJITLookup(jit->linker, &address, name), error);
        memcpy(&codes[i]->function, &address, sizeof codes[i]->function);
    }
    jit->compiled += count;
    return status;
}

funnel_status jit_list(Jit *jit, Code *code, JitListing listing, Text *out, funnel_error *error) {
    LLVMMemoryBufferRef text = generate(jit, &code, 1, (Output)listing, error);
    if (!text) return error->status;
    text_add(out, "%.*s", (int)LLVMGetBufferSize(text), LLVMGetBufferStart(text));
    LLVMDisposeMemoryBuffer(text);
    return FUNNEL_OK;
}
