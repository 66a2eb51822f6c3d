#include "tools/common/command.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const Command *running_command;
double command_start_time;

static volatile sig_atomic_t pipe_was_closed;

static void note_closed_pipe(int signal_number) {
    (void)signal_number;
    pipe_was_closed = true;
}

/* Quietly, as a filter does whose reader has had enough. */
static void end_if_pipe_was_closed(void) {
    if (!pipe_was_closed) return;
    signal(SIGPIPE, SIG_DFL);
    raise(SIGPIPE);
}

void command_print_plainly(FILE *stream, const char *text, size_t length, const char *kept) {
    size_t start = 0;
    for (size_t i = 0; i < length; i++) {
        bool is_high = text[i] == '\xC2' && i + 1 < length && (unsigned char)text[i + 1] < 0xA0;
        bool is_low = (unsigned char)text[i] < ' ' || text[i] == 0x7F;
        if (!is_high && (!is_low || strchr(kept, text[i]))) continue;
        fprintf(stream, "%.*s?", (int)(i - start), text + start);
        i += is_high;
        start = i + 1;
    }
    fwrite(text + start, 1, length - start, stream);
}

static void print_line(const char *message) {
    command_print_plainly(stderr, message, strlen(message), "\t\n");
    fputc('\n', stderr);
}

static void print_message(const char *format, va_list arguments) {
    char message[2 * sizeof(funnel_error)];
    vsnprintf(message, sizeof message, format, arguments);
    fflush(stdout);
    fprintf(stderr, "%s: ", running_command->name);
    print_line(message);
}

int command_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    return EXIT_BAD_INPUT;
}

int command_report(const funnel_error *error) {
    if (strstr(error->message, "cannot write the output: ") == error->message) end_if_pipe_was_closed();
    /* Editors look for FILE:LINE:COLUMN at the start of a line. */
    if (strstr(error->message, ": error: "))
        print_line(error->message);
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

static void prepare_for_failed_writes(void) {
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an ordinary failed write */

    /* A closed pipe ends the command only after it has written its files. */
    if (signal(SIGPIPE, note_closed_pipe) == SIG_IGN) signal(SIGPIPE, SIG_IGN);

    /* Or a file would get the number of a closed stream, and with it the text that is printed there. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
}

int command_finish(int status) {
    const char *cause = fflush(stdout) != 0 ? strerror(errno) : ferror(stdout) ? "some of it was lost" : NULL;
    if (!cause) return status;
    if (status != EXIT_BAD_INPUT) end_if_pipe_was_closed();
    return command_fail("cannot write the output: %s", cause);
}

int command_run(int argc, char **argv) {
    prepare_for_failed_writes();
    return command_finish(running_command->run(argc, argv));
}
