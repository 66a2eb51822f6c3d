/* A progress bar on a terminal's standard error, and stopping on Ctrl-C. */
#pragma once

#include "funnel/sample.h"

/* From here on, the first SIGINT or SIGTERM asks the run to stop, and a second ends the process. */
void progress_start(void);
bool progress_interrupted(void);

/* A funnel_progress_fn that needs no context. */
bool progress_show(void *context, const funnel_progress *progress);

/* Erases the bar. */
void progress_finish(void);
