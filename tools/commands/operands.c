#include "tools/commands/operands.h"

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
