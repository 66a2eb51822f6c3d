/* The sampler "cut [INFLUENCE]": the cut and semi-modular posteriors of a model with a `suspect` block. */
#pragma once

#include "runtime/sampling/kernel.h"

extern const Kernel cut_kernel;

bool cut_is_named(const char *sampler);

/* Whether the fit's statistics are this kernel's. */
bool cut_made(const funnel_fit *fit);
