/* Files that last as long as the test's process. */
#pragma once

#include <stddef.h>

/* A path in a private folder. */
const char *scratch_path(const char *name);

/* Writes the text there, and returns the path. */
const char *scratch_write(const char *name, const char *text);

/* The caller frees the text. */
char *scratch_read(const char *path);
