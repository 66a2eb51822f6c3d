/* The options of every command that samples. */
#pragma once

#include "funnel/sample.h"
#include "tools/common/options.h"

typedef struct {
    funnel_sample_options sample;
    size_t seed, warmup; /* RUN_NOT_GIVEN unless given, since 0 is a value */
    const char *init, *influence;
} RunArguments;

#define RUN_NOT_GIVEN SIZE_MAX
#define RUN_ARGUMENTS_DEFAULT ((RunArguments){.seed = RUN_NOT_GIVEN, .warmup = RUN_NOT_GIVEN})

extern const Option run_options[];

/* The library's options, with a fresh seed if none was given, and without `init` or `progress`. */
funnel_sample_options run_sample_options(const RunArguments *arguments);

/* A seed that is short enough to type again. */
uint64_t run_fresh_seed(void);
