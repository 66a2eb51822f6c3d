#include "tools/plot/picture.h"

#include "funnel/file.h"
#include "tools/common/command.h"
#include "tools/plot/libraries.h"

#include <string.h>

static const char *const SIGNATURES[] = {
    [PICTURE_SVG] = "<?xml version=\"1.0\" encoding=\"UTF-8\"", [PICTURE_PNG] = "\x89PNG"};

bool picture_format_of(const char *path, PictureFormat *format) {
    const char *extension = strrchr(path, '.') ?: "";
    *format = strcasecmp(extension, ".png") == 0 ? PICTURE_PNG : PICTURE_SVG;
    return *format == PICTURE_PNG || strcasecmp(extension, ".svg") == 0;
}

static int write_bytes(const char *path, bool overwrite, const char *bytes, size_t size) {
    PictureFormat format;
    funnel_error error;
    picture_format_of(path, &format);
    return funnel_write_file(path, SIGNATURES[format], overwrite, bytes, size, &error)
               ? command_report(&error)
               : EXIT_TRUSTED;
}

int picture_load_libraries(void) {
    return libraries_load_cairo() ? EXIT_TRUSTED : EXIT_BAD_INPUT;
}

int picture_prepare(const char *path, bool overwrite, PictureFormat *format) {
    if (!picture_format_of(path, format))
        command_misused("a plot goes to FILE.svg or FILE.png, not %s", path);
    return write_bytes(path, overwrite, NULL, 0) ?: picture_load_libraries();
}

int picture_save(Picture picture, const char *path, bool overwrite) {
    int status = picture.bytes ? write_bytes(path, overwrite, picture.bytes, picture.size) : EXIT_BAD_INPUT;
    free(picture.bytes);
    return status;
}
