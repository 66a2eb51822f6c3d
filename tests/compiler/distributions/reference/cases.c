#include "tests/compiler/distributions/reference/cases.h"

#include "runtime/support/text.h"

#include <check.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VALUES_PATH "tests/compiler/distributions/reference/values.txt"

static Arena arena;
static LIST(Case) cases;

static CaseVariable read_variable(const char *text) {
    CaseVariable variable = {.is_data = *text == '!', .dims = {1, 1}};
    variable.rank = sscanf(text + variable.is_data, "%7[a-z][%zu,%zu]", variable.name, &variable.dims[0],
                           &variable.dims[1]) -
                    1;
    variable.size = variable.dims[0] * variable.dims[1];
    return variable;
}

static Case read_heading(char *line) {
    Case reference = {.kind = strsep(&line, "\t")};
    char *variables = strsep(&line, "\t");
    reference.expression = strsep(&line, "\n");
    while (variables) {
        CaseVariable *variable = &reference.variables[reference.variable_count++];
        *variable = read_variable(strsep(&variables, " "));
        variable->input = reference.value;
        reference.value += variable->size;
    }
    reference.width = reference.value + 1;
    for (size_t i = 0; i < reference.variable_count; i++) {
        reference.variables[i].slope = reference.width;
        if (!reference.variables[i].is_data) reference.width += reference.variables[i].size;
    }
    return reference;
}

static void read_cases(void) {
    FILE *file = fopen(VALUES_PATH, "r");
    if (!file) {
        perror(VALUES_PATH);
        exit(EXIT_FAILURE);
    }
    char line[4096];
    while (fgets(line, sizeof line, file)) {
        if (*line == '#') continue;
        if (*line != ' ') {
            LIST_PUSH(&arena, cases, read_heading(arena_format(&arena, "%s", line)));
        } else if (cases.count) {
            Case *reference = &cases.items[cases.count - 1];
            double *row = ARENA_NEW(&arena, double, reference->width);
            char *next = line;
            for (size_t i = 0; i < reference->width; i++) row[i] = strtod(next, &next);
            LIST_PUSH(&arena, reference->rows, row);
        }
    }
    fclose(file);
}

size_t case_count(void) {
    if (!cases.count) read_cases();
    return cases.count;
}

const Case *case_at(size_t index) {
    return &cases.items[index];
}

void case_check(const Case *reference, const double *row, size_t column, double got, double tolerance,
                const char *route) {
    if (got == row[column] || fabs(got - row[column]) <= tolerance + 1e-290) return;
    Text inputs = {0};
    for (size_t i = 0; i < reference->value; i++) text_add(&inputs, " %.15g", row[i]);
    ck_abort_msg("%s (%s) at%s: entry %zu of value and gradient is %.16g, not %.16g", reference->expression,
                 route, inputs.chars, column - reference->value, got, row[column]);
}
