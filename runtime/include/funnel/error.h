/* How calls fail. The library never prints or exits: a call that can fail fills a funnel_error. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FUNNEL_API __attribute__((visibility("default")))
#define FUNNEL_VERSION "0.1.0"

typedef enum {
    FUNNEL_OK,
    FUNNEL_BAD_INPUT, /* a mistake in a model, its data or a file */
    FUNNEL_BAD_USAGE, /* a mistake in the options or the call */
    FUNNEL_NO_MEMORY,
    FUNNEL_IO_ERROR,
} funnel_status;

/* Owned by the caller, and written only on failure. The message is UTF-8 and may have several lines. */
typedef struct {
    funnel_status status;
    char message[4096];
} funnel_error;
