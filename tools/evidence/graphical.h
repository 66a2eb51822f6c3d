/* mcmc-evidence --graphical: the model file reports the observations and the settings of the prior. */
#pragma once

#include "tools/evidence/estimates.h"

typedef struct {
    int prior, method; /* -1 unless given */
} GraphicalArguments;

#define GRAPHICAL_ARGUMENTS_DEFAULT ((GraphicalArguments){-1, -1})

extern const Option graphical_options[];

/* Exits if the options do not go together. */
bool graphical_is_wanted(const GraphicalArguments *graphical, const EvidenceArguments *arguments,
                         bool has_init);

/* As evidence_of. */
funnel_evidence *graphical_evidence_of(const funnel_model *model, const GraphicalArguments *graphical,
                                       EvidenceArguments *arguments, funnel_error *error);
