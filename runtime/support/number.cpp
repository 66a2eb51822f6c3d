// A C face on fast_float and Dragonbox.
extern "C" {
#include "runtime/support/number.h"
}

#include <charconv>
#include <cmath>
#include <cstring>
#include <dragonbox/dragonbox_to_chars.h>
#include <fast_float/fast_float.h>

bool number_parse(const char *text, size_t length, double *value) {
    const char *end = text + length;
    if (length > 1 && text[0] == '+' && text[1] != '-') text++;
    auto result = fast_float::from_chars(text, end, *value);
    if (result.ec != std::errc() || result.ptr != end) return false;
    return !std::isinf(*value) || end[-1] > '9'; // spelt out, and not an overflow
}

// Dragonbox writes "1.25E1". Numbers of everyday size read better with the point in its place.
static char *place_point(char *digits, char *end) {
    if (end[-2] == 'E') {
        int exponent = end[-1] - '0';
        for (int i = 1; i <= exponent; i++) digits[i] = digits[i + 1];
        digits[exponent + 1] = '.';
        return end - 2;
    }
    if (end[-2] != '-' || end[-1] > '4') return end;
    int exponent = end[-1] - '0';
    size_t fraction = digits[1] == '.' ? end - 3 - (digits + 2) : 0;
    char first = digits[0];
    char rest[16]; // copies of a fixed size need no call
    memcpy(rest, digits + 2, sizeof rest);
    memcpy(digits, "0.000", 5);
    memcpy(digits + exponent + 2, rest, sizeof rest);
    digits[exponent + 1] = first;
    return digits + exponent + 2 + fraction;
}

char *number_format(double value, char *out) {
    if (std::isnan(value)) return stpcpy(out, "NaN");
    *out = '-';
    out += std::signbit(value);
    value = std::fabs(value);
    if (std::isinf(value)) return stpcpy(out, "Inf");
    if (value < 1e15 && value == double(int64_t(value)))
        return std::to_chars(out, out + NUMBER_MAX_LENGTH - 1, int64_t(value)).ptr;
    return place_point(out, jkj::dragonbox::to_chars_n(value, out));
}
