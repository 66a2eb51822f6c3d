#include "tools/commands/operands.h"

#include "tools/common/memory.h"

#include <string.h>
#include <sys/stat.h>

bool names_run_file(TextList operands) {
    if (operands.count != 1) return false;
    const char *path = operands.items[0];
    static const char signature[] = "SQLite format 3";
    char head[sizeof signature] = {0};
    struct stat about;
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "rb") : NULL;
    bool matches = file && fread(head, 1, sizeof head - 1, file) && !strcmp(head, signature);
    if (file) fclose(file);
    return matches || !strcmp(strrchr(path, '.') ?: "", ".run");
}

void refuse_extensions(const char *path, const char *extensions, const char *truth) {
    const char *extension = path ? strrchr(path, '.') : NULL;
    if (!extension) return;
    char *word = new_text("%s ", extension);
    bool is_listed = strcasestr(extensions, word);
    free(word);
    if (is_listed) command_misused("%s would be no %s file: %s", path, extension, truth);
}
