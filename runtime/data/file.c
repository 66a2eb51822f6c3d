/* Opens a data file so that it can be read more than once, and picks its reader. */
#include "runtime/data/source.h"
#include "runtime/support/error.h"

#include <string.h>

/* A pipe can be read only once, so its bytes are kept in a temporary file. */
static funnel_status replace_by_copy(DataFile *file, funnel_error *error) {
    FILE *pipe = file->stream, *copy = tmpfile();
    char block[BUFSIZ];
    for (size_t length; copy && !ferror(copy) && (length = fread(block, 1, sizeof block, pipe));)
        fwrite(block, 1, length, copy);
    if (!copy || ferror(pipe) || ferror(copy) || fseek(copy, 0, SEEK_SET) != 0) {
        funnel_status status =
            error_set(error, FUNNEL_IO_ERROR, "cannot copy %s to a temporary file: %m", file->path);
        if (copy) fclose(copy);
        return status;
    }
    file->stream = copy;
    fclose(pipe);
    return FUNNEL_OK;
}

static funnel_status read_file(DataFile *file, DataSource *source, funnel_error *error) {
    char head[256] = {0};
    size_t length = fread(head, 1, sizeof head - 1, file->stream);
    if ((length < sizeof head - 1 && ferror(file->stream)) || fseek(file->stream, 0, SEEK_SET) != 0)
        return error_set(error, FUNNEL_IO_ERROR, "cannot read %s: %m", file->path);
    if (memcmp(head, "\xef\xbb\xbf", 3) == 0) file->start = 3;
    const char *first = head + file->start + strspn(head + file->start, " \t\r\n");
    const char *extension = strrchr(file->path, '.');
    bool is_json = *first == '{' || (extension && strcasecmp_l(extension, ".json", text_locale()) == 0);
    return is_json ? json_read(file, source, error) : table_read(file, source, error);
}

funnel_status funnel_data_read(funnel_data *data, const char *path, funnel_error *error) {
    DataFile file = {.path = path, .stream = fopen(path, "rbe")};
    if (!file.stream) return error_set(error, FUNNEL_IO_ERROR, "cannot read %s: %m", path);
    bool is_pipe = fseek(file.stream, 0, SEEK_SET) != 0;
    DataSource source = {0};
    funnel_status status = is_pipe ? replace_by_copy(&file, error) : FUNNEL_OK;
    if (status == FUNNEL_OK) status = read_file(&file, &source, error);
    fclose(file.stream);
    if (status == FUNNEL_OK) status = dataset_adopt(data, path, &source, error);
    source_clear(&source);
    return status == FUNNEL_NO_MEMORY ? error_set(error, status, "cannot read %s: out of memory", path)
                                      : status;
}
