/* Allocation for commands, which exit when memory runs out. The caller frees each result. */
#pragma once

#include "tools/common/command.h"

#include <stdlib.h>

/* Zeroed, and never null even for a count of 0. */
#define NEW_ARRAY(type, count) ((type *)command_need(calloc((count) + 1, sizeof(type))))

char *new_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
