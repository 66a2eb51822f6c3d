/* Files other than draws, written with the same care. */
#pragma once

#include "funnel/error.h"

/* A file appears whole or not at all. It replaces an earlier one that starts with `signature`, which has at
 * most 63 bytes or is null, any other only with `overwrite`, and a run file never. Null bytes only tell
 * whether it could be written. */
FUNNEL_API funnel_status funnel_write_file(const char *path, const char *signature, bool overwrite,
                                           const void *bytes, size_t size, funnel_error *error);
