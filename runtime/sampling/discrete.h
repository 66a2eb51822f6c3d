/* Exact updates of the whole-number entries of a position, one at a time. */
#pragma once

#include "runtime/sampling/chain.h"

/* Entries with few values are drawn from their conditionals, and the rest by slice sampling. `widths` has one
 * positive number per entry, tuned while `warming_up`. Leaves the chain evaluated. */
void discrete_sweep(Chain *chain, double *widths, bool warming_up);
