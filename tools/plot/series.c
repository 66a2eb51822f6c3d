#include "tools/plot/series.h"

#include "tools/common/memory.h"

#include <math.h>

enum { MOST_BARS = 40 };

/* An axis reaches the extremes, unless they lie this many times further out than the 1% and 99% points. */
static const double TAIL_REACH = 0.5;

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

Series series_new(const double *values, size_t count, size_t stride) {
    Series series = {.sorted = NEW_ARRAY(double, count), .is_whole = true};
    for (size_t i = 0; i < count; i++) {
        double value = values[i * stride];
        if (!isfinite(value)) continue;
        series.sorted[series.count++] = value;
        series.is_whole &= value == floor(value);
    }
    qsort(series.sorted, series.count, sizeof(double), compare_numbers);
    return series;
}

Series series_of_column(const funnel_fit *fit, size_t column) {
    size_t stride = 1 + (fit->chains * fit->draws - 1) / MOST_SERIES_DRAWS, count = 0;
    double *values = NEW_ARRAY(double, fit->chains *(fit->draws / stride + 1));
    for (size_t chain = 0; chain < fit->chains; chain++)
        for (size_t draw = 0; draw < fit->draws; draw += stride)
            values[count++] = fit_value(fit, chain, draw, column);
    Series series = series_new(values, count, 1);
    free(values);
    return series;
}

void series_free(Series *series) {
    free(series->sorted);
    *series = (Series){0};
}

double series_quantile(const Series *series, double share) {
    if (!series->count) return NAN;
    double place = share * (double)(series->count - 1);
    size_t below = (size_t)place;
    double low = series->sorted[below], high = series->sorted[below + (place > (double)below)];
    return low == high ? low : low * (1 - (place - (double)below)) + high * (place - (double)below);
}

size_t series_below(const Series *series, double value) {
    size_t low = 0;
    for (size_t high = series->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (series->sorted[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t series_up_to(const Series *series, double value) {
    return series_below(series, nextafter(value, INFINITY));
}

Axis series_axis(const Series *series, bool may_be_log) {
    double least = series_quantile(series, 0), most = series_quantile(series, 1);
    double low = series_quantile(series, 0.01), high = series_quantile(series, 0.99);
    if (may_be_log && least > 0 && !series->is_whole && high > 10 * low &&
        high > 3 * series_quantile(series, 0.5))
        return axis_of_logs(least, most);
    double reach = high > low ? TAIL_REACH * high - TAIL_REACH * low : INFINITY;
    low = fmax(least, low - reach);
    high = fmin(most, high + reach);
    if (!series->is_whole || !(fmax(fabs(low), fabs(high)) < 1e15)) return axis_around(low, high);
    return (Axis){.low = floor(low) - 0.7, .high = ceil(high) + 0.7, .is_whole = true};
}

bool series_wants_bars(const Series *series, Axis axis) {
    return series->is_whole && axis.is_whole && axis.high - axis.low < MOST_BARS;
}

/* Silverman's rule, in steps of the grid. */
static double bandwidth(const Series *series, Axis axis) {
    double quartiles =
        axis_share(axis, series_quantile(series, 0.75)) - axis_share(axis, series_quantile(series, 0.25));
    double deciles =
        axis_share(axis, series_quantile(series, 0.9)) - axis_share(axis, series_quantile(series, 0.1));
    double width = 0.9 * fmin(quartiles / 1.349, deciles / 2.563) * pow((double)series->count, -0.2);
    if (axis.is_whole) width = fmax(width, 0.6 / (axis.high - axis.low));
    return fmin(fmax(width * (DENSITY_POINTS - 1), 0.6), DENSITY_POINTS / 6.0);
}

/* Each point is divided by the share of its kernel that lies between the extremes, and nothing spills past
 * them, so that a density that is highest at a bound is drawn so. A small sample does spill. */
double series_density(const Series *series, Axis axis, double *heights) {
    enum { LAST = DENSITY_POINTS - 1, FEWEST_FOR_BOUNDS = 200 };
    double bins[DENSITY_POINTS + 1] = {0}, kernel[DENSITY_POINTS], peak = 0, width = bandwidth(series, axis);
    for (size_t i = 0; i < series->count; i++) {
        double place = LAST * axis_share(axis, series->sorted[i]);
        if (!(place >= 0 && place <= LAST)) continue;
        bins[(int)place] += 1 - (place - floor(place));
        bins[(int)place + 1] += place - floor(place);
    }
    bool is_bounded = series->count >= FEWEST_FOR_BOUNDS;
    double first = is_bounded ? floor(LAST * axis_share(axis, series_quantile(series, 0))) : -INFINITY;
    double last = is_bounded ? ceil(LAST * axis_share(axis, series_quantile(series, 1))) : INFINITY;
    for (int i = 0; i <= LAST; i++) kernel[i] = exp(-i * i / (2 * width * width));
    for (int i = 0; i <= LAST; i++) {
        double sum = 0, inside = 0;
        for (int j = i - LAST; j <= i + LAST; j++) {
            if (j >= 0 && j <= LAST) sum += kernel[abs(i - j)] * bins[j];
            if (j >= first && j <= last) inside += kernel[abs(i - j)];
        }
        heights[i] = i >= first && i <= last && sum > 0 ? LAST * sum / (inside * (double)series->count) : 0;
        peak = fmax(peak, heights[i]);
    }
    return peak;
}
