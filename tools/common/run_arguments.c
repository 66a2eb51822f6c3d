#include "tools/common/run_arguments.h"

#include <stdlib.h>

#define FIELD(name) offsetof(RunArguments, name)

const Option run_options[] = {
    {"chains", 0, OPTION_COUNT, FIELD(sample.chains), "N", "run N chains (default 4)"},
    {"draws", 0, OPTION_COUNT, FIELD(sample.draws), "N",
     "save N draws per chain (default 1000, or more if needed)"},
    {"ess", 0, OPTION_NUMBER, FIELD(sample.ess), "N", "draw until every effective sample size reaches N"},
    {"warmup", 0, OPTION_WHOLE, FIELD(warmup), "N", "warm up for N iterations (default: until adapted)"},
    {"thin", 0, OPTION_COUNT, FIELD(sample.thin), "N", "save one iteration in N"},
    {"seed", 0, OPTION_WHOLE, FIELD(seed), "N",
     "make the run repeatable (default: a new seed, which is shown)"},
    {"threads", 0, OPTION_COUNT, FIELD(sample.threads), "N",
     "use at most N threads; the draws do not depend on it"},
    {"init", 0, OPTION_TEXT, FIELD(init), "POINT", "start at \"v=0 x1=1\", or at the values in a JSON file"},
    {"sampler", 0, OPTION_TEXT, FIELD(sample.sampler), "PROGRAM",
     "run a sampler program in place of the default"},
    {"influence", 0, OPTION_TEXT, FIELD(influence), "X",
     "weigh the model's `suspect` block by X, from 0 (cut) to 1"},
    {"keep", 0, OPTION_TEXT, FIELD(sample.keep), "NAMES", "save only these, as in \"mu tau theta[2]\""},
    {0},
};

uint64_t run_fresh_seed(void) {
    return arc4random_uniform(1000000000);
}

funnel_sample_options run_sample_options(const RunArguments *arguments) {
    funnel_sample_options options = arguments->sample;
    options.seed = arguments->seed == RUN_NOT_GIVEN ? run_fresh_seed() : arguments->seed;
    if (arguments->warmup != RUN_NOT_GIVEN)
        options.warmup = arguments->warmup ? arguments->warmup : FUNNEL_NO_WARMUP;
    if (!arguments->influence) return options;
    static char sampler[64];
    if (options.sampler) command_misused("--influence has a sampler of its own, so it cannot take --sampler");
    if (!*arguments->influence ||
        snprintf(sampler, sizeof sampler, "cut %s", arguments->influence) >= (int)sizeof sampler)
        command_misused("--influence takes a number from 0 to 1");
    options.sampler = sampler;
    return options;
}
