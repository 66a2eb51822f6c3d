#include "compiler/ir/map.h"

#include <stdint.h>

enum { LARGE = 4096 };

static MapEntry *map_slot(const Map *map, const void *first, const void *second) {
    uint64_t hash = ((uintptr_t)first + 31 * (uintptr_t)second) * 0x9E3779B97F4A7C15u;
    for (size_t at = hash >> 32;; at++) {
        MapEntry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->first || (entry->first == first && entry->second == second)) return entry;
    }
}

void *map_get(const Map *map, const void *first, const void *second) {
    return map->count ? map_slot(map, first, second)->value : NULL;
}

void map_put(Map *map, const void *first, const void *second, const void *value) {
    if (2 * map->count >= map->capacity) {
        Map old = *map;
        map->capacity = old.capacity ? (old.capacity < LARGE ? 4 : 2) * old.capacity : 8;
        map->entries = ARENA_NEW(map->arena, MapEntry, map->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].first)
                *map_slot(map, old.entries[i].first, old.entries[i].second) = old.entries[i];
    }
    MapEntry *entry = map_slot(map, first, second);
    map->count += !entry->first;
    *entry = (MapEntry){first, second, (void *)value};
}

bool map_add(Map *map, const void *first, const void *second) {
    if (map_get(map, first, second)) return false;
    map_put(map, first, second, first);
    return true;
}
