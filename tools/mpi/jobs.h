/* The two ways to share out a run. Every rank makes each call together, and only the leader's arguments are
 * read.
 */
#pragma once

#include "funnel/team.h"
#include "tools/mpi/table.h"

/* All zero is empty. */
typedef struct {
    char *text, *file_name, *path, *sampler, *keep;
    double *init;
    funnel_data *given;                  /* all of the data or, with shards, what is outside the table */
    funnel_data *common_data, *own_data; /* with shards */
    funnel_model *common, *own;
    funnel_sample_options options;
    const funnel_density *density;
    funnel_shards *shards;
    double fingerprint;
} TeamJob;

/* The leader keeps its own model, and the others compile copies. `options` are those that the run will have.
 */
funnel_status job_share_chains(TeamJob *job, const ModelText *source, const funnel_model *model,
                               const funnel_sample_options *options, funnel_error *error);

/* `rest` has the data outside the table at `path`. */
funnel_status job_share_rows(TeamJob *job, const ModelText *rest, const char *path, funnel_error *error);

void job_clear(TeamJob *job);
