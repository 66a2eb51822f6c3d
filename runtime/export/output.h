/* A file that appears whole or not at all. The first failed write sticks, and is reported on closing. */
#pragma once

#include "funnel/export.h"

typedef struct {
    const char *name;         /* for messages */
    char *target, *temporary; /* null when writing straight to a device, a pipe or a descriptor */
    int descriptor;
    bool owns_descriptor;
    int failure; /* an errno */
} Output;

/* A file at `path` is replaced only if it starts with `signature`, is empty, or the options allow it, and
 * never if it is a run file. A null path is the options' descriptor. An open that fails needs no close. */
funnel_status output_open(Output *output, const char *path, const char *signature,
                          const funnel_export_options *options, funnel_error *error);

void output_write(Output *output, const void *bytes, size_t size);

/* Ends the writing but puts nothing in place, for files that must appear together. Returns the first failure.
 */
funnel_status output_finish(Output *output, funnel_status status, funnel_error *error);

/* Keeps the file only if `status` and every write succeeded. Returns the first failure. */
funnel_status output_close(Output *output, funnel_status status, funnel_error *error);

/* Whether the file could be written now, with `room` bytes free. It changes nothing. */
funnel_status output_check(const char *path, const char *signature, const funnel_export_options *options,
                           size_t room, funnel_error *error);

bool output_has_signature(const char *path, const char *signature);
