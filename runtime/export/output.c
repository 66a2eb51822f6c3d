#include "runtime/export/output.h"

#include "runtime/store/store.h"
#include "runtime/support/error.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool holds_at(const char *path, off_t offset, const void *bytes, size_t size) {
    char found[64];
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return false;
    bool matches = size <= sizeof found && pread(file, found, size, offset) == (ssize_t)size &&
                   memcmp(found, bytes, size) == 0;
    close(file);
    return matches;
}

bool output_has_signature(const char *path, const char *signature) {
    return signature && holds_at(path, 0, signature, strlen(signature));
}

static bool is_run_file(const char *path) {
    uint32_t id = htonl(STORE_APPLICATION_ID);
    return output_has_signature(path, "SQLite") &&
           holds_at(path, STORE_APPLICATION_ID_OFFSET, &id, sizeof id);
}

static int open_beside(Output *output, const char *path, const struct stat *old) {
    output->target = old ? realpath(path, NULL) : strdup(path);
    if (!output->target || (old && access(path, W_OK) != 0)) return -1;
    char *temporary;
    if (asprintf(&temporary, "%s.%08x.part", output->target, arc4random()) < 0) return -1;
    int descriptor =
        open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? old->st_mode & 0777 : 0666);
    if (descriptor >= 0)
        output->temporary = temporary;
    else
        free(temporary);
    return descriptor;
}

funnel_status output_open(Output *output, const char *path, const char *signature,
                          const funnel_export_options *options, funnel_error *error) {
    *output = (Output){.name = path ? path : "the output", .descriptor = options->descriptor};
    if (!path) return FUNNEL_OK;
    if (!*path) return error_set(error, FUNNEL_BAD_USAGE, "the name of the file to write is empty");
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists &&
        (!S_ISREG(old.st_mode) || strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/dev/std", 8) == 0))
        output->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    else if (exists && is_run_file(path))
        return error_set(error, FUNNEL_BAD_USAGE,
                         "%s is a run file, so it is left alone\nhint: choose another name", path);
    else if (!exists || !old.st_size || options->overwrite || output_has_signature(path, signature))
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

funnel_status output_finish(Output *output, funnel_status status, funnel_error *error) {
    if (output->owns_descriptor && close(output->descriptor) != 0 && !output->failure)
        output->failure = errno;
    output->owns_descriptor = false;
    if (status != FUNNEL_OK || !output->failure) return status;
    return error_set(error, FUNNEL_IO_ERROR, "cannot write %s: %s", output->name, strerror(output->failure));
}

funnel_status output_close(Output *output, funnel_status status, funnel_error *error) {
    status = output_finish(output, status, error);
    if (output->temporary && status != FUNNEL_OK)
        unlink(output->temporary);
    else if (output->temporary && rename(output->temporary, output->target) != 0)
        status = error_set(error, FUNNEL_IO_ERROR, "cannot replace %s: %m\nhint: what was written is in %s",
                           output->name, output->temporary);
    free(output->temporary);
    free(output->target);
    *output = (Output){0};
    return status;
}

/* It asks, since taking the room to see would fill the disk for others. Returns an errno, or 0. */
static int lack_of_room(int descriptor, size_t room) {
    struct rlimit limit;
    struct statvfs disk;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && room > limit.rlim_cur) return EFBIG;
    bool is_known = fstatvfs(descriptor, &disk) == 0 && disk.f_blocks && disk.f_frsize;
    return is_known && room / disk.f_frsize > disk.f_bfree ? ENOSPC : 0;
}

funnel_status output_check(const char *path, const char *signature, const funnel_export_options *options,
                           size_t room, funnel_error *error) {
    struct stat old;
    if (stat(path, &old) == 0 && S_ISFIFO(old.st_mode))
        return FUNNEL_OK; /* closing it would end its reader */
    Output output;
    funnel_status status = output_open(&output, path, signature, options, error);
    if (status != FUNNEL_OK) return status;
    int lack = output.temporary ? lack_of_room(output.descriptor, room) : 0;
    if (lack)
        status = error_set(error, FUNNEL_IO_ERROR, "cannot write %s: %s (it needs %.3g MB or more)", path,
                           strerror(lack), (double)room / 1e6);
    else if (write(output.descriptor, "", output.temporary ? 1 : 0) < 0)
        output.failure = errno;
    status = output_finish(&output, status, error);
    output_close(&output, FUNNEL_IO_ERROR, NULL); /* drops the file */
    return status;
}
