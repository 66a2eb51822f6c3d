/* The density of the suspect block's parameters, with the others held at a chain's position. */
#pragma once

#include "runtime/sampling/chain.h"

typedef struct {
    Density density;
    size_t *entries, *sites; /* of the model's position and sites, for each of its own */
} SuspectDensity;

/* That density's workspace. It evaluates in the chain's workspace, and overwrites the suspect entries of the
 * chain's position. The sites of the other entries stay at zero. */
typedef struct {
    const SuspectDensity *own;
    Chain *whole;
    double *spare[2]; /* each as long as the whole position */
} SuspectWorkspace;

/* The arena must jump on failure. */
void suspect_density_init(SuspectDensity *own, const Density *model, Arena *arena);
void suspect_workspace_init(SuspectWorkspace *workspace, const SuspectDensity *own, Chain *whole,
                            Arena *arena);

/* Between the suspect entries of a whole position and a packed copy of them. */
void suspect_pack(const SuspectDensity *own, const double *whole, double *packed);
void suspect_unpack(const SuspectDensity *own, const double *packed, double *whole);
