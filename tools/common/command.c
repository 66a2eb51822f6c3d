#include "tools/common/command.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const Command *running_command;
double command_start_time;

static void print_message(const char *format, va_list arguments) {
    fflush(stdout);
    fprintf(stderr, "%s: ", running_command->name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

int command_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    return EXIT_BAD_INPUT;
}

int command_report(const funnel_error *error) {
    /* Editors look for FILE:LINE:COLUMN at the start of a line. */
    if (strstr(error->message, ": error: "))
        fprintf(stderr, "%s\n", error->message);
    else
        command_fail("%s", error->message);
    return error->status == FUNNEL_BAD_USAGE ? EXIT_BAD_USAGE : EXIT_BAD_INPUT;
}

funnel_status command_error(funnel_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return error->status = FUNNEL_BAD_INPUT;
}

void command_misused(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", running_command->name);
    exit(EXIT_BAD_USAGE);
}

void *command_need(void *allocated) {
    if (!allocated) exit(command_fail("out of memory"));
    return allocated;
}

size_t command_core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

double command_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int command_run(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an ordinary failed write */
    int status = running_command->run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return command_fail("cannot write the output: %s", strerror(errno));
    return status;
}
