/* What a saved row holds: the values that are kept, lp__, and the kernel's statistics. */
#pragma once

#include "runtime/sampling/kernel.h"

typedef struct {
    size_t count, value_count, continuous_count;
    const char **names, **labels;
    size_t *sources; /* of each kept value, among the density's */
    bool *is_fixed;
    size_t divergent; /* the column divergent__, or 0 */
} Columns;

/* Copies all text into the arena, which must have `on_failure` set. `keep` is as in the options. */
funnel_status columns_init(Columns *columns, const Density *density, const char *keep, const KernelPlan *plan,
                           Arena *arena, funnel_error *error);
