#include "runtime/sampling/archive.h"

#include <stdlib.h>
#include <string.h>

static bool make_room(Archive *archive, size_t size) {
    if (size <= archive->size - archive->at) return true;
    if (archive_is_restoring(archive)) return false;
    size_t capacity = 2 * (archive->at + size);
    unsigned char *grown = realloc(archive->saved, capacity);
    if (!grown) return false;
    archive->saved = grown;
    archive->size = capacity;
    return true;
}

void archive_bytes(Archive *archive, void *bytes, size_t size) {
    if (archive->failed || size == 0) return;
    archive->failed = !make_room(archive, size);
    if (archive->failed) return;
    if (archive_is_restoring(archive))
        memcpy(bytes, archive->source + archive->at, size);
    else
        memcpy(archive->saved + archive->at, bytes, size);
    archive->at += size;
}

void archive_count(Archive *archive, size_t *count, size_t most) {
    ARCHIVE(archive, *count);
    if (*count <= most) return;
    *count = 0;
    archive->failed = true;
}

void archive_flag(Archive *archive, bool *flag) {
    size_t count = *flag;
    archive_count(archive, &count, 1);
    *flag = count;
}
