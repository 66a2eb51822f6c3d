/* Independent tasks on threads that end before the call returns. */
#pragma once

#include <stddef.h>

/* `worker` is below the number of threads, and no two tasks with the same worker run at once. */
typedef void ParallelTask(void *context, size_t index, size_t worker);

/* Runs tasks 0 .. count - 1, each once. The caller is worker 0, and does more itself if a thread cannot
 * start. */
void parallel_run(size_t threads, size_t count, ParallelTask *task, void *context);

/* The cores that this process may use; at least 1. */
size_t parallel_core_count(void);
