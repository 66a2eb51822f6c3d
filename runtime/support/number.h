/* Doubles to and from text, exactly and in any locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* True if all of the text is one number: "-1.5e3", "+.5", "inf", "NaN". One too large for a double is not. */
bool number_parse(const char *text, size_t length, double *value);

enum { NUMBER_MAX_LENGTH = 32 };

/* Writes the fewest digits that read back as `value`, or NaN, Inf or -Inf, and returns their end. Needs
 * NUMBER_MAX_LENGTH bytes, and adds no terminator. */
char *number_format(double value, char *out);
