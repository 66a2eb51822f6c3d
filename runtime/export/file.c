#include "funnel/file.h"

#include "runtime/export/output.h"

#include <sys/stat.h>

funnel_status funnel_write_file(const char *path, const char *signature, bool overwrite, const void *bytes,
                                size_t size, funnel_error *error) {
    struct stat old;
    if (!bytes && stat(path, &old) == 0 && S_ISFIFO(old.st_mode))
        return FUNNEL_OK; /* closing it would end its reader */
    Output output;
    funnel_status status =
        output_open(&output, path, signature, &(funnel_export_options){.overwrite = overwrite}, error);
    if (status != FUNNEL_OK) return status;
    if (!bytes) {
        output_close(&output, FUNNEL_BAD_USAGE, NULL);
        return FUNNEL_OK;
    }
    output_write(&output, bytes, size);
    return output_close(&output, FUNNEL_OK, error);
}
