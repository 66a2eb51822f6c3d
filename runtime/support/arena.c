#include "runtime/support/arena.h"

#include "runtime/support/text.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 32 * 1024 };

struct ArenaBlock {
    ArenaBlock *previous;
};

static char *align_up(char *address, size_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

static void *fail(const Arena *arena) {
    if (arena->on_failure) longjmp(*arena->on_failure, 1);
    return NULL;
}

static char *add_block(Arena *arena, size_t bytes) {
    ArenaBlock *block = calloc(1, sizeof *block + ARENA_LARGE_ALIGNMENT + bytes);
    if (!block) return fail(arena);
    block->previous = arena->blocks;
    arena->blocks = block;
    return align_up((char *)(block + 1), ARENA_LARGE_ALIGNMENT);
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) return fail(arena);
    if (bytes > BLOCK_BYTES / 4) return add_block(arena, bytes);
    if (!arena->next || (size_t)(arena->end - arena->next) < bytes + ARENA_LARGE_ALIGNMENT) {
        char *start = add_block(arena, BLOCK_BYTES);
        if (!start) return NULL;
        arena->next = start;
        arena->end = start + BLOCK_BYTES;
    }
    char *result =
        align_up(arena->next, bytes < ARENA_LARGE_ALIGNMENT ? alignof(max_align_t) : ARENA_LARGE_ALIGNMENT);
    arena->next = result + bytes;
    return result;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_alloc(arena, count, size);
    if (copy && count) memcpy(copy, items, count * size);
    return copy;
}

void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t size) {
    size_t larger = *capacity ? 2 * *capacity : 4;
    void *grown = arena_alloc(arena, larger, size);
    if (grown && *capacity) memcpy(grown, items, *capacity * size);
    *capacity = larger;
    return grown;
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    va_list measuring;
    va_copy(measuring, arguments);
    size_t size = (size_t)text_vformat(NULL, 0, format, measuring) + 1;
    va_end(measuring);
    char *text = arena_alloc(arena, size, 1);
    if (text) text_vformat(text, size, format, arguments);
    return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_clear(Arena *arena) {
    while (arena->blocks) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
    arena->next = arena->end = NULL;
}
