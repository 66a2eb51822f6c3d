/* Why chains fail to agree: separate modes, a direction that nothing pins down, or a run to infinity. */
#include "runtime/diagnostics/findings.h"

#include <math.h>

static const double SETTLED_RHAT = 1.2;  /* of one chain's halves */
static const double RIDGE_SHARE = 0.003; /* of a variable's variance that is left, given some others */
static const double LEAST_PART = 0.03;   /* a smaller standardised coefficient is left out of a combination */
static const double RUNAWAY = 1e100;
static const double VAST_SD = 1e8, UNSETTLED_RHAT = 1.05; /* together, these too mean a runaway */
enum { MOST_EXAMINED = 32 };

const char MODES_ADVICE[] =
    "If the modes are mirror images, as when labels or signs can swap, rule out all but one with `ordered` "
    "or a bound. Otherwise use the sampler smc, or a tempering program.";

static size_t examined(const Suspects *suspects) {
    return suspects->count < MOST_EXAMINED ? suspects->count : MOST_EXAMINED;
}

/* Whether two chains have each settled, with no overlap; gives their medians. */
static bool chains_lie_apart(const Findings *findings, size_t column, double medians[2]) {
    funnel_draws all = draws_column(&findings->input->values, column, findings->arena), one = all;
    funnel_summary lowest = {.q95 = INFINITY}, highest = {.q5 = -INFINITY};
    size_t settled = 0;
    one.chain_count = 1;
    for (size_t chain = 0; chain < all.chain_count; chain++) {
        one.chains = all.chains + chain;
        funnel_summary summary = findings_summarise(findings, &one);
        if (!(summary.rhat < SETTLED_RHAT && summary.ess_bulk > 30)) continue;
        settled++;
        if (summary.q95 < lowest.q95) lowest = summary;
        if (summary.q5 > highest.q5) highest = summary;
    }
    medians[0] = lowest.q50;
    medians[1] = highest.q50;
    return 2 * settled > all.chain_count && lowest.q95 < highest.q5;
}

bool explain_separate_modes(Findings *findings, const Suspects *suspects) {
    Suspects split = {0};
    double medians[2], first[2] = {0};
    for (size_t i = 0; i < examined(suspects); i++) {
        if (!chains_lie_apart(findings, suspects->items[i].column, medians)) continue;
        if (!split.count) first[0] = medians[0], first[1] = medians[1];
        LIST_PUSH(findings->arena, split, suspects->items[i]);
    }
    if (!split.count) return false;
    const char *names = suspects_name(&split, findings->arena);
    findings_add(
        findings, CURE_NONE,
        "The chains have settled in separate modes of %s: one has %s near %.4g and another near %.4g (R-hat "
        "%.3g), so the share of each mode is unknown. %s",
        names, split.items[0].name, first[0], first[1], split.items[0].badness, MODES_ADVICE);
    return true;
}

static double correlation(const Findings *findings, size_t a, size_t b) {
    const funnel_draws *values = &findings->input->values;
    const funnel_summary *x = &findings->summaries[a], *y = &findings->summaries[b];
    double sum = 0;
    for (size_t chain = 0; chain < values->chain_count; chain++)
        for (size_t draw = 0; draw < values->draw_count; draw++)
            sum += (draws_at(values, chain, draw, a) - x->mean) / x->sd *
                   ((draws_at(values, chain, draw, b) - y->mean) / y->sd);
    return sum / (double)(values->chain_count * values->draw_count - 1);
}

/* The weights are those of the standardised variables. */
static void report_ridge(Findings *findings, const Suspect *members, const double *weights, size_t count) {
    Suspects involved = {0};
    const char *formula = "";
    double unit = 0;
    for (size_t i = 0; i < count; i++) {
        if (fabs(weights[i]) < LEAST_PART) continue;
        double coefficient = weights[i] / findings->summaries[members[i].column].sd;
        if (!involved.count) unit = coefficient;
        double size = fabs(coefficient / unit);
        formula = arena_format(findings->arena, "%s%s%s%s", formula,
                               !involved.count          ? ""
                               : coefficient / unit > 0 ? " + "
                                                        : " - ",
                               fabs(size - 1) < 0.05 ? "" : arena_format(findings->arena, "%.2g ", size),
                               members[i].name);
        LIST_PUSH(findings->arena, involved, (Suspect){.column = members[i].column, .name = members[i].name});
    }
    findings_add(
        findings, CURE_NONE,
        "The chains wander in %s while %s stays almost fixed: the model identifies that combination, but "
        "hardly or not at all its parts, and the posterior may be improper. Remove one of them, or give "
        "them informative priors.",
        suspects_name(&involved, findings->arena), formula);
}

/* Makes each variable in turn uncorrelated with those before it, until one has almost nothing left. */
bool explain_ridge(Findings *findings, const Suspects *suspects) {
    Suspect members[MOST_EXAMINED];
    double basis[MOST_EXAMINED][MOST_EXAMINED] = {0}; /* unit-variance combinations of the members */
    size_t count = 0;
    for (size_t column = 0; column < findings->input->continuous_count && count < MOST_EXAMINED; column++)
        for (size_t i = 0; i < examined(suspects); i++)
            if (suspects->items[i].column == column && isfinite(suspects->items[i].badness))
                members[count++] = suspects->items[i];
    for (size_t k = 0; k < count; k++) {
        double correlations[MOST_EXAMINED], left = 1;
        for (size_t j = 0; j < k; j++)
            correlations[j] = correlation(findings, members[j].column, members[k].column);
        basis[k][k] = 1;
        for (size_t i = 0; i < k; i++) {
            double part = 0;
            for (size_t j = 0; j <= i; j++) part += basis[i][j] * correlations[j];
            for (size_t j = 0; j <= i; j++) basis[k][j] -= part * basis[i][j];
            left -= part * part;
        }
        /* Many slow variables fit one another by chance, so a longer combination must fit more closely. */
        if (k && left < RIDGE_SHARE / (double)(k * k)) {
            report_ridge(findings, members, basis[k], k + 1);
            return true;
        }
        for (size_t j = 0; j <= k; j++) basis[k][j] /= sqrt(left);
    }
    return false;
}

/* A program that never moves stays at a start of zero, which is no such sign. */
static bool has_run_off(const Findings *findings, const funnel_summary *summary) {
    double size = fabs(summary->q50);
    if (size == 0) return !findings->input->written_program;
    return size > RUNAWAY || size < 1 / RUNAWAY || (summary->sd > VAST_SD && summary->rhat > UNSETTLED_RHAT);
}

/* This explains other problems, so it rules out no cure of theirs. */
void explain_runaways(Findings *findings) {
    const DiagnosisInput *input = findings->input;
    Suspects runaways = {0};
    for (size_t column = 0; column < input->continuous_count; column++)
        if (!(input->value_is_fixed && input->value_is_fixed[column]) &&
            has_run_off(findings, &findings->summaries[column]))
            LIST_PUSH(findings->arena, runaways, (Suspect){column, 0, input->values.names[column]});
    if (runaways.count)
        findings_add(
            findings, CURE_MORE_DRAWS,
            "The draws of %s have run off towards zero or infinity, as they do when the posterior is "
            "improper. Unless such sizes are expected, give each a proper prior.",
            suspects_name(&runaways, findings->arena));
}
