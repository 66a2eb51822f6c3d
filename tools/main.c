/* Picks the command: by the name of the link that was run, or by the first argument of `funnel`. */
#include "tools/common/command.h"

#include <string.h>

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
    } else if (!strcmp(request, "--help")) {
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

int main(int argc, char **argv) {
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
