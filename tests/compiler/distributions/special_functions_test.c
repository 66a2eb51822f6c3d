/* The special functions behind the distributions, called directly and compared with mpmath. */
#include "compiler/library/functions.h"
#include "tests/compiler/distributions/reference/cases.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define VALUE_TOLERANCE 1e-11
#define SLOPE_TOLERANCE 1e-9

static const NativeFunction *native_named(const char *name) {
    for (size_t i = 0; i < native_function_count; i++)
        if (!strcmp(native_functions[i].name, name)) return &native_functions[i];
    ck_abort_msg("there is no function %s", name);
    return NULL;
}

static double call(const NativeFunction *function, const double *at) {
    if (function->arity == 1) return function->unary(at[0]);
    return function->arity == 2 ? function->binary(at[0], at[1]) : function->ternary(at[0], at[1], at[2]);
}

static void check_row(const Case *reference, const double *row) {
    double value = row[reference->value];
    case_check(reference, row, reference->value, call(native_named(reference->expression), row),
               VALUE_TOLERANCE * fabs(value), "direct");
    for (size_t i = 0; i < reference->variable_count; i++) {
        const CaseVariable *variable = &reference->variables[i];
        if (variable->is_data) continue;
        char name[64];
        snprintf(name, sizeof name, "%sBy%c", reference->expression, (int)('A' + i));
        case_check(reference, row, variable->slope, call(native_named(name), row),
                   SLOPE_TOLERANCE * fabs(row[variable->slope]), "direct");
    }
}

START_TEST(values_and_derivatives_match_high_precision) {
    for (size_t i = 0; i < case_count(); i++)
        if (!strcmp(case_at(i)->kind, "native"))
            for (size_t k = 0; k < case_at(i)->rows.count; k++)
                check_row(case_at(i), case_at(i)->rows.items[k]);
}
END_TEST

START_TEST(nan_gives_nan) {
    for (const NativeFunction *function = native_functions;
         function < native_functions + native_function_count; function++) {
        for (int i = 0; i < function->arity; i++) {
            double at[FUNCTION_MAX_ARITY] = {1, 0.5, 0.5};
            at[i] = NAN;
            ck_assert_msg(isnan(call(function, at)), "%s with NaN as argument %d", function->name, i + 1);
        }
    }
}
END_TEST

/* A sampler may propose anything: each call must end, and keep within the bounds that the compiler assumes.
 */
START_TEST(extreme_arguments_stay_within_bounds) {
    static const double extremes[] = {-INFINITY, -1e300, -1, 0, 5e-324, 1e-200, 1, 3, 1e300, INFINITY};
    enum { COUNT = sizeof extremes / sizeof *extremes };
    for (const NativeFunction *function = native_functions;
         function < native_functions + native_function_count; function++) {
        for (int code = 0; code < pow(COUNT, function->arity); code++) {
            double at[] = {extremes[code % COUNT], extremes[code / COUNT % COUNT],
                           extremes[code / COUNT / COUNT]};
            double value = call(function, at);
            if (function->lower < function->upper && (value < function->lower || value > function->upper))
                ck_abort_msg("%s(%g, %g, %g) is %g", function->name, at[0], at[1], at[2], value);
        }
    }
}
END_TEST

SUITE(special_functions) {
    tcase_add_test(tests, values_and_derivatives_match_high_precision);
    tcase_add_test(tests, nan_gives_nan);
    tcase_add_test(tests, extreme_arguments_stay_within_bounds);
}
