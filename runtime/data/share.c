/* One process's share of a table: the header and a stretch of whole lines, read as a file of their own. */
#include "funnel/arrays.h"
#include "runtime/data/source.h"
#include "runtime/support/error.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Where the first line that starts at or after `offset` starts; -1 on failure. */
static off_t line_start(FILE *file, off_t offset) {
    if (fseeko(file, offset - 1, SEEK_SET) != 0) return -1;
    int byte;
    for (offset--; (byte = getc(file)) != EOF && byte != '\n';) offset++;
    return ferror(file) ? -1 : offset + (byte == '\n');
}

static bool read_stretch(FILE *file, off_t start, off_t end, char *bytes) {
    return fseeko(file, start, SEEK_SET) == 0 && fread(bytes, 1, end - start, file) == (size_t)(end - start);
}

static funnel_status read_bytes(funnel_data *data, const char *name, char *bytes, size_t size,
                                funnel_error *error) {
    bool is_quoted = false;
    for (size_t i = 0; i < size; i++) is_quoted ^= bytes[i] == '"';
    if (is_quoted)
        return error_set(
            error, FUNNEL_BAD_INPUT,
            "%s has an unmatched quotation mark\nhint: a table that is shared out can have no line "
            "break within a cell",
            name);
    DataFile file = {name, fmemopen(bytes, size, "r"), strncmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0};
    if (!file.stream) return error_no_memory(error);
    DataSource source = {0};
    funnel_status status = table_read(&file, &source, error);
    fclose(file.stream);
    if (status == FUNNEL_OK) return dataset_adopt(data, name, &source, error);
    source_clear(&source);
    return status;
}

static funnel_status read_share(funnel_data *data, FILE *file, off_t size, const char *name, size_t share,
                                size_t shares, funnel_error *error) {
    off_t header = line_start(file, 1), stretch = (size - header) / (off_t)shares;
    off_t start = line_start(file, header + stretch * (off_t)share);
    off_t end = share + 1 == shares ? size : line_start(file, header + stretch * (off_t)(share + 1));
    if (header < 0 || start < 0 || end < 0)
        return error_set(error, FUNNEL_IO_ERROR, "cannot read %s: %m", name);
    if (end <= start)
        return error_set(error, FUNNEL_BAD_INPUT, "%s has no rows: the table has too few lines to share out",
                         name);
    char *bytes = calloc(header + end - start + 1, 1);
    if (!bytes) return error_no_memory(error);
    funnel_status status =
        read_stretch(file, 0, header, bytes) && read_stretch(file, start, end, bytes + header)
            ? read_bytes(data, name, bytes, header + end - start, error)
            : error_set(error, FUNNEL_IO_ERROR, "cannot read %s: %m", name);
    free(bytes);
    return status;
}

funnel_status funnel_data_read_share(funnel_data *data, const char *path, size_t share, size_t shares,
                                     funnel_error *error) {
    if (share >= shares)
        return error_set(error, FUNNEL_BAD_USAGE, "there is no share %zu of %zu", share + 1, shares);
    struct stat about = {0};
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
        return error_set(error, FUNNEL_BAD_INPUT, "%s is no plain file, so it cannot be shared out", path);
    FILE *file = fopen(path, "rbe");
    if (!file) return error_set(error, FUNNEL_IO_ERROR, "cannot read %s: %m", path);
    char name[1024];
    snprintf(name, sizeof name, "%.900s (share %zu of %zu)", path, share + 1, shares);
    funnel_status status = read_share(data, file, about.st_size, name, share, shares, error);
    fclose(file);
    return status;
}
