/* State as bytes. One function lists an object's state through archive_bytes, and serves both to save it and
 * to restore it. Numbers are in the host's byte order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* All zero is an empty archive to save into; its owner frees `saved`. To restore, set `source` and `size`. */
typedef struct {
    unsigned char *saved;
    const unsigned char *source;
    size_t size, at;
    bool failed; /* out of memory, or the source ran out or made no sense; later calls do nothing */
} Archive;

void archive_bytes(Archive *archive, void *bytes, size_t size);

/* Saves a count, or restores it and fails, leaving 0, if it is above `most`. */
void archive_count(Archive *archive, size_t *count, size_t most);

void archive_flag(Archive *archive, bool *flag);

static inline bool archive_is_restoring(const Archive *archive) {
    return archive->source;
}

#define ARCHIVE(archive, object) archive_bytes(archive, &(object), sizeof(object))
#define ARCHIVE_ARRAY(archive, items, count) archive_bytes(archive, items, (count) * sizeof *(items))
