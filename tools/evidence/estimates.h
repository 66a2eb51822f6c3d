/* What mcmc-evidence and mcmc-compare share. */
#pragma once

#include "funnel/evidence.h"
#include "tools/common/options.h"

#include <jansson.h>

typedef struct {
    int method; /* a funnel_evidence_method */
    double se;
    size_t seed, threads;
} EvidenceArguments;

#define EVIDENCE_ARGUMENTS_DEFAULT ((EvidenceArguments){.seed = SIZE_MAX})

extern const Option evidence_options[];

/* Puts a fresh seed into the arguments if they have none. `init` may be null. Returns null on failure. */
funnel_evidence *evidence_of(const funnel_model *model, EvidenceArguments *arguments, const double *init,
                             funnel_error *error);

/* "log_evidence", "se", "method", "trusted" and "problems". */
json_t *estimate_json(const funnel_estimate *estimate);

/* Decimals that show two digits of a standard error. */
int decimals_for(double se);
