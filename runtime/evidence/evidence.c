/* Chooses and combines the estimators. Each finds the integral of prior times likelihood as they are written;
 * the prior's own mass is divided out at the end. */
#include "funnel/evidence.h"

#include "runtime/evidence/from_sample.h"
#include "runtime/evidence/modes.h"
#include "runtime/evidence/nested.h"
#include "runtime/evidence/prior_mass.h"
#include "runtime/evidence/tempering.h"
#include "runtime/support/error.h"

#include <math.h>

static const double USUAL_SE = 0.01, USUAL_PARTICLE_SE = 0.025;
static const double LEAST_SE = 1e-6, ROUNDING = 1e-13;        /* no error is stated as smaller */
static const double ASKED_SECONDS = 3000, OTHER_SECONDS = 60; /* for particles: if named, and if not */

typedef struct {
    Job *job;
    funnel_evidence_options options;
    Sample sample;
    bool has_sample, searched, mode_missed;
    Estimate mass, estimates[FUNNEL_EVIDENCE_ALL];
    bool done[FUNNEL_EVIDENCE_ALL];
} Study;

static double wanted_se(const Study *study, double usual) {
    return study->options.wanted_se ? study->options.wanted_se : usual;
}

static Sample *posterior(Study *study) {
    if (!study->has_sample) study->sample = sample_new(study->job, 1, 0);
    study->has_sample = true;
    return &study->sample;
}

static Path start_path(Study *study) {
    return path_new(study->job, prior_is_drawn_exactly(study->job->density) ? NULL : posterior(study));
}

static Estimate by_smc(Study *study, double seconds) {
    Schedule schedule = schedule_new(study->job, start_path(study), seconds);
    return estimate_by_smc(study->job, &schedule, wanted_se(study, USUAL_PARTICLE_SE), NULL);
}

static Estimate by_ais(Study *study, double seconds) {
    Schedule schedule = schedule_new(study->job, start_path(study), seconds);
    return estimate_by_ais(study->job, &schedule, wanted_se(study, USUAL_PARTICLE_SE), seconds);
}

static Estimate by_nested(Study *study, double seconds) {
    Path path = start_path(study);
    return estimate_by_nested(study->job, &path, study->options.wanted_se, seconds);
}

static const struct {
    const char *name;
    SampleEstimator *from_sample;
    Estimate (*from_particles)(Study *study, double seconds);
} METHODS[FUNNEL_EVIDENCE_ALL] = {
    [FUNNEL_EVIDENCE_BRIDGE] = {"bridge", .from_sample = estimate_by_bridge},
    [FUNNEL_EVIDENCE_THAMES] = {"thames", .from_sample = estimate_by_thames},
    [FUNNEL_EVIDENCE_IMPORTANCE] = {"importance", .from_sample = estimate_by_importance},
    [FUNNEL_EVIDENCE_CHIB] = {"chib", .from_sample = estimate_by_chib},
    [FUNNEL_EVIDENCE_LENK] = {"lenk", .from_sample = estimate_by_lenk},
    [FUNNEL_EVIDENCE_HARMONIC] = {"harmonic", .from_sample = estimate_by_harmonic_mean},
    [FUNNEL_EVIDENCE_SMC] = {"smc", .from_particles = by_smc},
    [FUNNEL_EVIDENCE_AIS] = {"ais", .from_particles = by_ais},
    [FUNNEL_EVIDENCE_NESTED] = {"nested", .from_particles = by_nested},
};

/* Only the method that was asked for, or the default's first, may lengthen the chains. */
static Estimate from_posterior(Study *study, funnel_evidence_method method) {
    bool leads = !study->has_sample;
    Estimate estimate = estimate_from_sample(study->job, METHODS[method].from_sample, posterior(study),
                                             leads ? wanted_se(study, USUAL_SE) : INFINITY);
    if (method == FUNNEL_EVIDENCE_HARMONIC) estimate.value += study->mass.value; /* it needs no mass */
    if (estimate.problem) return estimate;
    if (!study->searched) study->mode_missed = modes_missed(study->job, &study->sample);
    study->searched = true;
    if (study->mode_missed)
        estimate.problem = "The posterior seems to have another mode, which the chains did not visit.";
    return estimate;
}

static Estimate *estimate(Study *study, funnel_evidence_method method) {
    Estimate *found = study->estimates + method;
    if (study->done[method]) return found;
    study->done[method] = true;
    if (!study->job->size) {
        double log_likelihood;
        *found = (Estimate){
            worker_evaluate(study->job->workers, study->job->workers->position, 1, &log_likelihood, NULL), 0,
            NULL};
    } else {
        *found = METHODS[method].from_sample
                     ? from_posterior(study, method)
                     : METHODS[method].from_particles(study, method == study->options.method ? ASKED_SECONDS
                                                                                             : OTHER_SECONDS);
    }
    found->se = hypot(found->se, LEAST_SE + ROUNDING * fabs(found->value));
    if (!found->problem && !isfinite(found->value)) found->problem = "The estimate is not finite.";
    return found;
}

static funnel_evidence_method choose(Study *study) {
    Estimate *bridge = estimate(study, FUNNEL_EVIDENCE_BRIDGE),
             *thames = estimate(study, FUNNEL_EVIDENCE_THAMES);
    if (study->mass.problem || (!bridge->problem && estimates_agree(*bridge, *thames)))
        return FUNNEL_EVIDENCE_BRIDGE;
    const char *doubt = bridge->problem;
    if (!doubt) bridge->problem = "Bridge sampling and THAMES disagree.";
    Estimate *smc = estimate(study, FUNNEL_EVIDENCE_SMC);
    if (smc->problem) return FUNNEL_EVIDENCE_BRIDGE;
    bool agree = estimates_agree(*bridge, *smc);
    if (agree && !doubt) {
        bridge->problem = NULL;
        return FUNNEL_EVIDENCE_BRIDGE;
    }
    /* Chains that miss mass make the bridge too low, so a higher one shows that tempering missed some. */
    if (!agree && bridge->value > smc->value && !study->sample.problem)
        smc->problem = "Bridge sampling found more mass than tempering did.";
    return FUNNEL_EVIDENCE_SMC;
}

static funnel_estimate report(const Study *study, funnel_evidence_method method) {
    Estimate net = estimate_ratio(study->estimates[method], study->mass);
    return (funnel_estimate){METHODS[method].name, net.value, net.se, net.problem};
}

static void run_study(Job *job, void *context, void *result) {
    Study *study = context;
    study->job = job;
    funnel_evidence *evidence = result;
    funnel_evidence_method asked = study->options.method;
    prior_refuse_improper(job);
    evidence->has_likelihood = job->density->parts.has_likelihood;
    if (evidence->has_likelihood && job->size) study->mass = prior_mass(job, wanted_se(study, USUAL_SE) / 2);
    study->mass.problem = prior_doubt(job);
    funnel_evidence_method chosen =
        asked == FUNNEL_EVIDENCE_DEFAULT || asked == FUNNEL_EVIDENCE_ALL ? choose(study) : asked;
    for (funnel_evidence_method method = FUNNEL_EVIDENCE_BRIDGE; method < FUNNEL_EVIDENCE_ALL; method++) {
        if (asked == method || asked == FUNNEL_EVIDENCE_ALL) estimate(study, method);
        if (study->done[method]) evidence->estimates[evidence->estimate_count++] = report(study, method);
    }
    evidence->result = report(study, chosen);
    evidence->log_prior_mass = study->mass.value;
    evidence->prior_mass_se = study->mass.se;
    evidence->evaluations = job_evaluations(job);
}

static funnel_status check(const Density *density, const funnel_evidence_options *options,
                           funnel_error *error) {
    if ((unsigned)options->method > FUNNEL_EVIDENCE_ALL)
        return error_set(error, FUNNEL_BAD_USAGE, "there is no such method");
    if (!(options->wanted_se >= 0))
        return error_set(error, FUNNEL_BAD_USAGE, "the wanted error must not be negative");
    if (!density->parts.tempered || !density->logp_grad)
        return error_set(error, FUNNEL_BAD_USAGE,
                         "evidence needs a model's density with FUNNEL_EVIDENCE_NEEDS");
    return FUNNEL_OK;
}

funnel_evidence *funnel_evidence_new(const funnel_density *density, const funnel_evidence_options *options,
                                     funnel_error *error) {
    Study study = {.options = options ? *options : (funnel_evidence_options){0}};
    if (check(density, &study.options, error)) return NULL;
    Job job = {.density = density,
               .seed = study.options.seed,
               .threads = study.options.threads,
               .init = study.options.init,
               .error = error};
    return job_produce(&job, sizeof(funnel_evidence), run_study, &study);
}

void funnel_evidence_free(funnel_evidence *evidence) {
    job_free_result(evidence);
}
