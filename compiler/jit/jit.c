#include "compiler/jit/jit.h"

#include "compiler/jit/emit.h"
#include "runtime/support/error.h"

#include <llvm-c/LLJIT.h>
#include <llvm-c/Support.h>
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
    char *triple;
    const char *cpu;
    int width;
    unsigned compiled;
};

/* The code generator is most of a small run, and these of its passes gain nothing on the emitter's code. The
 * options reach Funnel's private copy of LLVM alone. */
static void set_up_llvm(void) {
    static const char *const options[] = {
        "funnel",
        "-disable-lsr",
        "-enable-misched=false",
        "-disable-constant-hoisting",
        "-disable-mergeicmps",
        "-disable-tail-duplicate",
        "-disable-early-taildup",
        "-disable-machine-sink",
        "-disable-postra-machine-sink",
        "-disable-postra-machine-licm",
        "-disable-copyprop",
        "-disable-partial-libcall-inlining",
        "-enable-shrink-wrap=false",
        "-combiner-store-merging=false",
#ifdef __x86_64__
        "-disable-x86-domain-reassignment",
        "-x86-cmov-converter=false",
        "-x86-machine-combiner=false",
#endif
    };
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMParseCommandLineOptions(sizeof options / sizeof *options, options, "");
}

/* Code is made for a level of the architecture, which LLVM sets up faster than a list of the host's features.
 * A width below the host's gives the code that an older processor would get. */
static const char *choose_level(int *width) {
    int host = jit_host_width();
    *width = *width ? *width : host;
#ifdef __x86_64__
    int level = *width > 1 && *width < host ? *width : host;
    return level == 8                            ? "x86-64-v4"
           : level == 4                          ? "x86-64-v3"
           : __builtin_cpu_supports("x86-64-v2") ? "x86-64-v2"
                                                 : "x86-64";
#else
    return "generic";
#endif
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
    jit->width = width;
    jit->cpu = choose_level(&jit->width);
    return jit;
}

void jit_free(Jit *jit) {
    if (!jit) return;
    if (jit->linker) checked(LLVMOrcDisposeLLJIT(jit->linker), NULL);
    for (int i = 0; i < 2; i++)
        if (jit->machines[i]) LLVMDisposeTargetMachine(jit->machines[i]);
    LLVMDisposeMessage(jit->triple);

    free(jit);
}

static LLVMTargetMachineRef machine_new(const Jit *jit, LLVMCodeGenOptLevel level, funnel_error *error) {
    LLVMTargetRef target;
    char *message;
    if (!LLVMGetTargetFromTriple(jit->triple, &target, &message))
        return LLVMCreateTargetMachine(target, jit->triple, jit->cpu, "", level, LLVMRelocPIC,
                                       LLVMCodeModelSmall);
    fail(error, message);
    LLVMDisposeMessage(message);
    return NULL;
}

static LLVMTargetMachineRef machine_for(Jit *jit, Code *const *codes, size_t count, funnel_error *error) {
    bool is_large = false;
    for (size_t i = 0; i < count; i++) is_large |= codes[i]->kernel->register_count > MAX_OPTIMISED_REGISTERS;
    if (!jit->machines[is_large])
        jit->machines[is_large] =
            machine_new(jit, is_large ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess, error);
    return jit->machines[is_large];
}

/* It is given a machine, so that it need not detect the host's. */
static funnel_status start_linker(Jit *jit, funnel_error *error) {
    LLVMTargetMachineRef machine = machine_new(jit, LLVMCodeGenLevelNone, error);
    if (!machine) return error->status;
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
        builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine));
    return checked(LLVMOrcCreateLLJIT(&jit->linker, builder), error);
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

static Llvm add_constant(const Emitter *e, const char *name, Llvm value) {
    Llvm global = LLVMAddGlobal(e->module, LLVMTypeOf(value), name);
    LLVMSetInitializer(global, value);
    LLVMSetGlobalConstant(global, true);
    LLVMSetAlignment(global, sizeof(uint64_t));
    LLVMSetVisibility(global, LLVMHiddenVisibility);
    return global;
}

/* Defines precompiled_kernels and precompiled_image. False if memory ran out. */
static bool add_directory(const Jit *jit, const Emitter *e, Code *const *codes, size_t count,
                          const JitImage *image) {
    Llvm *entries = ARENA_NEW(e->arena, Llvm, count + 1);
    if (!entries) return false;
    LLVMTypeRef fields[] = {e->integer, e->integer, e->pointer},
                entry = LLVMStructTypeInContext(e->context, fields, 3, false);
    for (size_t i = 0; i < count; i++) {
        char name[NAME_SIZE];
        kernel_name(jit, i, name);
        uint64_t fingerprint = jit_fingerprint(codes[i]);
        if (!fingerprint) return false;
        Llvm function = LLVMGetNamedFunction(e->module, name);
        LLVMSetLinkage(function, LLVMInternalLinkage);
        Llvm values[] = {LLVMConstInt(e->integer, fingerprint, false),
                         LLVMConstInt(e->integer, codes[i]->work_size, false), function};
        entries[i] = LLVMConstStructInContext(e->context, values, 3, false);
    }
    entries[count] = LLVMConstNull(entry);
    add_constant(e, "precompiled_kernels", LLVMConstArray2(entry, entries, count + 1));
    Llvm bytes =
        add_constant(e, "image", LLVMConstStringInContext2(e->context, image->bytes, image->size, true));
    add_constant(e, "precompiled_image", bytes);
    return true;
}

typedef enum { OUTPUT_LLVM = JIT_LLVM, OUTPUT_ASSEMBLY = JIT_ASSEMBLY, OUTPUT_OBJECT } Output;

/* `image` is null but for a standalone library. */
static LLVMMemoryBufferRef generate(Jit *jit, Code *const *codes, size_t count, Output output,
                                    const JitImage *image, funnel_error *error) {
    LLVMTargetMachineRef machine = machine_for(jit, codes, count, error);
    if (!machine) return NULL;
    Arena arena = {0};
    Emitter e = {.arena = &arena,
                 .context = LLVMContextCreate(),
                 .width = jit->width,
                 .has_avx512 = jit->width == 8 && !strcmp(jit->cpu, "x86-64-v4")};
    e.module = LLVMModuleCreateWithNameInContext("model", e.context);
    e.builder = LLVMCreateBuilderInContext(e.context);
    LLVMSetTarget(e.module, jit->triple);
    LLVMMemoryBufferRef result = NULL;
    char *text = NULL;
    if (!emit_all(jit, &e, codes, count) || (image && !add_directory(jit, &e, codes, count, image))) {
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
    funnel_status status = jit->linker ? FUNNEL_OK : start_linker(jit, error);
    LLVMMemoryBufferRef object =
        status == FUNNEL_OK ? generate(jit, codes, count, OUTPUT_OBJECT, NULL, error) : NULL;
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
    LLVMMemoryBufferRef text = generate(jit, &code, 1, (Output)listing, NULL, error);
    if (!text) return error->status;
    text_add(out, "%.*s", (int)LLVMGetBufferSize(text), LLVMGetBufferStart(text));
    LLVMDisposeMemoryBuffer(text);
    return FUNNEL_OK;
}

void *jit_write_object(Jit *jit, Code *const *codes, size_t count, JitImage image, size_t *size,
                       funnel_error *error) {
    LLVMMemoryBufferRef object = generate(jit, codes, count, OUTPUT_OBJECT, &image, error);
    if (!object) return NULL;
    *size = LLVMGetBufferSize(object);
    void *copy = malloc(*size);
    if (copy)
        memcpy(copy, LLVMGetBufferStart(object), *size);
    else
        error_no_memory(error);
    LLVMDisposeMemoryBuffer(object);
    return copy;
}
