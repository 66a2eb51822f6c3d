#include "runtime/support/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    ParallelTask *task;
    void *context;
    size_t count;
    atomic_size_t next_task, next_worker;
} Queue;

static void drain(Queue *queue, size_t worker) {
    for (size_t index; (index = atomic_fetch_add(&queue->next_task, 1)) < queue->count;)
        queue->task(queue->context, index, worker);
}

static void *work(void *argument) {
    Queue *queue = argument;
    drain(queue, atomic_fetch_add(&queue->next_worker, 1));
    return NULL;
}

void parallel_run(size_t threads, size_t count, ParallelTask *task, void *context) {
    Queue queue = {.task = task, .context = context, .count = count, .next_worker = 1};
    if (threads > count) threads = count;
    pthread_t *others = threads > 1 ? calloc(threads - 1, sizeof *others) : NULL;
    size_t started = 0;
    while (others && started < threads - 1 && pthread_create(&others[started], NULL, work, &queue) == 0)
        started++;
    drain(&queue, 0);
    while (started) pthread_join(others[--started], NULL);
    free(others);
}

size_t parallel_core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}
