#include "runtime/support/number.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    double value;
    const char *text;
} SPELLINGS[] = {
    {0, "0"},     {-0.0, "-0"},         {42, "42"},          {-1.5, "-1.5"},     {123.456, "123.456"},
    {0.1, "0.1"}, {0.00025, "0.00025"}, {2.5e-5, "2.5E-5"},  {1e-14, "1E-14"},   {1e100, "1E100"},
    {NAN, "NaN"}, {INFINITY, "Inf"},    {-INFINITY, "-Inf"}, {5e-324, "5E-324"},
};

START_TEST(numbers_are_spelt_as_people_would) {
    char text[NUMBER_MAX_LENGTH + 1];
    *number_format(SPELLINGS[_i].value, text) = '\0';
    ck_assert_str_eq(text, SPELLINGS[_i].text);
}
END_TEST

START_TEST(numbers_read_back_exactly) {
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 200000; i++) {
        int exponent = i % 2 ? (int)(nrand48(seed) % 2090) - 1070 : (int)(nrand48(seed) % 80) - 20;
        double value = ldexp(erand48(seed) - 0.5, exponent) / 3, parsed;
        if (i % 7 == 0) value = round(value * 100) / 100;
        char text[NUMBER_MAX_LENGTH + 1];
        *number_format(value, text) = '\0';
        if (strtod(text, NULL) != value || !number_parse(text, strlen(text), &parsed) || parsed != value)
            ck_abort_msg("%a was written as %s", value, text);
    }
}
END_TEST

START_TEST(other_text_is_no_number) {
    const char *texts[] = {"", "+", "+-1", "1e999", "1 2", "0x10", "1e", "<0.5", "1,5"};
    double value;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        ck_assert_msg(!number_parse(texts[i], strlen(texts[i]), &value), "%s", texts[i]);
}
END_TEST

SUITE(number) {
    tcase_add_loop_test(tests, numbers_are_spelt_as_people_would, 0, sizeof SPELLINGS / sizeof *SPELLINGS);
    tcase_add_test(tests, numbers_read_back_exactly);
    tcase_add_test(tests, other_text_is_no_number);
}
