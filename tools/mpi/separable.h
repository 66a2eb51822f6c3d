/* Whether a model's log density is a sum over the rows of a table, as sharing them out takes for granted. */
#pragma once

#include "tools/mpi/table.h"

/* With the anchors K and two small sets of rows A and B, f(K,A,B) + f(K) must be f(K,A) + f(K,B), and
 * f(B,A,K) must be f(K,A,B). Reported values must be the same in all five. `rest` has the data outside the
 * table. */
funnel_status separable_check(const SharedTable *table, const ModelText *rest, funnel_error *error);
