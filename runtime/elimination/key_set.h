/* Numbers distinct keys in order of arrival. All zero is an empty set. */
#pragma once

#include "runtime/support/arena.h"

#include <stdint.h>

typedef struct {
    LIST(uint64_t) keys;
    uint32_t *slots; /* a key's number plus 1, or 0 */
    int bits;
} KeySet;

void key_set_reserve(Arena *arena, KeySet *set, size_t count);

/* The key's number, which is the old count if the key is new. */
size_t key_set_add(Arena *arena, KeySet *set, uint64_t key);
