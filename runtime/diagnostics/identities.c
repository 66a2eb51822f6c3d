#include "runtime/diagnostics/identities.h"

#include "runtime/diagnostics/findings.h"
#include "runtime/diagnostics/series.h"

#include <math.h>

enum { REGRESSION_SWEEPS = 3 };

/* Sums over the draws, for one coordinate. */
typedef struct {
    double score, score_squares, weighted_position;
    double spread, spread_squares;
    double others, others_squares, score_by_others; /* "others" is the sum of the other spread series */
} Sums;

static double spread_at(const Identities *identities, size_t chain, size_t draw, size_t j) {
    return (draws_at(identities->positions, chain, draw, j) - identities->centres[j]) *
               draws_at(identities->scores, chain, draw, j) +
           1;
}

static void sum_scores(const Identities *identities, Sums *sums) {
    const funnel_draws *scores = identities->scores;
    for (size_t chain = 0; chain < scores->chain_count; chain++)
        for (size_t draw = 0; draw < scores->draw_count; draw++)
            for (size_t j = 0; j < scores->column_count; j++) {
                double score = draws_at(scores, chain, draw, j);
                sums[j].score += score;
                sums[j].score_squares += score * score;
                sums[j].weighted_position += score * score * draws_at(identities->positions, chain, draw, j);
            }
}

static void sum_spreads(const Identities *identities, Sums *sums, double *spreads) {
    const funnel_draws *scores = identities->scores;
    for (size_t chain = 0; chain < scores->chain_count; chain++)
        for (size_t draw = 0; draw < scores->draw_count; draw++) {
            double total = 0;
            for (size_t j = 0; j < scores->column_count; j++)
                total += spreads[j] = spread_at(identities, chain, draw, j);
            for (size_t j = 0; j < scores->column_count; j++) {
                double others = total - spreads[j];
                sums[j].spread += spreads[j];
                sums[j].spread_squares += spreads[j] * spreads[j];
                sums[j].others += others;
                sums[j].others_squares += others * others;
                sums[j].score_by_others += others * draws_at(scores, chain, draw, j);
            }
        }
}

static double scatter(double sum, double squares, double count) {
    return fmax(squares - sum * sum / count, 0);
}

Identities identities_new(const funnel_draws *positions, const funnel_draws *scores, Arena *arena) {
    size_t dim = scores->column_count;
    double count = (double)(scores->chain_count * scores->draw_count);
    Identities identities = {positions, scores, ARENA_NEW(arena, double, dim), ARENA_NEW(arena, double, dim),
                             ARENA_NEW(arena, double, dim)};
    Sums *sums = ARENA_NEW(arena, Sums, dim);
    sum_scores(&identities, sums);
    for (size_t j = 0; j < dim; j++)
        if (sums[j].score_squares > 0)
            identities.centres[j] = sums[j].weighted_position / sums[j].score_squares;
    sum_spreads(&identities, sums, ARENA_NEW(arena, double, dim));
    for (size_t j = 0; j < dim; j++) {
        const Sums *s = &sums[j];
        double score_scatter = scatter(s->score, s->score_squares, count);
        identities.screen[j] = fmax(fabs(s->score) / sqrt(score_scatter),
                                    fabs(s->spread) / sqrt(scatter(s->spread, s->spread_squares, count)));
        identities.coupling[j] = fabs(s->score_by_others - s->score * s->others / count) /
                                 sqrt(score_scatter * scatter(s->others, s->others_squares, count));
    }
    return identities;
}

static void gather_spread(const Identities *identities, size_t j, double *spread) {
    const funnel_draws *scores = identities->scores;
    for (size_t chain = 0; chain < scores->chain_count; chain++)
        for (size_t draw = 0; draw < scores->draw_count; draw++)
            spread[series_place(scores->chain_count, scores->draw_count, chain, draw)] =
                spread_at(identities, chain, draw, j);
}

/* Subtracts the multiple of `noise` that leaves `series` least variable. */
static void regress_out(double *series, const double *noise, size_t count) {
    double series_sum = 0, sum = 0, squares = 0, products = 0;
    for (size_t i = 0; i < count; i++) {
        series_sum += series[i];
        sum += noise[i];
        squares += noise[i] * noise[i];
        products += noise[i] * series[i];
    }
    double slope = (products - sum * series_sum / (double)count) / scatter(sum, squares, (double)count);
    if (!isfinite(slope)) return;
    for (size_t i = 0; i < count; i++) series[i] -= slope * noise[i];
}

void identities_series(const Identities *identities, size_t coordinate, bool non_centred, double *shift,
                       double *spread) {
    const funnel_draws *scores = identities->scores;
    size_t count = scores->chain_count * scores->draw_count;
    series_gather(scores, coordinate, 1, shift);
    for (int sweep = 0; non_centred && sweep < REGRESSION_SWEEPS; sweep++)
        for (size_t j = 0; j < scores->column_count; j++) {
            if (j == coordinate) continue;
            gather_spread(identities, j, spread);
            regress_out(shift, spread, count);
        }
    series_gather(identities->positions, coordinate, 1, spread);
    double centre = 0;
    for (size_t i = 0; i < count; i++) centre += spread[i] / (double)count;
    if (!non_centred) centre = identities->centres[coordinate];
    for (size_t i = 0; i < count; i++) spread[i] = (spread[i] - centre) * shift[i] + 1;
}
