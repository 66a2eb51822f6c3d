/* mcmc-compile: a model and its data as a shared library with BridgeStan's interface. */
#include "funnel/standalone.h"
#include "tools/common/model_arguments.h"

#include <elf.h>
#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The part of every library that is the same; the build names its file. */
__asm__(".pushsection .rodata.standalone, \"a\"\n"
        "standalone_runtime: .incbin \"standalone-runtime.o\"\n"
        "standalone_runtime_end:\n"
        ".popsection");
extern const char standalone_runtime[] __attribute__((visibility("hidden")));
extern const char standalone_runtime_end[] __attribute__((visibility("hidden")));

typedef struct {
    ModelArguments model;
    const char *output;
    int width; /* 0, 1 or 2 for 2, 4 or 8; -1 for the host's */
} Arguments;

#define FIELD(name) offsetof(Arguments, name)

static const Option library_options[] = {
    {"output", 'o', OPTION_TEXT, FIELD(output), "FILE.so", "the library to write"},
    {"vector-width", 0, OPTION_CHOICE, FIELD(width), "2|4|8",
     "at most so many doubles per vector, for older processors"},
    {0},
};

static bool holds_something_else(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    char start[SELFMAG] = {0};
    bool other = fread(start, 1, SELFMAG, file) && memcmp(start, ELFMAG, SELFMAG) != 0;
    fclose(file);
    return other;
}

/* A file with no name, which the linker inherits. */
typedef struct {
    FILE *file;
    char path[32];
} Input;

static bool input_init(Input *input, const void *bytes, size_t size) {
    input->file = tmpfile();
    if (!input->file) return false;
    snprintf(input->path, sizeof input->path, "/proc/self/fd/%d", fileno(input->file));
    return fwrite(bytes, 1, size, input->file) == size && fflush(input->file) == 0;
}

/* It names the C library's own files, so the machine needs no compiler and no development package. */
static int run_linker(Input *inputs, const char *output) {
    char *named = getenv("LD"), *linker = named ? named : "ld", *target = NULL;
    if (asprintf(&target, "--output=%s", output) < 0) command_need(NULL);
    char *line[] = {linker,  "-shared",      "--strip-all",  "-z",           "noexecstack",  "-z",
                    "relro", inputs[0].path, inputs[1].path, "-l:libm.so.6", "-l:libc.so.6", target,
                    NULL};
    pid_t child;
    int status = 0, failure = posix_spawnp(&child, linker, NULL, NULL, line, environ);
    free(target);
    if (failure)
        return command_fail("cannot run the linker %s: %s\nhint: install binutils, or name a linker in LD",
                            linker, strerror(failure));
    if (waitpid(child, &status, 0) < 0 || status != 0)
        return command_fail("the linker could not write %s", output);
    return EXIT_TRUSTED;
}

static int write_library(const funnel_model *model, const char *output) {
    funnel_error error;
    size_t size;
    void *object = funnel_model_object(model, &size, &error);
    if (!object) return command_report(&error);
    Input inputs[2] = {0};
    bool ready = input_init(&inputs[0], object, size) &&
                 input_init(&inputs[1], standalone_runtime,
                            (uintptr_t)standalone_runtime_end - (uintptr_t)standalone_runtime);
    int status = ready ? run_linker(inputs, output)
                       : command_fail("cannot write a temporary file: %s", strerror(errno));
    for (int i = 0; i < 2; i++)
        if (inputs[i].file) fclose(inputs[i].file);
    free(object);
    return status;
}

static int run(int argc, char **argv) {
    Arguments arguments = {.width = -1};
    const OptionGroup groups[] = {
        {"Model", model_options, &arguments.model}, {"Library", library_options, &arguments}, {0}};
    TextList operands = options_parse(groups, argc, argv);
    if (!arguments.output) command_misused("name the library with -o, as in -o model.so");
    if (arguments.model.engine != FUNNEL_ENGINE_JIT)
        command_misused("a library is always machine code, so --engine does not apply");
    if (holds_something_else(arguments.output))
        command_misused("%s exists and is no library, so it is left alone", arguments.output);
    arguments.model.vector_width = arguments.width < 0 ? 0 : 2 << arguments.width;
    LoadedModel loaded;
    int status = model_load(&arguments.model, operands, &loaded);
    if (!status) status = write_library(loaded.model, arguments.output);
    model_unload(&arguments.model, &loaded);
    return status;
}

const Command mcmc_compile_command = {
    .name = "mcmc-compile",
    .usage = "[OPTION]... MODEL.dsl -o FILE.so",
    .summary = "Compile a model and its data to a library that BridgeStan's clients can load.",
    .details = "This command runs the system's linker, ld, or the one named in LD.\n\n"
               "Example:\n"
               "  mcmc-compile model.dsl --data data.csv -o model.so",
    .run = run,
};
