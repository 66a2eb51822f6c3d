#include "runtime/export/output.h"

#include "runtime/support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool starts_with(const char *path, const char *signature) {
    char head[64] = {0};
    FILE *file = fopen(path, "rbe");
    if (!file) return false;
    bool matches = fread(head, 1, sizeof head - 1, file) && strncmp(head, signature, strlen(signature)) == 0;
    fclose(file);
    return matches;
}

static int open_beside(Output *output, const char *path, const struct stat *old) {
    output->target = old ? realpath(path, NULL) : strdup(path);
    if (!output->target || (old && access(path, W_OK) != 0)) return -1;
    if (asprintf(&output->temporary, "%s.%d.part", output->target, gettid()) < 0) {
        output->temporary = NULL;
        return -1;
    }
    return open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? old->st_mode & 0777 : 0666);
}

funnel_status output_open(Output *output, const char *path, const char *signature,
                          const funnel_export_options *options, funnel_error *error) {
    *output = (Output){.name = path ? path : "the output", .descriptor = options->descriptor};
    if (!path) return FUNNEL_OK;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists &&
        (!S_ISREG(old.st_mode) || strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/dev/std", 8) == 0))
        output->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    else if (!exists || !old.st_size || options->overwrite || (signature && starts_with(path, signature)))
        output->descriptor = open_beside(output, path, exists ? &old : NULL);
    else
        return error_set(error, FUNNEL_BAD_INPUT,
                         "%s exists and is no earlier export, so it is left alone\n"
                         "hint: choose another name, or replace it by --overwrite",
                         path);
    output->owns_descriptor = output->descriptor >= 0;
    if (output->owns_descriptor) return FUNNEL_OK;
    output->failure = errno;
    return output_close(output, FUNNEL_OK, error);
}

void output_write(Output *output, const void *bytes, size_t size) {
    for (size_t done = 0; done < size && !output->failure;) {
        ssize_t written = write(output->descriptor, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR)
            output->failure = errno;
    }
}

funnel_status output_close(Output *output, funnel_status status, funnel_error *error) {
    if (output->owns_descriptor && close(output->descriptor) != 0 && !output->failure)
        output->failure = errno;
    bool has_temporary = output->temporary && output->owns_descriptor;
    if (has_temporary && status == FUNNEL_OK && !output->failure &&
        rename(output->temporary, output->target) != 0)
        output->failure = errno;
    if (status == FUNNEL_OK && output->failure)
        status =
            error_set(error, FUNNEL_IO_ERROR, "cannot write %s: %s", output->name, strerror(output->failure));
    if (has_temporary && status != FUNNEL_OK) unlink(output->temporary);
    free(output->temporary);
    free(output->target);
    return status;
}
