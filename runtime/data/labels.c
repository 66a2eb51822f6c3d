/* A column of identifiers has a label for each of millions of rows, so a look-up touches one slot, and
 * sorting seldom reads the text. */
#include "runtime/data/labels.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static bool grow_table(LabelSet *labels) {
    size_t count = labels->slot_count ? 2 * labels->slot_count : 16;
    size_t *starts = count > UINT32_MAX ? NULL : reallocarray(labels->starts, count / 2, sizeof *starts);
    if (!starts) return false;
    labels->starts = starts;
    LabelSlot *slots = calloc(count, sizeof *slots);
    if (!slots) return false;
    for (size_t i = 0; i < labels->slot_count; i++) {
        if (!labels->slots[i].number) continue;
        size_t at = labels->slots[i].hash & (count - 1);
        while (slots[at].number) at = (at + 1) & (count - 1);
        slots[at] = labels->slots[i];
    }
    free(labels->slots);
    labels->slots = slots;
    labels->slot_count = count;
    return true;
}

static bool append(LabelSet *labels, const char *text, size_t length) {
    size_t needed = labels->size + length + 1;
    if (needed > labels->capacity) {
        char *chars = realloc(labels->chars, 2 * needed);
        if (!chars) return false;
        labels->chars = chars;
        labels->capacity = 2 * needed;
    }
    *(char *)mempcpy(labels->chars + labels->size, text, length) = '\0';
    labels->starts[labels->count++] = labels->size;
    labels->size = needed;
    return true;
}

int64_t labels_code(LabelSet *labels, const char *text, size_t length) {
    if (2 * labels->count == labels->slot_count && !grow_table(labels)) return -1;
    uint32_t hash = (uint32_t)XXH3_64bits(text, length);
    size_t mask = labels->slot_count - 1, at = hash & mask;
    for (; labels->slots[at].number; at = (at + 1) & mask) {
        if (labels->slots[at].hash != hash) continue;
        uint32_t code = labels->slots[at].number - 1;
        const char *known = labels->chars + labels->starts[code];
        if (strncmp(known, text, length) == 0 && !known[length]) return code;
    }
    if (!append(labels, text, length)) return -1;
    labels->slots[at] = (LabelSlot){hash, (uint32_t)labels->count};
    return (int64_t)labels->count - 1;
}

typedef struct {
    uint64_t head; /* the first bytes after those that all labels share */
    size_t code;
} Key;

static int compare_keys(const void *left, const void *right, void *context) {
    const Key *a = left, *b = right;
    const LabelSet *labels = context;
    if (a->head != b->head) return a->head < b->head ? -1 : 1;
    return strcmp(labels->chars + labels->starts[a->code], labels->chars + labels->starts[b->code]);
}

static void sort_keys(LabelSet *labels, Key *keys) {
    size_t shared = strlen(labels->chars);
    for (size_t i = 1; i < labels->count; i++)
        while (strncmp(labels->chars, labels->chars + labels->starts[i], shared) != 0) shared /= 2;
    for (size_t i = 0; i < labels->count; i++) {
        const char *text = labels->chars + labels->starts[i] + shared;
        uint64_t head = 0;
        memcpy(&head, text, strnlen(text, sizeof head));
        keys[i] = (Key){be64toh(head), i};
    }
    qsort_r(keys, labels->count, sizeof *keys, compare_keys, labels);
}

bool labels_sort(LabelSet *labels, double *codes, size_t count) {
    if (!labels->count) return true;
    free(labels->slots);
    labels->slots = NULL;
    Key *keys = calloc(labels->count, sizeof *keys);
    labels->sorted = calloc(labels->count, sizeof *labels->sorted);
    bool ready = keys && labels->sorted;
    if (ready) sort_keys(labels, keys);
    size_t *places = labels->starts; /* each start is read once, and then gives way */
    for (size_t i = 0; ready && i < labels->count; i++) {
        labels->sorted[i] = labels->chars + labels->starts[keys[i].code];
        places[keys[i].code] = i + 1;
    }
    for (size_t i = 0; ready && i < count; i++)
        if (!isnan(codes[i])) codes[i] = (double)places[(size_t)codes[i]];
    free(keys);
    free(places);
    labels->starts = NULL;
    return ready;
}

void labels_clear(LabelSet *labels) {
    free(labels->chars);
    free(labels->starts);
    free(labels->slots);
    free(labels->sorted);
    *labels = (LabelSet){0};
}
