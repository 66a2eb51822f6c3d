/* Filling a funnel_error. */
#pragma once

#include "funnel/error.h"

/* Both return the status, for `return error_set(..)`. A null error is allowed. */
funnel_status error_set(funnel_error *error, funnel_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
funnel_status error_no_memory(funnel_error *error);
