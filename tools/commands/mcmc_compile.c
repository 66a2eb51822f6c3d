/* mcmc-compile: a model and its data as a shared library with BridgeStan's interface. */
#include "funnel/file.h"
#include "funnel/standalone.h"
#include "tools/common/memory.h"
#include "tools/common/model_arguments.h"

#include <elf.h>
#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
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
    bool overwrite;
    int width; /* 0, 1 or 2 for 2, 4 or 8; -1 for the host's */
} Arguments;

#define FIELD(name) offsetof(Arguments, name)

static const Option library_options[] = {
    {"output", 'o', OPTION_TEXT, FIELD(output), "FILE.so", "the library to write"},
    {"overwrite", 0, OPTION_FLAG, FIELD(overwrite), NULL, "replace a file that is no library"},
    {"vector-width", 0, OPTION_CHOICE, FIELD(width), "2|4|8",
     "at most so many doubles per vector, for older processors"},
    {0},
};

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
    char *named = getenv("LD"), *linker = named ? named : "ld", *target = new_text("--output=%s", output);
    char *line[] = {linker,  "-shared",      "--strip-all",  "-z",           "noexecstack",  "-z",
                    "relro", inputs[0].path, inputs[1].path, "-l:libm.so.6", "-l:libc.so.6", target,
                    NULL};
    pid_t child;
    int status = 0, failure = posix_spawnp(&child, linker, NULL, NULL, line, environ);
    free(target);
    if (failure)
        return command_fail("cannot run the linker %s: %s\nhint: install binutils, or name a linker in LD",
                            linker, strerror(failure));
    if (waitpid(child, &status, 0) < 0 || status != 0) return command_fail("the linker %s failed", linker);
    return EXIT_TRUSTED;
}

static int copy_library(const char *linked, const Arguments *arguments) {
    struct stat about = {0};
    FILE *file = stat(linked, &about) ? NULL : fopen(linked, "rb");
    if (!file) return command_fail("the linker wrote no library: %s", strerror(errno));
    char *bytes = NEW_ARRAY(char, about.st_size);
    size_t size = fread(bytes, 1, about.st_size, file);
    funnel_error error;
    int status = EXIT_TRUSTED;
    if (ferror(file) || !size)
        status = command_fail("cannot read what the linker wrote");
    else if (funnel_write_file(arguments->output, ELFMAG, arguments->overwrite, bytes, size, &error))
        status = command_report(&error);
    free(bytes);
    fclose(file);
    return status;
}

/* A linker removes its output first, so it gets a file of its own, and a failure leaves an earlier library.
 */
static int link_library(Input *inputs, const Arguments *arguments) {
    char *folder = new_text("%s/funnel-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
    int status = mkdtemp(folder) ? EXIT_TRUSTED : command_fail("cannot make %s: %s", folder, strerror(errno));
    char *linked = new_text("%s/model.so", folder);
    if (!status) status = run_linker(inputs, linked) ?: copy_library(linked, arguments);
    unlink(linked);
    rmdir(folder);
    free(linked);
    free(folder);
    return status;
}

static int write_library(const funnel_model *model, const Arguments *arguments) {
    funnel_error error;
    size_t size;
    void *object = funnel_model_object(model, &size, &error);
    if (!object) return command_report(&error);
    Input inputs[2] = {0};
    bool ready = input_init(&inputs[0], object, size) &&
                 input_init(&inputs[1], standalone_runtime,
                            (uintptr_t)standalone_runtime_end - (uintptr_t)standalone_runtime);
    int status = ready ? link_library(inputs, arguments)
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
    arguments.model.vector_width = arguments.width < 0 ? 0 : 2 << arguments.width;
    LoadedModel loaded = {0};
    funnel_error error;
    int status = funnel_write_file(arguments.output, ELFMAG, arguments.overwrite, NULL, 0, &error)
                     ? command_report(&error)
                     : model_load(&arguments.model, operands, &loaded);
    if (!status) status = write_library(loaded.model, &arguments);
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
