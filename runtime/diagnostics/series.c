#include "runtime/diagnostics/series.h"

#include "runtime/support/processor.h"

#include <float.h>
#include <math.h>

enum { LANES = 8 }; /* independent sums, which the compiler keeps in vectors */

bool summariser_init(Summariser *summariser, size_t chain_count, size_t draw_count, const Summariser *like,
                     Arena *arena) {
    size_t count = chain_count * draw_count, half = draw_count / 2, split_count = 2 * half * chain_count;
    if (count > UINT32_MAX) return false;
    *summariser =
        (Summariser){.chain_count = chain_count,
                     .draw_count = draw_count,
                     .count = count,
                     .split_count = split_count,
                     .score_table = like ? like->score_table : normal_score_table(split_count, arena),
                     .scaled = ARENA_NEW(arena, float, count)};
    return summariser->score_table && summariser->scaled && sorter_init(&summariser->sorter, count, arena) &&
           halves_init(&summariser->halves, 2 * chain_count, half, arena);
}

void series_gather(const funnel_draws *draws, size_t first, size_t count, double *series) {
    enum { ROWS_AHEAD = 16 };
    size_t length = draws->chain_count * draws->draw_count, stride = draws->column_stride;
    for (size_t chain = 0; chain < draws->chain_count; chain++)
        for (size_t draw = 0; draw < draws->draw_count; draw++) {
            const double *row = draws->chains[chain] + draw * draws->draw_stride + first * stride;
            if (draw + ROWS_AHEAD < draws->draw_count)
                __builtin_prefetch(row + ROWS_AHEAD * draws->draw_stride + (count - 1) * stride);
            double *to = series + series_place(draws->chain_count, draws->draw_count, chain, draw);
            for (size_t column = 0; column < count; column++) to[column * length] = row[column * stride];
        }
}

typedef struct {
    double low, high, mean;
    bool finite;
} Extent;

/* The mean is taken of differences from the first draw, which keeps its digits when the spread is small. */
FOR_EACH_PROCESSOR static Extent find_extent(const double *series, size_t count) {
    double low[LANES], high[LANES], sum[LANES] = {0}, share = 1 / (double)count, first = series[0];
    for (int lane = 0; lane < LANES; lane++) low[lane] = high[lane] = first;
    size_t whole = count / LANES * LANES;
    for (size_t i = 0; i < whole; i += LANES)
        for (int lane = 0; lane < LANES; lane++) {
            double value = series[i + lane];
            low[lane] = value < low[lane] ? value : low[lane];
            high[lane] = value > high[lane] ? value : high[lane];
            sum[lane] += (value - first) * share;
        }
    Extent extent = {.low = first, .high = first};
    for (size_t i = whole; i < count; i++) {
        extent.low = fmin(extent.low, series[i]);
        extent.high = fmax(extent.high, series[i]);
        extent.mean += (series[i] - first) * share;
    }
    for (int lane = 0; lane < LANES; lane++) {
        extent.low = fmin(extent.low, low[lane]);
        extent.high = fmax(extent.high, high[lane]);
        extent.mean += sum[lane];
    }
    extent.mean += first;
    extent.finite = isfinite(extent.mean) && isfinite(extent.high - extent.low);
    return extent;
}

/* Writes (series - mean) * factor, and returns its sum of squares. */
FOR_EACH_PROCESSOR static double rescale(const double *series, size_t count, double mean, double factor,
                                         float *scaled) {
    double squares[LANES] = {0}, sum = 0;
    size_t whole = count / LANES * LANES;
    for (size_t i = 0; i < whole; i += LANES)
        for (int lane = 0; lane < LANES; lane++) {
            double deviation = (series[i + lane] - mean) * factor;
            scaled[i + lane] = (float)deviation;
            squares[lane] += deviation * deviation;
        }
    for (size_t i = whole; i < count; i++) {
        double deviation = (series[i] - mean) * factor;
        scaled[i] = (float)deviation;
        sum += deviation * deviation;
    }
    for (int lane = 0; lane < LANES; lane++) sum += squares[lane];
    return sum;
}

static double scaled_ess(Summariser *summariser) {
    halves_load(&summariser->halves, summariser->scaled);
    return halves_ess(&summariser->halves);
}

static funnel_summary moments(Summariser *summariser, const double *series, Extent *extent) {
    funnel_summary summary = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, "too few draws"};
    *extent = (Extent){0};
    if (!summariser->count) return summary;
    *extent = find_extent(series, summariser->count);
    if (!extent->finite) {
        summary.undefined = "not finite";
        return summary;
    }
    double unit = fmax(extent->high - extent->low, DBL_MIN);
    double squares = rescale(series, summariser->count, extent->mean, 1 / unit, summariser->scaled);
    summary.mean = extent->mean;
    summary.sd = unit * sqrt(squares / (double)(summariser->count - 1));
    if (summariser->draw_count < SERIES_MIN_DRAWS) return summary;
    summary.undefined = extent->low == extent->high ? "constant" : NULL;
    if (!summary.undefined) summary.mcse = summary.sd / sqrt(scaled_ess(summariser));
    return summary;
}

funnel_summary series_moments(Summariser *summariser, const double *series) {
    Extent extent;
    return moments(summariser, series, &extent);
}

FOR_EACH_PROCESSOR static void mark_at_most(const double *series, size_t count, double limit, float *marks) {
    size_t whole = count / LANES * LANES;
    for (size_t i = 0; i < whole; i += LANES)
        for (int lane = 0; lane < LANES; lane++) marks[i + lane] = series[i + lane] <= limit ? 1 : 0;
    for (size_t i = whole; i < count; i++) marks[i] = series[i] <= limit ? 1 : 0;
}

static double quantile_ess(Summariser *summariser, const double *series, double quantile) {
    mark_at_most(series, summariser->split_count, quantile, summariser->scaled);
    return scaled_ess(summariser);
}

static double rank_rhat(Summariser *summariser, const Sorted *sorted) {
    sorted_normal_scores(sorted, summariser->score_table, summariser->scaled);
    halves_load(&summariser->halves, summariser->scaled);
    return halves_rhat(&summariser->halves);
}

funnel_summary series_summary(Summariser *summariser, const double *series) {
    Extent extent;
    funnel_summary summary = moments(summariser, series, &extent);
    if (!extent.finite) return summary;
    Sorter *sorter = &summariser->sorter;
    sorter_sort(sorter, series, summariser->count, extent.low, extent.high);
    summary.q5 = sorted_quantile(&sorter->sorted, 0.05);
    summary.q50 = sorted_quantile(&sorter->sorted, 0.5);
    summary.q95 = sorted_quantile(&sorter->sorted, 0.95);
    if (summary.undefined) return summary;

    sorted_keep_below(&sorter->sorted, summariser->split_count);
    summary.rhat = rank_rhat(summariser, &sorter->sorted);
    if (isnan(summary.rhat)) { /* only the middle draws of odd chains differ */
        summary.undefined = "constant";
        return summary;
    }
    summary.ess_bulk = halves_ess(&summariser->halves);
    sorter_fold(sorter);
    summary.rhat = fmax(summary.rhat, rank_rhat(summariser, &sorter->folded));
    summary.ess_tail =
        fmin(quantile_ess(summariser, series, summary.q5), quantile_ess(summariser, series, summary.q95));
    return summary;
}
