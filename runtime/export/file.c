#include "funnel/file.h"

#include "runtime/export/output.h"

funnel_status funnel_write_file(const char *path, const char *signature, bool overwrite, const void *bytes,
                                size_t size, funnel_error *error) {
    funnel_export_options options = {.overwrite = overwrite};
    if (!bytes) return output_check(path, signature, &options, 0, error);
    Output output;
    funnel_status status = output_open(&output, path, signature, &options, error);
    if (status != FUNNEL_OK) return status;
    output_write(&output, bytes, size);
    return output_close(&output, FUNNEL_OK, error);
}
