/* An expression in the model language, evaluated at each stored draw and summarised. */
#pragma once

#include "funnel/run.h"

/* All zero is empty. */
typedef struct {
    funnel_fit fit; /* a column for each element; it has rows, names and summaries only */
    char **names;
    double **rows;
    funnel_summary *summaries;
} Expectation;

/* Returns an exit status, having printed any failure. Clear the expectation either way. */
int expectation_init(Expectation *expectation, funnel_run *run, const funnel_fit *draws,
                     const char *expression);
void expectation_clear(Expectation *expectation);
