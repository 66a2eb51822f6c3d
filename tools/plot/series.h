/* The sorted, finite part of some numbers: quantiles, ranks and smooth densities. */
#pragma once

#include "funnel/sample.h"
#include "tools/plot/panel.h"

typedef struct {
    double *sorted;
    size_t count;
    bool is_whole; /* every one is a whole number */
} Series;

/* More draws would not change a plot, and sorting them would be most of its cost. */
enum { MOST_SERIES_DRAWS = 20000 };

/* Copies values[0], values[stride], ... */
Series series_new(const double *values, size_t count, size_t stride);
Series series_of_column(const funnel_fit *fit, size_t column);
void series_free(Series *series);

/* Interpolated linearly; NaN if the series is empty. */
double series_quantile(const Series *series, double share);

/* How many are below the value, and how many are not above it. */
size_t series_below(const Series *series, double value);
size_t series_up_to(const Series *series, double value);

/* Covers all but the far tails. With `may_be_log`, positive numbers of many sizes get a log axis. */
Axis series_axis(const Series *series, bool may_be_log);

/* Whether bars, one for each whole number of the axis, show it better than a curve. */
bool series_wants_bars(const Series *series, Axis axis);

enum { DENSITY_POINTS = 160 };

/* A kernel density at even steps along the axis, per length of the axis. Returns its peak. */
double series_density(const Series *series, Axis axis, double *heights);

static inline double fit_value(const funnel_fit *fit, size_t chain, size_t draw, size_t column) {
    return fit->rows[chain][draw * fit->column_count + column];
}
