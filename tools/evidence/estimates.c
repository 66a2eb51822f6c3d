#include "tools/evidence/estimates.h"

#include "tools/common/output_json.h"
#include "tools/common/run_arguments.h"

#include <math.h>

#define FIELD(name) offsetof(EvidenceArguments, name)

const Option evidence_options[] = {
    {"method", 0, OPTION_CHOICE, FIELD(method), FUNNEL_EVIDENCE_METHODS, "how to estimate the evidence"},
    {"se", 0, OPTION_NUMBER, FIELD(se), "X",
     "work until the log evidence has this standard error (default 0.01; 0.025 for smc and ais)"},
    {"seed", 0, OPTION_WHOLE, FIELD(seed), "N",
     "make the result repeatable (default: a new seed, which is shown)"},
    {"threads", 0, OPTION_COUNT, FIELD(threads), "N",
     "use at most N threads; the result does not depend on it"},
    {0},
};

funnel_evidence *evidence_of(const funnel_model *model, EvidenceArguments *arguments, const double *init,
                             funnel_error *error) {
    if (arguments->seed == SIZE_MAX) arguments->seed = run_fresh_seed();
    const funnel_density *density =
        funnel_model_density(model, FUNNEL_NON_CENTRED, FUNNEL_EVIDENCE_NEEDS, error);
    funnel_evidence_options options = {arguments->method, arguments->se, arguments->seed, arguments->threads,
                                       init};
    return density ? funnel_evidence_new(density, &options, error) : NULL;
}

json_t *estimate_json(const funnel_estimate *estimate) {
    return command_need(json_pack("{so so ss sb s[s*]}", "log_evidence",
                                  output_json_number(estimate->log_evidence), "se",
                                  output_json_number(estimate->se), "method", estimate->method, "trusted",
                                  !estimate->problem, "problems", estimate->problem));
}

int decimals_for(double se) {
    return se > 0 && se < 10 ? (int)fmin(6, 1 - floor(log10(se))) : 0;
}
