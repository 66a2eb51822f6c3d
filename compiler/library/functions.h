/* The built-in functions that are not IR operations: those computed in C, and those defined by a formula
 * in the model language. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { FUNCTION_MAX_ARITY = 3 };

/* Works element by element. Its arguments are named a, b and c, and its result f. */
typedef struct {
    const char *name;
    int arity;
    bool internal; /* for library formulas only; models may use the name for something else */
    bool whole;    /* the result is a whole number */
    union {
        double (*unary)(double);
        double (*binary)(double, double);
        double (*ternary)(double, double, double);
    };
    const char *symbol; /* the linker's name for that function */

    /* One scalar expression per argument, with no definitions: "1 - f^2". "0" marks a step function. Null
     * means that a model may not pass a parameter there. */
    const char *derivatives[FUNCTION_MAX_ARITY];
    double lower, upper; /* bounds on the result; both zero if it has none */
    const char *summary; /* one line for the reference table, unless internal */
} NativeFunction;

typedef struct {
    const char *name;
    const char *arguments[FUNCTION_MAX_ARITY];
    bool internal;
    const char *formula; /* may begin with definitions */
    const char *summary;
} FormulaFunction;

extern const NativeFunction native_functions[];
extern const size_t native_function_count;
extern const FormulaFunction formula_functions[];
extern const size_t formula_function_count;
