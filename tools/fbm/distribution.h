/* A log's formulas as Funnel models, and its chain. */
#pragma once

#include "tools/fbm/log.h"

/* Every name that a likelihood may use for the inputs and targets of a case. */
#define CASE_NAMES "i0, i1, i2, i3, i4, i5, i6, i7, i8, i9, i, t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t"

/* Reads the text as FBM does; `data` may be null. Null on failure. */
funnel_model *fbm_compile(const char *text, const funnel_data *data, funnel_engine engine,
                          funnel_error *error);

size_t log_case_count(const Log *log);
const funnel_data *log_data(const Log *log); /* null if there are no cases */

/* A formula of the log's constants, its state variables, and then `more_names` (which may be null). */
typedef struct {
    funnel_model *model;
    funnel_evaluator *evaluator;
} Formula;

Formula formula_new(const Log *log, const char *more_names, const char *text);
double formula_value(const Formula *formula, const double *point);
void formula_free(Formula *formula);

typedef struct {
    Log *log;
    char *text;
    funnel_model *model;
    funnel_program *program;
} LogChain;

/* The log's chain as it was left, under `operations` and the log's schedule and step sizes. Only a chain that
 * will run needs the JIT. */
LogChain log_chain_open(Log *log, const char *operations, funnel_engine engine);
void log_chain_observe(const LogChain *chain, long index, double minutes, double *row);

/* Appends the rows, and commits them with the chain's state. */
void log_chain_commit(const LogChain *chain, const double *rows, size_t count);
void log_chain_close(LogChain *chain);
