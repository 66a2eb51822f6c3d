/* The checks on each variable's summary: is it defined, do the chains agree, and are there enough draws? */
#include "runtime/diagnostics/findings.h"
#include "runtime/special/special.h"

#include <math.h>

/* Vehtari and others (2021). */
static const double RHAT_GOAL = 1.01, ESS_PER_CHAIN = 100;

static const double RHAT_CEILING = 1.05;     /* no allowance for chance goes beyond this */
static const double FOLDED_EFFICIENCY = 0.6; /* ESS of |x - median| over the least ESS, under NUTS */
static const double DRIFT_RHAT = 1.5;
enum { HOPELESS_DRAWS = 4000, VALUES_PER_EXCEPTION = 1000 };

static double least_ess(const funnel_summary *summary) {
    return fmin(summary->ess_bulk, summary->ess_tail);
}

/* Constant and nearly constant values say nothing about mixing, unless they are parameters that should move.
 */
static bool is_judged(const Findings *findings, size_t column) {
    const funnel_summary *summary = &findings->summaries[column];
    const DiagnosisInput *input = findings->input;
    if (summary->undefined || (input->value_is_fixed && input->value_is_fixed[column])) return false;
    return column < input->continuous_count || summary->q5 != summary->q95;
}

static void check_defined(Findings *findings) {
    const DiagnosisInput *input = findings->input;
    Suspects broken = {0}, frozen = {0};
    for (size_t column = 0; column < input->values.column_count; column++) {
        const funnel_summary *summary = &findings->summaries[column];
        Suspect suspect = {.column = column, .name = input->values.names[column]};
        if (!summary->undefined || (input->value_is_fixed && input->value_is_fixed[column])) continue;
        if (isnan(summary->mean))
            LIST_PUSH(findings->arena, broken, suspect);
        else if (column < input->continuous_count)
            LIST_PUSH(findings->arena, frozen, suspect);
    }
    if (broken.count)
        findings_add(
            findings, CURE_NONE,
            "Some draws of %s are infinite or not a number, so no summary is defined. Check the definition "
            "for overflow or an argument out of range; for a parameter, the posterior may be improper.",
            suspects_name(&broken, findings->arena));
    if (frozen.count)
        findings_add(
            findings, CURE_CAUTION, "Every draw of %s is the same, so R-hat and ESS are undefined. %s",
            suspects_name(&frozen, findings->arena),
            findings_advice(findings, "Check that the program updates every variable, and try smaller steps.",
                            "Try another start, or rescale the variable."));
}

/* The upper quantile of chi-squared over its degrees of freedom (Wilson and Hilferty). */
static double chi_squared_ratio(double freedom, double tail) {
    double variance = 2 / (9 * freedom);
    return pow(1 - variance - special_phi_inverse(tail) * sqrt(variance), 3);
}

/* In a healthy run R-hat^2 - 1 is about (half chains / ESS) times a chi-squared ratio. */
static double rhat_limit(const funnel_draws *values, double ratio, double ess) {
    double chains = (double)values->chain_count, draws = chains * (double)values->draw_count;
    double limit = sqrt(1 + ratio * 2 * chains / (FOLDED_EFFICIENCY * fmin(ess, draws)));
    return fmin(fmax(limit, RHAT_GOAL), RHAT_CEILING);
}

static const char *depth_note(const Findings *findings) {
    funnel_draws saturated = findings_statistic(findings, "saturated__");
    double share = saturated.column_count ? findings_summarise(findings, &saturated).mean : 0;
    if (!(share > 0.1)) return "";
    return arena_format(
        findings->arena,
        " %.0f%% of the trajectories stopped at the length limit, which points to strong correlation.",
        100 * share);
}

/* Returns whether the problem is so gross that a small ESS goes without saying. */
static bool report_disagreement(Findings *findings, Suspects *suspects) {
    const char *names = suspects_name(suspects, findings->arena);
    if (explain_separate_modes(findings, suspects) || explain_ridge(findings, suspects)) return true;
    const funnel_draws *values = &findings->input->values;
    double rhat = suspects->items[0].badness;
    bool drifting = rhat > DRIFT_RHAT;
    const char *advice =
        drifting
            ? findings_advice(
                  findings,
                  "Either the steps are far too small or the posterior is improper: try the default sampler.",
                  "Draws that drift and never settle suggest that the posterior is improper: check that each "
                  "of these has a proper prior or is fixed by the data.")
            : findings_advice(findings, "Run longer, change the step sizes, or use the default sampler.",
                              "Run longer, or give a more informative prior.");
    findings_add(findings, drifting && values->draw_count >= HOPELESS_DRAWS ? CURE_NONE : CURE_MORE_DRAWS,
                 "The %s disagree about %s (R-hat %s%.3g; it should be near 1).%s %s",
                 values->chain_count > 1 ? "chains" : "two halves of the chain", names,
                 suspects->count > 1 ? "up to " : "", rhat, drifting ? "" : depth_note(findings), advice);
    return drifting;
}

static void report_shortage(Findings *findings, Suspects *suspects, double needed) {
    const char *names = suspects_name(suspects, findings->arena);
    findings_add(findings, CURE_MORE_DRAWS,
                 "There are too few effective draws of %s (ESS %s%.0f; at least %.0f are needed). %s", names,
                 suspects->count > 1 ? "down to " : "", floor(-suspects->items[0].badness), needed,
                 findings_advice(findings,
                                 "Run longer, repeat the updates more often, or use the default sampler.",
                                 "Run longer."));
}

void check_mixing(Findings *findings) {
    const DiagnosisInput *input = findings->input;
    const funnel_draws *values = &input->values;
    check_defined(findings);
    double chains = (double)values->chain_count, needed = ESS_PER_CHAIN * chains;
    double goal = fmax(fmax(needed, DIAGNOSIS_ESS_GOAL), input->wanted_ess);
    double ratio = chi_squared_ratio(2 * chains - 1, FALSE_ALARM_RATE / (double)(values->column_count + 1));
    Suspects disagreeing = {0}, short_of_draws = {0};
    size_t above_goal = 0;
    for (size_t column = 0; column < values->column_count; column++) {
        if (!is_judged(findings, column)) continue;
        const funnel_summary *summary = &findings->summaries[column];
        double ess = least_ess(summary);
        if (summary->rhat > rhat_limit(values, ratio, ess))
            LIST_PUSH(findings->arena, disagreeing, (Suspect){column, summary->rhat, values->names[column]});
        if (ess < needed)
            LIST_PUSH(findings->arena, short_of_draws, (Suspect){column, -ess, values->names[column]});
        if (ess < goal) findings_want_length(findings, 1.1 * goal / ess);
        above_goal += summary->rhat > RHAT_GOAL;
    }
    if (disagreeing.count || above_goal > values->column_count / VALUES_PER_EXCEPTION)
        findings_want_length(findings, 1.5);
    bool gross = disagreeing.count && report_disagreement(findings, &disagreeing);
    if (short_of_draws.count && !gross) report_shortage(findings, &short_of_draws, needed);
}
