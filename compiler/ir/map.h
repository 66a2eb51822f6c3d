/* A hash map from a pair of pointers to a pointer, in an arena. */
#pragma once

#include "runtime/support/arena.h"

#include <stdbool.h>

typedef struct {
    const void *first, *second;
    void *value;
} MapEntry;

/* Start with `(Map){.arena = ..}`. The first of a key is never null. */
typedef struct {
    Arena *arena;
    MapEntry *entries;
    size_t count, capacity;
} Map;

/* A map that starts in an array of zeros, whose length is a power of two, and so leaves nothing behind if it
 * stays small. */
#define MAP_WITHIN(in_arena, room) ((Map){in_arena, room, 0, sizeof(room) / sizeof(MapEntry)})

void *map_get(const Map *map, const void *first, const void *second);
void map_put(Map *map, const void *first, const void *second, const void *value);

/* Uses the map as a set. False if the key was there already. */
bool map_add(Map *map, const void *first, const void *second);
