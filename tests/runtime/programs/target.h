/* A density that can be drawn from exactly, for testing sampler programs. Its coordinates:
 *     g  the log of a Gamma(3) variable       m  two normal modes
 *     n  normal about g                       b  the logit of a Beta(2, 3) variable
 * The large form adds standard normals pad[1..6], a Bernoulli `flag` that shifts pad[1], and a Poisson
 * `count`. */
#pragma once

#include "runtime/sampling/chain.h"

enum { TARGET_SMALL_SIZE = 4, TARGET_LARGE_SIZE = 12 };

extern const Density small_target, large_target;

void target_draw(const Density *target, Rng *rng, double *position);
