#include "runtime/support/crew.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* A thread yields this often, for about a millisecond, before it sleeps. */
enum { YIELDS = 2000 };

struct Crew {
    CrewTask *task;
    void *context;
    _Atomic uint64_t open; /* the tasks not begun: the first in the high half, and the end in the low */
    atomic_size_t unfinished, sleepers;
    atomic_bool dismissed;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    size_t started;
    pthread_t threads[];
};

static bool has_tasks(uint64_t open) {
    return open >> 32 < (uint32_t)open;
}

/* The owner takes from the front and the others from the back, so that a task tends to stay in one cache. */
static void take_tasks(Crew *crew, bool is_owner) {
    for (uint64_t open = crew->open; has_tasks(open);) {
        if (!atomic_compare_exchange_weak(&crew->open, &open,
                                          is_owner ? open + ((uint64_t)1 << 32) : open - 1))
            continue;
        crew->task(crew->context, is_owner ? open >> 32 : (uint32_t)open - 1);
        crew->unfinished--;
        open = crew->open;
    }
}

static bool is_idle(Crew *crew) {
    return !has_tasks(crew->open) && !crew->dismissed;
}

static void *serve(void *argument) {
    Crew *crew = argument;
    while (!crew->dismissed) {
        take_tasks(crew, false);
        for (int i = 0; i < YIELDS && is_idle(crew); i++) sched_yield();
        if (!is_idle(crew)) continue;
        pthread_mutex_lock(&crew->lock);
        crew->sleepers++;
        while (is_idle(crew)) pthread_cond_wait(&crew->wake, &crew->lock);
        crew->sleepers--;
        pthread_mutex_unlock(&crew->lock);
    }
    return NULL;
}

static void wake_sleepers(Crew *crew) {
    if (!crew->sleepers) return;
    pthread_mutex_lock(&crew->lock);
    pthread_cond_broadcast(&crew->wake);
    pthread_mutex_unlock(&crew->lock);
}

Crew *crew_new(size_t threads) {
    Crew *crew = threads > 1 ? calloc(1, sizeof *crew + (threads - 1) * sizeof(pthread_t)) : NULL;
    if (!crew) return NULL;
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->wake, NULL);
    while (crew->started < threads - 1 &&
           pthread_create(&crew->threads[crew->started], NULL, serve, crew) == 0)
        crew->started++;
    return crew;
}

void crew_free(Crew *crew) {
    if (!crew) return;
    crew->dismissed = true;
    wake_sleepers(crew);
    while (crew->started) pthread_join(crew->threads[--crew->started], NULL);
    pthread_cond_destroy(&crew->wake);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}

void crew_run(Crew *crew, size_t count, CrewTask *task, void *context) {
    if (!crew) {
        for (size_t i = 0; i < count; i++) task(context, i);
        return;
    }
    crew->task = task;
    crew->context = context;
    crew->unfinished = count;
    crew->open = count;
    wake_sleepers(crew);
    take_tasks(crew, true);
    while (crew->unfinished) sched_yield();
}
