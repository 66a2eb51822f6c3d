/* Nested sampling (Skilling 2006) along a path, with slice moves. */
#pragma once

#include "runtime/evidence/path.h"

/* With no `wanted_se` it makes two runs. It gives up if they would take much over `seconds`. */
Estimate estimate_by_nested(Job *job, const Path *path, double wanted_se, double seconds);
