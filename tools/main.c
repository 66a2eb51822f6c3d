/* Picks the command: by the name of the link that was run, or by the first argument of `funnel`. */
#include "tools/common/command.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "tools/commands.def"
#undef COMMAND
    NULL,
};

static const Command *find_command(const char *name) {
    const Command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0) command++;
    return *command;
}

static int describe(int argc, char **argv) {
    const char *request = argc > 1 ? argv[1] : "--help";
    if (!strcmp(request, "--version")) {
        printf("funnel %s\n", FUNNEL_VERSION);
    } else if (!strcmp(request, "--list")) {
        for (const Command *const *command = commands; *command; command++) puts((*command)->name);
    } else if (!strcmp(request, "--help") || !strcmp(request, "-h") || !strcmp(request, "help")) {
        printf("Usage: funnel %s\n%s\n\nCommands:\n", running_command->usage, running_command->summary);
        for (const Command *const *command = commands; *command; command++)
            printf("  %-16s  %s\n", (*command)->name, (*command)->summary);
    } else {
        command_misused("there is no command %s", request);
    }
    return EXIT_TRUSTED;
}

static const Command funnel_command = {
    .name = "funnel",
    .usage = "COMMAND [ARGUMENT]...",
    .summary = "Run one of Funnel's commands. Each is also installed under its own name.",
    .run = describe,
};

/* Page faults are a quarter of a small run, so the heap grows in one large step, of huge pages where the
 * kernel has them. */
static void prepare_heap(void) {
    enum { HEAP_STEP = 16 << 20, PAGE = 4096 };
    mallopt(M_TOP_PAD, HEAP_STEP);
    mallopt(M_MMAP_THRESHOLD, HEAP_STEP / 2);
    void *start = aligned_alloc(PAGE, HEAP_STEP / 4);
    if (start) madvise(start, HEAP_STEP, MADV_HUGEPAGE);
    free(start);
}

int main(int argc, char **argv) {
    prepare_heap();
    command_start_time = command_clock();
    running_command = argc ? find_command(basename(argv[0])) : NULL;
    if (!running_command && argc > 1 && find_command(argv[1])) {
        running_command = find_command(argv[1]);
        argc--;
        argv++;
    }
    if (!running_command) running_command = &funnel_command;
    return command_run(argc, argv);
}
