/* Threads that stay ready between tasks of some microseconds. One thread owns a crew and gives it work. */
#pragma once

#include <stddef.h>

typedef struct Crew Crew;
typedef void CrewTask(void *context, size_t index);

/* `threads` counts the owner. Null if it would have no other, which is a crew too. */
Crew *crew_new(size_t threads);
void crew_free(Crew *crew);

/* Runs tasks 0 .. count - 1, each once. The owner takes any that no other thread has begun. */
void crew_run(Crew *crew, size_t count, CrewTask *task, void *context);
