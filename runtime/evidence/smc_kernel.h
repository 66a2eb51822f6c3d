#pragma once

#include "runtime/sampling/kernel.h"

/* Runs when the options' sampler is "smc". */
extern const Kernel smc_kernel;
