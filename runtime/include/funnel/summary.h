/* What draws say about each variable, and whether they can be believed. */
#pragma once

#include "funnel/error.h"

/* Chains of equal length. Column j of draw i in chain c is chains[c][i * draw_stride + j * column_stride],
 * so rows, columns and a single series all fit. Everything is borrowed. */
typedef struct {
    const double *const *chains;
    size_t chain_count, draw_count, column_count;
    size_t draw_stride, column_stride;
    const char *const *names; /* of the columns; funnel_summarise needs none */
} funnel_draws;

/* A figure that the draws do not define is NaN. */
typedef struct {
    double mean, sd;
    double mcse; /* the Monte Carlo standard error of the mean */
    double q5, q50, q95;
    double rhat; /* the larger of the rank-normalised and the folded split R-hat */
    double ess_bulk, ess_tail;
    const char *undefined; /* why R-hat and ESS are NaN, as static text ("constant"); otherwise null */
} funnel_summary;

/* Fills one summary per column, on up to `threads` threads (0 is 1). The result does not depend on them. */
FUNNEL_API funnel_status funnel_summarise(const funnel_draws *draws, size_t threads,
                                          funnel_summary *summaries, funnel_error *error);

/* Each problem is a paragraph in plain words: what was seen, in which variables, and what to try. */
typedef struct {
    bool trusted; /* no problem was found */
    size_t problem_count;
    char **problems;
} funnel_verdict;

/* Releases the problems and leaves all zero. */
FUNNEL_API void funnel_verdict_clear(funnel_verdict *verdict);
