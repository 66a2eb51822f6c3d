/* mcmc-run, for a command that brings other processes into it. */
#pragma once

#include "funnel/run.h"
#include "tools/common/model_arguments.h"

/* Each call stands in for a step of a run in one process. */
typedef struct {
    OptionGroup options;

    /* As model_load. */
    int (*load)(const ModelArguments *arguments, TextList operands, LoadedModel *loaded);

    /* As funnel_run_model. */
    funnel_model *(*reload)(funnel_run *file, funnel_error *error);

    /* As funnel_model_density_for. It may change the options, and the run file if there is one. */
    const funnel_density *(*density)(const LoadedModel *loaded, funnel_run *file,
                                     funnel_sample_options *options, funnel_error *error);
} RunSteps;

/* `steps` may be null. */
int mcmc_run(int argc, char **argv, const RunSteps *steps);
