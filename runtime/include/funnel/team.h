/* One run on several processes. The leader, rank 0, samples as usual; the others serve it until they are
 * dismissed. They share out either the chains or the terms of the density. The library makes no call to MPI
 * itself, and every process must run the same build. */
#pragma once

#include "funnel/sample.h"

/* The calls are made on the thread that samples or serves, and do not fail. */
typedef struct funnel_team {
    size_t rank, size;
    void (*broadcast)(void *bytes, size_t size);            /* from the leader */
    void (*send)(const void *bytes, size_t size);           /* to the leader */
    void (*receive)(size_t rank, void *bytes, size_t size); /* by the leader */
    void (*sum)(double *numbers, size_t count);             /* into the leader's, always in the same order */
    void (*abandon)(const char *why);                       /* ends every process */
} funnel_team;

/* Runs chains rank, rank + size, ... of a leader whose options name the team. Give it the same density and
 * options. On the same kind of processor, the draws are those of one process. */
FUNNEL_API void funnel_serve_chains(const funnel_density *density, const funnel_sample_options *options);
FUNNEL_API void funnel_dismiss_chains(const funnel_team *team);

/* Each rank has a `common` density, the same for all, and its `own`, which adds some terms to that. The sum
 * has the common terms once, and those of every rank. All of them are FUNNEL_NON_CENTRED, with gradients. */
typedef struct funnel_shards funnel_shards;

/* Borrows all three. Fails unless the two densities have the same coordinates, all continuous. */
FUNNEL_API funnel_shards *funnel_shards_new(const funnel_team *team, const funnel_density *common,
                                            const funnel_density *own, funnel_error *error);
FUNNEL_API void funnel_shards_free(funnel_shards *shards);

/* The sum, for the leader's default sampler on one thread. */
FUNNEL_API const funnel_density *funnel_shards_density(const funnel_shards *shards);
FUNNEL_API void funnel_serve_shards(funnel_shards *shards);
FUNNEL_API void funnel_dismiss_shards(funnel_shards *shards);
