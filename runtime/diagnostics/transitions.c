/* The checks on how the sampler moved: divergences, energy, stuck stretches, rejections and weights. */
#include "runtime/diagnostics/findings.h"
#include "runtime/diagnostics/pareto.h"

#include <math.h>

static const double LEAST_BFMI = 0.3, ENERGY_ESS_PER_CHAIN = 100;
static const double TAIL_SHARE = 0.05;      /* the draws beyond q5 or q95 */
static const double STARVED_RATIO = 0.05;   /* acceptance in a tail over acceptance in all */
static const double EXPECTED_ACCEPTED = 10; /* fewer in a tail could fall that low by chance */
static const double MOST_VIOLATIONS = 1e-3, MOST_DRIFT_ERRORS = 4; /* the first is per flip */
enum { SHORTEST_STRETCH = 20, STRETCH_PARTS = 50 };

typedef struct {
    size_t chain, draw;
} Place;

/* Scores -2, -0.5, 0.5 and 2 between the quantiles: mean 0 and variance 0.625, whatever the distribution. */
static double side_score(const funnel_summary *summary, double value) {
    if (value < summary->q50) return value < summary->q5 ? -2 : -0.5;
    return value > summary->q95 ? 2 : value > summary->q50 ? 0.5 : 0;
}

static const char *divergence_region(const Findings *findings, const Place *places, size_t count) {
    const DiagnosisInput *input = findings->input;
    double limit = sqrt(2 * log(40 * (double)input->continuous_count));
    Suspects suspects = {0};
    for (size_t column = 0; column < input->continuous_count; column++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += side_score(&findings->summaries[column],
                              draws_at(&input->values, places[i].chain, places[i].draw, column));
        double z = sum / sqrt(0.625 * (double)count);
        if (fabs(z) < limit) continue;
        const char *name =
            arena_format(findings->arena, "%s %s", z < 0 ? "low" : "high", input->values.names[column]);
        LIST_PUSH(findings->arena, suspects, (Suspect){column, fabs(z), name});
    }
    if (!suspects.count) return "No variable stands out among them.";
    return arena_format(findings->arena, "They gather at %s.", suspects_name(&suspects, findings->arena));
}

static void check_divergences(Findings *findings) {
    funnel_draws divergent = findings_statistic(findings, "divergent__");
    LIST(Place) places = {0};
    for (size_t chain = 0; chain < divergent.chain_count; chain++)
        for (size_t draw = 0; draw < divergent.draw_count; draw++)
            if (draws_at(&divergent, chain, draw, 0) != 0)
                LIST_PUSH(findings->arena, places, (Place){chain, draw});
    if (!places.count) return;
    findings_add(findings, CURE_CAUTION,
                 "%zu of %zu transitions diverged, so part of the posterior may be missing. %s %s",
                 places.count, divergent.chain_count * divergent.draw_count,
                 divergence_region(findings, places.items, places.count),
                 findings_advice(findings, "Try smaller steps, or the default sampler.",
                                 "Try a prior that keeps scales away from zero and infinity, and declare any "
                                 "bound with `param` instead of writing it into the density."));
}

static double bfmi(const funnel_draws *energy, size_t chain) {
    double mean = 0, steps = 0, spread = 0;
    for (size_t draw = 0; draw < energy->draw_count; draw++) mean += draws_at(energy, chain, draw, 0);
    mean /= (double)energy->draw_count;
    for (size_t draw = 0; draw < energy->draw_count; draw++) {
        double level = draws_at(energy, chain, draw, 0);
        double step = draw ? level - draws_at(energy, chain, draw - 1, 0) : 0;
        steps += step * step;
        spread += (level - mean) * (level - mean);
    }
    return steps / spread;
}

/* A low E-BFMI means a slow walk between energy levels. A run that is long enough makes up for it. */
static void check_energy(Findings *findings) {
    funnel_draws energy = findings_statistic(findings, "energy__");
    double least = INFINITY;
    for (size_t chain = 0; chain < energy.chain_count; chain++) least = fmin(least, bfmi(&energy, chain));
    if (least >= LEAST_BFMI) return;
    funnel_summary summary = findings_summarise(findings, &energy);
    double ess = fmin(summary.ess_bulk, summary.ess_tail),
           needed = ENERGY_ESS_PER_CHAIN * (double)energy.chain_count;
    if (!(ess < needed)) return;
    findings_add(
        findings, CURE_MORE_DRAWS,
        "The sampler moves slowly between energy levels (E-BFMI %.2g, under %.1f, and the energy has an ESS "
        "of %.0f), so the tails may be missing. This is typical of a funnel: run longer, and write "
        "hierarchical priors with `~` so that the default sampler can rescale them.",
        least, LEAST_BFMI, floor(ess));
    findings_want_length(findings, 1.1 * needed / ess);
}

static bool repeats_last(const DiagnosisInput *input, size_t chain, size_t draw) {
    for (size_t column = 0; column < input->continuous_count; column++)
        if (draws_at(&input->values, chain, draw, column) !=
            draws_at(&input->values, chain, draw - 1, column))
            return false;
    return true;
}

static const char *oddest_value(const Findings *findings, Place place) {
    const DiagnosisInput *input = findings->input;
    size_t oddest = 0;
    double most = 0;
    for (size_t column = 0; column < input->continuous_count; column++) {
        const funnel_summary *summary = &findings->summaries[column];
        double distance =
            fabs(draws_at(&input->values, place.chain, place.draw, column) - summary->mean) / summary->sd;
        if (distance > most) most = distance, oddest = column;
    }
    return arena_format(findings->arena, "%s = %.4g", input->values.names[oddest],
                        draws_at(&input->values, place.chain, place.draw, oddest));
}

/* A stretch counts if it is a fair part of its chain, and twice what the run's rate of repeats can explain.
 */
static void check_stretches(Findings *findings) {
    const DiagnosisInput *input = findings->input;
    size_t length = input->values.draw_count, longest = 0, repeats = 0;
    Place end = {0};
    for (size_t chain = 0; input->continuous_count && chain < input->values.chain_count; chain++)
        for (size_t draw = 1, stretch = 1; draw < length; draw++) {
            stretch = repeats_last(input, chain, draw) ? stretch + 1 : 1;
            repeats += stretch > 1;
            if (stretch > longest) longest = stretch, end = (Place){chain, draw};
        }
    if (longest < length && (longest < SHORTEST_STRETCH || longest < length / STRETCH_PARTS)) return;
    double draws = (double)(input->values.chain_count * length);
    double by_chance = log(FALSE_ALARM_RATE / draws) / log((double)repeats / draws);
    if (longest < length && (double)longest < 2 * by_chance) return;
    findings_add(
        findings, CURE_CAUTION, "Chain %zu was stuck for %zu draws from draw %zu, at %s. %s", end.chain + 1,
        longest, end.draw + 2 - longest, oddest_value(findings, end),
        findings_advice(
            findings,
            "The steps are too large there: try smaller or random step sizes, or the default sampler.",
            "The density is far sharper there than elsewhere: try a prior that keeps away from it."));
}

/* The mean acceptance of draws in the lower and in the upper tail of a variable. */
static void tail_acceptance(const Findings *findings, const funnel_draws *rejection, size_t column,
                            double rates[2]) {
    const funnel_summary *summary = &findings->summaries[column];
    double accepted[2] = {0}, counts[2] = {0};
    for (size_t chain = 0; chain < rejection->chain_count; chain++)
        for (size_t draw = 0; draw < rejection->draw_count; draw++) {
            double value = draws_at(&findings->input->values, chain, draw, column);
            if (value > summary->q5 && value < summary->q95) continue;
            int side = value > summary->q5;
            accepted[side] += 1 - draws_at(rejection, chain, draw, 0);
            counts[side]++;
        }
    for (int side = 0; side < 2; side++) rates[side] = accepted[side] / counts[side];
}

/* Where nearly all proposals fail, the chain can hardly leave, and so it hardly ever gets further in. */
static void check_rejections(Findings *findings) {
    funnel_draws rejection = findings_statistic(findings, "rejection__");
    if (!rejection.column_count) return;
    double overall = 1 - findings_summarise(findings, &rejection).mean, least = INFINITY;
    if (!(overall * TAIL_SHARE * (double)(rejection.chain_count * rejection.draw_count) >= EXPECTED_ACCEPTED))
        return;
    size_t worst = 0;
    int worst_side = 0;
    for (size_t column = 0; column < findings->input->continuous_count; column++) {
        double rates[2];
        if (findings->summaries[column].undefined) continue;
        tail_acceptance(findings, &rejection, column, rates);
        for (int side = 0; side < 2; side++)
            if (rates[side] < least) least = rates[side], worst = column, worst_side = side;
    }
    if (least >= STARVED_RATIO * overall) return;
    const char *name = findings->input->values.names[worst];
    findings_add(
        findings, CURE_NONE,
        "%s %s is not being reached: with %s %s %.3g only %.2g%% of the proposals are accepted, against "
        "%.2g%% in all. The steps are too large there: try random step sizes, slice sampling, or the "
        "default sampler.",
        worst_side ? "High" : "Low", name, name, worst_side ? "above" : "below",
        worst_side ? findings->summaries[worst].q95 : findings->summaries[worst].q5, 100 * least,
        100 * overall);
}

static void check_weights(Findings *findings) {
    funnel_draws weights = findings_statistic(findings, "log_weight__");
    if (!weights.column_count) return;
    size_t count = weights.chain_count * weights.draw_count;
    double *logs = ARENA_NEW(findings->arena, double, count), k;
    for (size_t i = 0; i < count; i++)
        logs[i] = draws_at(&weights, i / weights.draw_count, i % weights.draw_count, 0);
    if (pareto_smooth(logs, count, 1, NULL, &k, NULL)) findings_no_memory(findings);
    if (k > pareto_k_limit(count))
        findings_add(findings, CURE_NONE,
                     "A few annealing runs hold most of the weight (Pareto k %.2f, over %.2f). Use more "
                     "temperatures, or more updates at each.",
                     k, pareto_k_limit(count));
}

/* A log of FBM's commands keeps every iteration, not only draws from the target. */
static void check_tempered(Findings *findings) {
    funnel_draws beta = findings_statistic(findings, "inverse_temperature__");
    funnel_draws weight = findings_statistic(findings, "annealing_weight__");
    if ((beta.column_count && findings_summarise(findings, &beta).mean != 1) ||
        (weight.column_count && findings_summarise(findings, &weight).mean != 0))
        findings_add(findings, CURE_NONE,
                     "Some draws are tempered or weighted, which these summaries ignore. Use dist-est.");
}

static void check_violations(Findings *findings) {
    funnel_draws violations = findings_statistic(findings, "violations__"),
                 flips = findings_statistic(findings, "flips__");
    if (!violations.column_count || !flips.column_count) return;
    double share = findings_summarise(findings, &violations).mean / findings_summarise(findings, &flips).mean;
    if (share > MOST_VIOLATIONS)
        findings_add(
            findings, CURE_NONE,
            "The rate of flips broke its bound %.2g times in 1,000 flips, which biases the draws. The "
            "gradient changes too abruptly for zigzag: use the default sampler.",
            1000 * share);
}

static void check_inner_chains(Findings *findings) {
    funnel_draws drift = findings_statistic(findings, "inner_drift__");
    if (!drift.column_count) return;
    funnel_summary summary = findings_summarise(findings, &drift);
    if (fabs(summary.mean) > MOST_DRIFT_ERRORS * summary.mcse)
        findings_add(findings, CURE_CAUTION,
                     "The inner chains on the suspect parameters were still moving towards their target when "
                     "they ended, so the draws of those parameters are biased.");
}

void check_transitions(Findings *findings) {
    check_divergences(findings);
    check_energy(findings);
    check_stretches(findings);
    check_rejections(findings);
    check_weights(findings);
    check_violations(findings);
    check_inner_chains(findings);
    check_tempered(findings);
}
