/* All the ranks that mpirun started. Only world.c calls MPI, whose failures end every rank. */
#pragma once

#include "funnel/arrays.h"
#include "funnel/team.h"

extern funnel_team world;

void world_start(int *argc, char ***argv);
void world_end(void);

/* Every rank makes each call below, in the same order. */

/* Copies of the root's bytes, text or arrays, which the caller frees. Null bytes and text stay null. */
void *world_copy(size_t root, const void *bytes, size_t *size);
char *world_copy_text(const char *text);

/* Leaves out arrays that cannot be used, and those not in `names` unless that is null. */
funnel_data *world_copy_data(size_t root, const funnel_data *data, const char *const *names, size_t count);

/* If any rank has failed, gives every rank the error of the first. */
funnel_status world_agree(funnel_status status, funnel_error *error);
