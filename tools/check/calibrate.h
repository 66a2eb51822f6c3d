/* mcmc-check --calibrate. */
#pragma once

#include "funnel/sample.h"
#include "tools/common/model_arguments.h"

#include <jansson.h>

/* All zero gives the defaults. */
typedef struct {
    bool wanted, overwrite;
    size_t repeats;
    const char *plot;
    funnel_sample_options sample;
} CalibrateArguments;

extern const Option calibrate_options[];

/* Exits if an option needs --calibrate and that was not given, or is out of range. */
void calibrate_check_usage(const CalibrateArguments *arguments);

/* Prints the outcome, or adds it to the JSON result if there is one. Returns an exit status. */
int calibrate(const CalibrateArguments *arguments, const LoadedModel *loaded, uint64_t seed, json_t *result);
