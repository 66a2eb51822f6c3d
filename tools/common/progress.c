#include "tools/common/progress.h"

#include "tools/common/command.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };

static const double quiet_seconds = 0.25; /* a shorter run shows no bar */
static const double repeat_seconds = 0.1; /* `timeout` and some shells deliver one signal twice */

static _Atomic double interrupted_at;
static bool on_terminal, bar_is_shown;

static void interrupt(int signal_number) {
    double now = command_clock();
    if (!interrupted_at) interrupted_at = now;
    if (now - interrupted_at < repeat_seconds) return;
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

void progress_start(void) {
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    on_terminal = isatty(STDERR_FILENO);
}

bool progress_interrupted(void) {
    return interrupted_at != 0;
}

bool progress_show(void *context, const funnel_progress *progress) {
    (void)context;
    double seconds = command_clock() - command_start_time;
    if (on_terminal && seconds > quiet_seconds) {
        char bar[BAR_WIDTH + 1] = {0};
        for (size_t i = 0; i < BAR_WIDTH; i++)
            bar[i] = i * progress->planned < progress->done * BAR_WIDTH ? '#' : '.';
        fprintf(stderr, "\r%-8s [%s] %zu/%zu  %.0f s%s\033[K", progress->warming_up ? "warm-up" : "sampling",
                bar, progress->done, progress->planned, seconds,
                progress->attempt ? "  (more cautiously)" : "");
        bar_is_shown = true;
    }
    return !progress_interrupted();
}

void progress_finish(void) {
    if (bar_is_shown) fputs("\r\033[K", stderr);
    bar_is_shown = false;
}
