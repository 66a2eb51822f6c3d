/* Memory that is released in one call. All zero is an empty arena. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *blocks;
    char *next, *end;
    jmp_buf *on_failure; /* where a failed allocation jumps to; if null, it returns null */
} Arena;

enum { ARENA_LARGE_ALIGNMENT = 64 };

/* Zeroed. Requests of at least ARENA_LARGE_ALIGNMENT bytes are aligned to that. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_vformat(Arena *arena, const char *format, va_list arguments);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
void arena_clear(Arena *arena);

#define ARENA_NEW(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

/* A growing array in an arena that has `on_failure` set. A push may move the items. */
#define LIST(Type)              \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t size);

#define LIST_PUSH(arena, list, ...)                                                           \
    do {                                                                                      \
        __typeof__(*(list).items) pushed_ = (__VA_ARGS__);                                    \
        if ((list).count == (list).capacity)                                                  \
            (list).items = arena_grow(arena, (list).items, &(list).capacity, sizeof pushed_); \
        (list).items[(list).count++] = pushed_;                                               \
    } while (0)

/* The list must not grow during the loop. */
#define LIST_EACH(item, list)                                                                              \
    for (__typeof__ (&*(list).items)(item) = (list).items; (item) && (item) < (list).items + (list).count; \
         (item)++)
