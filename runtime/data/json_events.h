/* A JSON text as a stream of events, in constant memory. It may have comments, trailing commas, and the bare
 * NaN and Infinity that Python writes. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef enum {
    JSON_NUMBER, /* with its text; also true, false and null, as "1", "0" and "NaN" */
    JSON_STRING,
    JSON_KEY,
    JSON_OBJECT_START,
    JSON_OBJECT_END,
    JSON_ARRAY_START,
    JSON_ARRAY_END,
} JsonEvent;

/* Returns false to stop. */
typedef bool JsonHandler(void *context, JsonEvent event, const char *text, size_t length);

/* Returns null, or what is wrong and at which offset from the stream's first position. */
const char *json_events(FILE *stream, JsonHandler *handle, void *context, size_t *offset);
