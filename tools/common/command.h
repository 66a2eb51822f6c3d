/* All commands are one executable, which picks the command by the name that it was called by. A new command
 * is one file that defines a Command, and one line in tools/commands.def. */
#pragma once

#include "funnel/error.h"

#include <stdio.h>

enum { EXIT_TRUSTED, EXIT_BAD_INPUT, EXIT_BAD_USAGE, EXIT_NOT_TRUSTED };

typedef struct {
    const char *name;    /* "mcmc-run" */
    const char *usage;   /* what follows the name: "[OPTION]... MODEL.dsl" */
    const char *summary; /* one line */
    const char *details; /* ends the help, with its own line breaks; may be null */

    /* Returns the exit status. Standard output is flushed and checked afterwards. */
    int (*run)(int argc, char **argv);
} Command;

#define COMMAND(name) extern const Command name##_command;
#include "tools/commands.def"
#undef COMMAND

/* The command that this process runs. */
extern const Command *running_command;

/* Runs it, and checks standard output. Returns the exit status. */
int command_run(int argc, char **argv);

/* That check alone, for a command that exits early. */
int command_finish(int status);

/* Each prints to standard error and returns the exit status. */
int command_report(const funnel_error *error);
int command_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Text from a file must not steer the terminal, so control characters other than those `kept` print as "?".
 */
void command_print_plainly(FILE *stream, const char *text, size_t length, const char *kept);

/* Fills the error as bad input, for a caller to report, and returns that status. */
funnel_status command_error(funnel_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints, points to --help and exits with EXIT_BAD_USAGE. */
_Noreturn void command_misused(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Gives back the result of an allocation, or exits if it is null. */
void *command_need(void *allocated) __attribute__((returns_nonnull));

/* The cores that this process may use; at least 1. */
size_t command_core_count(void);

/* A monotonic clock, and what it read as the command started. */
double command_clock(void);
extern double command_start_time;
