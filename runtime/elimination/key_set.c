#include "runtime/elimination/key_set.h"

static uint32_t *find_slot(const KeySet *set, uint64_t key) {
    size_t at = key * 0x9e3779b97f4a7c15U >> (64 - set->bits), mask = ((size_t)1 << set->bits) - 1;
    while (set->slots[at] && set->keys.items[set->slots[at] - 1] != key) at = (at + 1) & mask;
    return set->slots + at;
}

void key_set_reserve(Arena *arena, KeySet *set, size_t count) {
    if (2 * count < (size_t)1 << set->bits) return;
    while (2 * count >= (size_t)1 << set->bits) set->bits++;
    set->slots = ARENA_NEW(arena, uint32_t, (size_t)1 << set->bits);
    for (size_t i = 0; i < set->keys.count; i++) *find_slot(set, set->keys.items[i]) = i + 1;
}

size_t key_set_add(Arena *arena, KeySet *set, uint64_t key) {
    key_set_reserve(arena, set, set->keys.count + 1);
    uint32_t *slot = find_slot(set, key);
    if (!*slot) {
        LIST_PUSH(arena, set->keys, key);
        *slot = set->keys.count;
    }
    return *slot - 1;
}
