/* Checks the options of a run and fills in their defaults. */
#pragma once

#include "runtime/sampling/kernel.h"

/* Leaves no zero in `filled` but `draws`, `ess`, `warmup` and `seed`. */
funnel_status options_fill(const funnel_sample_options *options, funnel_sample_options *filled,
                           funnel_error *error);

const Kernel *options_kernel(const funnel_sample_options *options);
