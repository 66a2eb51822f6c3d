/* One Markov chain: what every kernel reads and moves. */
#pragma once

#include "runtime/density.h"
#include "runtime/random/rng.h"
#include "runtime/sampling/archive.h"
#include "runtime/support/arena.h"

/* What one thread writes keeps to cache lines of its own. */
enum { CACHE_LINE = ARENA_LARGE_ALIGNMENT, CACHE_LINE_DOUBLES = CACHE_LINE / sizeof(double) };

/* Between steps `logp` is the density at `position`, and so is `grad` if `grad_is_current`. */
typedef struct {
    _Alignas(CACHE_LINE) const Density *density;
    void *workspace;
    size_t index;
    Rng rng;
    double *position; /* dim + discrete_count */
    double *grad;     /* dim */
    double logp;
    bool grad_is_current;
    uint64_t evaluations; /* kernels add the calls that they make to the density */
} Chain;

/* Takes its arrays from the arena. Returns false if out of memory; clear the chain either way. */
bool chain_init(Chain *chain, const Density *density, uint64_t seed, size_t index, Arena *arena);
void chain_clear(Chain *chain);

/* Finds a position of finite density, with the values of `init` (which may be null) that are not NaN. */
funnel_status chain_start(Chain *chain, uint64_t seed, const double *init, funnel_error *error);

/* Brings `logp` up to date, and `grad` too if the density has a gradient. */
void chain_evaluate(Chain *chain);

/* Whether `logp` is finite, and `grad` too if it is current. */
bool chain_is_finite(const Chain *chain);

void chain_transfer(Chain *chain, Archive *archive);
