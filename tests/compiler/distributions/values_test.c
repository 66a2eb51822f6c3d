/* Densities, tails and functions, with their gradients, against mpmath. */
#include "compiler/distributions/distribution.h"
#include "compiler/library/functions.h"
#include "runtime/support/text.h"
#include "tests/compiler/distributions/probe.h"
#include "tests/compiler/distributions/reference/cases.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VALUE_TOLERANCE 1e-9
#define SLOPE_TOLERANCE 1e-8

#define MATRIX_FUNCTIONS                                \
    "fn Square(m) = m @ Transpose(m)\n"                 \
    "fn Unscale(m) = Diag(1 / Sqrt(Diag(Square(m))))\n" \
    "fn Correlation(m) = Square(Unscale(m) @ m)\n"

/* Errors are relative, except that a log density is only wanted to a fixed number of decimal places. */
static double least_size(const Case *reference, const double *row) {
    return !strcmp(reference->kind, "density") ? 1 : fmin(1, fabs(row[reference->value]));
}

static void check_value(const Case *reference, const double *row, double value, const char *route) {
    double size = fmax(fabs(row[reference->value]), least_size(reference, row));
    case_check(reference, row, reference->value, value, VALUE_TOLERANCE * size, route);
}

/* A slope also passes if its error cannot be seen in the value when the variable doubles. Elements of an
 * array are measured against the largest. */
static void check_slopes(const Case *reference, const double *row, const CaseVariable *variable,
                         const double *slopes, const char *route) {
    double slope = 0, input = 0;
    for (size_t k = 0; k < variable->size; k++) {
        slope = fmax(slope, fabs(row[variable->slope + k]));
        input = fmax(input, fabs(row[variable->input + k]));
    }
    double unseen = VALUE_TOLERANCE * least_size(reference, row) / (input ? input : 1);
    if (strcmp(reference->kind, "density") != 0) unseen *= 1e-3;
    for (size_t k = 0; k < variable->size; k++)
        case_check(reference, row, variable->slope + k, slopes[k], SLOPE_TOLERANCE * slope + unseen, route);
}

/* Declares the variable as all_NAME, with a first dimension that runs over the rows. */
static void declare(Text *text, funnel_data *data, const CaseVariable *variable, const double *const *rows,
                    size_t count) {
    size_t dims[] = {count, variable->dims[0], variable->dims[1]};
    char name[16];
    snprintf(name, sizeof name, "all_%.7s", variable->name);
    text_add(text, "%s %s", variable->is_data ? "data" : "param", name);
    if (variable->is_data) {
        double *values = calloc(count * variable->size + 1, sizeof *values);
        for (size_t i = 0; i < count; i++)
            memcpy(values + i * variable->size, rows[i] + variable->input, variable->size * sizeof *values);
        ck_assert(funnel_data_add(data, name, variable->rank + 1, dims, values, NULL) == FUNNEL_OK);
        free(values);
    } else {
        for (int axis = 0; axis < 3 && axis <= variable->rank; axis++)
            text_add(text, "%s%zu", axis ? ", " : "[", dims[axis]);
        text_add(text, "]");
    }
    text_add(text, "\n");
}

static size_t place_of(Probe probe, const CaseVariable *variable, size_t row) {
    char name[16];
    snprintf(name, sizeof name, "all_%.7s", variable->name);
    return probe_offset(probe, name) + row * variable->size;
}

/* Sums the expression over the rows. With several rows each has a weight, whose slope is that row's value. */
static void check_rows(const Case *reference, const double *const *rows, size_t count, funnel_engine engine) {
    const CaseVariable *first = reference->variables, *end = first + reference->variable_count;
    funnel_data *data = funnel_data_new();
    Text text = {0};
    text_add(&text, MATRIX_FUNCTIONS "param weight[%zu]\n", count);
    for (const CaseVariable *variable = first; variable < end; variable++)
        declare(&text, data, variable, rows, count);
    text_add(&text, "for i in 1:%zu {\n", count);
    for (const CaseVariable *variable = first; variable < end; variable++)
        text_add(&text, "  %s = all_%s[i]\n", variable->name, variable->name);
    text_add(&text, "  loglik %s%s\n}\n", count > 1 ? "weight[i] * " : "", reference->expression);

    Probe probe = probe_new(text.chars, data, engine, FUNNEL_MODEL_SCALE);
    size_t size = funnel_model_parameter_count(probe.model), weights = probe_offset(probe, "weight");
    double *point = calloc(2 * size, sizeof *point), *grad = point + size;
    for (size_t i = 0; i < count; i++) {
        point[weights + i] = 1;
        for (const CaseVariable *variable = first; variable < end; variable++)
            if (!variable->is_data)
                memcpy(point + place_of(probe, variable, i), rows[i] + variable->input,
                       variable->size * sizeof *point);
    }
    double total = funnel_log_density_gradient(probe.evaluator, point, grad);
    const char *route = engine == FUNNEL_ENGINE_JIT ? "JIT" : "interpreter";
    for (size_t i = 0; i < count; i++) {
        check_value(reference, rows[i], count > 1 ? grad[weights + i] : total, route);
        for (const CaseVariable *variable = first; variable < end; variable++)
            if (!variable->is_data)
                check_slopes(reference, rows[i], variable, grad + place_of(probe, variable, i), route);
    }
    free(point);
    probe_free(probe);
    funnel_data_free(data);
    text_clear(&text);
}

/* One row at a time takes the forms that are chosen for known data; all rows at once take the vector code. */
START_TEST(values_and_gradients_match_high_precision) {
    const Case *reference = case_at(_i);
    if (!strcmp(reference->kind, "native")) return;
    for (size_t i = 0; i < reference->rows.count; i++)
        check_rows(reference, reference->rows.items + i, 1, FUNNEL_ENGINE_INTERP);
    check_rows(reference, reference->rows.items, reference->rows.count, FUNNEL_ENGINE_JIT);
}
END_TEST

static void expect_case(const char *function, const char *name, const char *keyword) {
    char call[64];
    snprintf(call, sizeof call, "%s%s(", *function ? " " : "", name);
    for (size_t i = 0; i < case_count(); i++) {
        const char *expression = case_at(i)->expression;
        if (!strncmp(expression, function, strlen(function)) && strstr(expression, call) &&
            strstr(expression, keyword))
            return;
    }
    ck_abort_msg("values.txt has no case for %s %s %s", function, name, keyword);
}

START_TEST(every_spelling_and_function_has_a_case) {
    for (size_t i = 0; i < distribution_count(); i++) {
        const Distribution *law = distribution_at(i);
        for (int k = 0; k < DISTRIBUTION_MAX_ARGUMENTS * DISTRIBUTION_MAX_SPELLINGS; k++) {
            const char *name =
                law->arguments[k / DISTRIBUTION_MAX_SPELLINGS].spellings[k % DISTRIBUTION_MAX_SPELLINGS].name;
            if (!name) continue;
            char keyword[32] = "";
            if (k % DISTRIBUTION_MAX_SPELLINGS) snprintf(keyword, sizeof keyword, "%s=", name);
            expect_case("LogPdf", law->name, keyword);
            if (law->rank == 0) expect_case("LogCdf", law->name, keyword);
            if (law->rank == 0) expect_case("LogCcdf", law->name, keyword);
        }
    }
    for (size_t i = 0; i < native_function_count; i++)
        if (!native_functions[i].internal) expect_case("", native_functions[i].name, "");
    for (size_t i = 0; i < formula_function_count; i++)
        if (!formula_functions[i].internal) expect_case("", formula_functions[i].name, "");
}
END_TEST

SUITE(distribution_values) {
    tcase_add_loop_test(tests, values_and_gradients_match_high_precision, 0, (int)case_count());
    tcase_add_test(tests, every_spelling_and_function_has_a_case);
}
