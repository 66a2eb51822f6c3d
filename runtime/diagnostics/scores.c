/* The score identities as a test. They catch chains that agree with each other and all miss the same region.
 */
#include "runtime/diagnostics/findings.h"
#include "runtime/diagnostics/identities.h"
#include "runtime/diagnostics/series.h"
#include "runtime/special/special.h"

#include <math.h>

static const double LEAST_COUPLING = 0.5; /* of a coordinate that is taken to set the scale of others */
static const double LEAST_ESS = 25;       /* with less, a standard error means nothing */
static const double SIDE_Z = 2;           /* a shift that says which side is missing */
static const double CLEAR_FAILURE = 1.5;  /* below this multiple of the limit, a longer run decides */
enum {
    FEWEST_DRAWS = 300,
    MOST_SCALES = 3,
    DRAWS_PER_REGRESSOR = 20,
    MOST_CONVERTED = 20000,
    MOST_PROBED = 8
};

typedef struct {
    Identities identities;
    Summariser summariser;
    double *shift, *spread;
} Tester;

typedef struct {
    double shift_z, spread_z;
    bool flat;
} Outcome;

/* Mean over standard error. Spread series are far from symmetric, so the ratio is corrected for skewness by
 * Hall's transformation (1992), but never enlarged by it, and then taken from Student's scale to the normal.
 */
static double z_score(Tester *tester, const double *series) {
    funnel_summary summary = series_moments(&tester->summariser, series);

    if (summary.undefined) return 0;
    size_t count = tester->summariser.count;
    double ess = fmin(pow(summary.sd / summary.mcse, 2), (double)count), skewness = 0;
    if (ess < LEAST_ESS) return 0;
    for (size_t i = 0; i < count; i++) {
        double standard = (series[i] - summary.mean) / summary.sd;
        skewness += standard * standard * standard / (double)count;
    }
    double ratio = summary.mean / summary.sd, bend = fmin(skewness * ratio / 3, 0);
    ratio *= bend > -1 ? 1 + bend + bend * bend / 3 : 1.0 / 3;
    return copysign(sqrt(ess * log1p(ratio * ratio)), ratio);
}

static bool is_constant(const double *series, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (series[i] != series[0]) return false;
    return true;
}

static Outcome test_coordinate(Tester *tester, size_t coordinate, bool non_centred) {
    size_t count = tester->summariser.count;
    identities_series(&tester->identities, coordinate, non_centred, tester->shift, tester->spread);
    Outcome outcome = {z_score(tester, tester->shift), z_score(tester, tester->spread), false};
    if (tester->shift[0] == 0 && is_constant(tester->shift, count)) {
        series_gather(tester->identities.positions, coordinate, 1, tester->spread);
        outcome.flat = !is_constant(tester->spread, count);
    }
    return outcome;
}

/* The few coordinates that most look like scales of others, if there are draws enough for the regression. */
static bool *find_scales(const Identities *identities, Arena *arena) {
    const funnel_draws *scores = identities->scores;
    bool *is_scale = ARENA_NEW(arena, bool, scores->column_count);
    if (scores->column_count * DRAWS_PER_REGRESSOR > scores->chain_count * scores->draw_count)
        return is_scale;
    for (int found = 0; found < MOST_SCALES; found++) {
        double most = LEAST_COUPLING;
        bool *best = NULL;
        for (size_t j = 0; j < scores->column_count; j++)
            if (!is_scale[j] && identities->coupling[j] > most)
                most = identities->coupling[j], best = &is_scale[j];
        if (best) *best = true;
    }
    return is_scale;
}

static void report_missing(Findings *findings, Suspects *suspects, const Outcome *outcomes, double limit) {
    const char *names = suspects_name(suspects, findings->arena), *name = suspects->items[0].name;
    const Outcome *worst = &outcomes[suspects->items[0].column];
    const char *meaning = fabs(worst->shift_z) > SIDE_Z
                              ? arena_format(findings->arena, "%s %s is not being reached",
                                             worst->shift_z < 0 ? "low" : "high", name)
                              : arena_format(findings->arena, "the draws of %s are spread too %s", name,
                                             worst->spread_z > 0 ? "narrowly" : "widely");
    bool marginal = suspects->items[0].badness < CLEAR_FAILURE * limit;
    findings_add(
        findings, marginal ? CURE_MORE_DRAWS : CURE_CAUTION,
        "The draws of %s do not match the density's own gradient (%.1f standard errors off): %s. %s", names,
        suspects->items[0].badness, meaning,
        findings_advice(findings, "Try other step sizes, slice sampling, or the default sampler.",
                        "Run longer, and write hierarchical priors with `~` so that they can be rescaled."));
    findings_want_length(findings, 2);
}

/* The identities do not hold across a jump, so a failure there is no fault of the sampler's. */
static bool explained_by_jumps(const Findings *findings, const funnel_draws *positions, Suspects *suspects) {
    suspects_name(suspects, findings->arena);
    for (size_t i = 0; i < suspects->count && i < MOST_PROBED; i++)
        if (!density_jumps(findings, positions, suspects->items[i].column)) return false;
    return true;
}

static void test_identities(Findings *findings, const funnel_draws *positions, const funnel_draws *scores) {
    Arena *arena = findings->arena;
    size_t dim = scores->column_count, count = scores->chain_count * scores->draw_count;
    Tester tester = {.identities = identities_new(positions, scores, arena),
                     .shift = ARENA_NEW(arena, double, count),
                     .spread = ARENA_NEW(arena, double, count)};
    if (!summariser_init(&tester.summariser, scores->chain_count, scores->draw_count, NULL, arena))
        findings_no_memory(findings);
    const bool *is_scale = find_scales(&tester.identities, arena);
    double limit = -special_phi_inverse(FALSE_ALARM_RATE / (4 * (double)dim));
    Outcome *outcomes = ARENA_NEW(arena, Outcome, dim);
    Suspects missing = {0}, flat = {0};
    for (size_t j = 0; j < dim; j++) {
        if (!is_scale[j] && !(tester.identities.screen[j] > limit)) continue;
        outcomes[j] = test_coordinate(&tester, j, is_scale[j]);
        Suspect suspect = {j, fmax(fabs(outcomes[j].shift_z), fabs(outcomes[j].spread_z)),
                           positions->names[j]};
        if (outcomes[j].flat)
            LIST_PUSH(arena, flat, suspect);
        else if (suspect.badness > limit)
            LIST_PUSH(arena, missing, suspect);
    }
    if (flat.count && !explained_by_jumps(findings, positions, &flat))
        findings_add(
            findings, CURE_NONE,
            "The density does not fall off along %s, so the posterior is improper. Give each a proper prior.",
            suspects_name(&flat, arena));
    if (missing.count && !explained_by_jumps(findings, positions, &missing))
        report_missing(findings, &missing, outcomes, limit);
}

static funnel_draws new_table(const funnel_draws *like, size_t draw_count, size_t columns, Arena *arena) {
    const double **chains = ARENA_NEW(arena, const double *, like->chain_count);
    for (size_t chain = 0; chain < like->chain_count; chain++)
        chains[chain] = ARENA_NEW(arena, double, draw_count *columns);
    return (funnel_draws){chains, like->chain_count, draw_count, columns, columns, 1, like->names};
}

/* For a sampler without gradients: converts its positions to the density's coordinates, and scores them. */
static void score_positions(const Findings *findings, funnel_draws *positions, funnel_draws *scores) {
    const Density *density = findings->input->density;
    const funnel_draws *plain = &findings->input->positions;
    size_t stride = plain->chain_count * plain->draw_count / MOST_CONVERTED + 1,
           size = density->dim + density->discrete_count;
    *positions = new_table(plain, plain->draw_count / stride, size, findings->arena);
    *scores = new_table(plain, positions->draw_count, density->dim, findings->arena);
    positions->names = density->coordinate_names;
    double *row = ARENA_NEW(findings->arena, double, size);
    void *workspace = density->workspace_new(density);
    if (!workspace) findings_no_memory(findings);
    for (size_t chain = 0; chain < plain->chain_count; chain++)
        for (size_t draw = 0; draw < positions->draw_count; draw++) {
            double *position = (double *)positions->chains[chain] + draw * size;
            for (size_t j = 0; j < size; j++) position[j] = row[j] = draws_at(plain, chain, draw * stride, j);
            if (density->sites.count) density->sites.from_plain(workspace, row, position);
            density->logp_grad(workspace, position, (double *)scores->chains[chain] + draw * density->dim);
        }
    density->workspace_free(workspace);
}

void check_scores(Findings *findings) {
    const DiagnosisInput *input = findings->input;
    funnel_draws positions = input->positions, scores = input->scores;
    if (!positions.column_count) return;
    if (!scores.column_count && input->density && input->density->logp_grad)
        score_positions(findings, &positions, &scores);
    if (scores.column_count && scores.draw_count >= SERIES_MIN_DRAWS &&
        scores.chain_count * scores.draw_count >= FEWEST_DRAWS)
        test_identities(findings, &positions, &scores);
}
