#include "tools/common/memory.h"

#include <stdarg.h>

char *new_text(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return command_need(length < 0 ? NULL : text);
}
