/* Which of a fit's values a report has room for. Each fills `columns`, and returns how many it chose. */
#pragma once

#include "funnel/sample.h"

/* Larger is worse: a high R-hat above all, then a low ESS. Constants come last. */
double trouble_of(const funnel_summary *summary);

/* The scalars and short arrays, and the worst element of each longer array, in the fit's order. If they are
 * too many, the worst of all are sure of a place. */
size_t choose_for_chains(const funnel_fit *fit, size_t most, size_t *columns);

/* Those that tell most about any divergences, then scalars, then an element of each array. */
size_t choose_for_pairs(const funnel_fit *fit, size_t most, size_t *columns);
