#include "runtime/support/error.h"

#include "runtime/support/text.h"

#include <stdio.h>

funnel_status error_set(funnel_error *error, funnel_status status, const char *format, ...) {
    if (!error) return status;
    va_list arguments;
    va_start(arguments, format);
    text_vformat(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    return status;
}

funnel_status error_no_memory(funnel_error *error) {
    return error_set(error, FUNNEL_NO_MEMORY, "out of memory");
}
