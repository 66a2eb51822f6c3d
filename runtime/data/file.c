/* Opens a data file as UTF-8 text that can be read more than once, and picks its reader. */
#include "runtime/data/source.h"
#include "runtime/support/error.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

/* Each leaves the cause of a failure in errno. */
typedef bool Copier(FILE *from, FILE *to);

static bool copy_bytes(FILE *from, FILE *to) {
    char block[BUFSIZ];
    for (size_t length; (length = fread(block, 1, sizeof block, from));)
        if (fwrite(block, 1, length, to) != length) return false;
    return true;
}

static bool copy_utf16(FILE *from, FILE *to) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) return false;
    char in[BUFSIZ], out[2 * BUFSIZ];
    size_t left = 0; /* of a character that the block's end cut */
    bool done = true;
    while (done && !feof(from) && !ferror(from)) {
        char *next = in, *end = out;
        left += fread(in + left, 1, sizeof in - left, from);
        done =
            (iconv(converter, &next, &left, &end, &(size_t){sizeof out}) != (size_t)-1 || errno == EINVAL) &&
            fwrite(out, 1, end - out, to) == (size_t)(end - out);
        memmove(in, next, left);
    }
    iconv_close(converter);
    if (done && left) errno = EILSEQ;
    return done && !left;
}

static funnel_status replace_by_copy(DataFile *file, Copier *copy, funnel_error *error) {
    FILE *original = file->stream, *temporary = tmpfile();
    if (temporary && copy(original, temporary) && !ferror(original) && fseek(temporary, 0, SEEK_SET) == 0) {
        file->stream = temporary;
        fclose(original);
        return FUNNEL_OK;
    }
    funnel_status status =
        errno == EILSEQ
            ? error_set(error, FUNNEL_BAD_INPUT, "%s starts as UTF-16 text, but is damaged or cut short",
                        file->path)
            : error_set(error, FUNNEL_IO_ERROR, "cannot copy %s to a temporary file: %m", file->path);
    if (temporary) fclose(temporary);
    return status;
}

static funnel_status read_file(DataFile *file, DataSource *source, funnel_error *error) {
    char head[256] = {0};
    size_t length = fread(head, 1, sizeof head - 1, file->stream);
    if ((length < sizeof head - 1 && ferror(file->stream)) || fseek(file->stream, 0, SEEK_SET) != 0)
        return error_set(error, FUNNEL_IO_ERROR, "cannot read %s: %m", file->path);
    if (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0)
        return replace_by_copy(file, copy_utf16, error) ?: read_file(file, source, error);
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
    funnel_status status = is_pipe ? replace_by_copy(&file, copy_bytes, error) : FUNNEL_OK;
    if (status == FUNNEL_OK) status = read_file(&file, &source, error);
    fclose(file.stream);
    if (status == FUNNEL_OK) status = dataset_adopt(data, path, &source, error);
    source_clear(&source);
    return status == FUNNEL_NO_MEMORY ? error_set(error, status, "cannot read %s: out of memory", path)
                                      : status;
}
