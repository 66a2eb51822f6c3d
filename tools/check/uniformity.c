#include "tools/check/uniformity.h"

#include "tools/common/memory.h"

#include <math.h>
#include <string.h>

enum { BISECTIONS = 16 };

typedef struct {
    size_t count;
    double *log_factorials, *chances, *next, *steps;
    size_t low[RANK_STEPS], high[RANK_STEPS];
} Band;

static double binomial(const Band *band, size_t k, double p) {
    const double *logs = band->log_factorials;
    size_t n = band->count;
    return exp(logs[n] - logs[k] - logs[n - k] + (double)k * log(p) + (double)(n - k) * log1p(-p));
}

static double poisson(const Band *band, size_t k, double mean) {
    return exp((double)k * log(mean) - mean - band->log_factorials[k]);
}

/* At each step, leaves out at most `tail` of the binomial at either end. */
static void set_bounds(Band *band, double tail) {
    for (size_t step = 0; step + 1 < RANK_STEPS; step++) {
        double p = (double)(step + 1) / RANK_STEPS;
        size_t low = 0, high = band->count;
        for (double sum = binomial(band, low, p); sum <= tail;) sum += binomial(band, ++low, p);
        for (double sum = binomial(band, high, p); sum <= tail;) sum += binomial(band, --high, p);
        band->low[step] = low;
        band->high[step] = high;
    }
    band->low[RANK_STEPS - 1] = band->high[RANK_STEPS - 1] = band->count;
}

/* The counts of uniform ranks are independent Poisson counts, given their total. */
static double chance_of_staying(Band *band) {
    size_t low = 0, high = 0;
    band->chances[0] = 1;
    for (size_t step = 0; step < RANK_STEPS; step++) {
        for (size_t to = band->low[step]; to <= band->high[step]; to++) {
            band->next[to] = 0;
            for (size_t from = low; from <= high && from <= to; from++)
                band->next[to] += band->chances[from] * band->steps[to - from];
        }
        low = band->low[step];
        high = band->high[step];
        memcpy(band->chances + low, band->next + low, (high - low + 1) * sizeof(double));
    }
    return band->chances[band->count] / poisson(band, band->count, (double)band->count);
}

void uniformity_band(size_t count, double alpha, double *low, double *high) {
    double *numbers = NEW_ARRAY(double, 4 * (count + 1));
    Band band = {.count = count,
                 .log_factorials = numbers,
                 .chances = numbers + count + 1,
                 .next = numbers + 2 * (count + 1),
                 .steps = numbers + 3 * (count + 1)};
    for (size_t k = 0; k <= count; k++) {
        band.log_factorials[k] = lgamma((double)k + 1);
        band.steps[k] = poisson(&band, k, (double)count / RANK_STEPS);
    }
    double safe = alpha / (2 * RANK_STEPS), bold = alpha;
    for (int i = 0; i < BISECTIONS; i++) {
        double tail = sqrt(safe * bold);
        set_bounds(&band, tail);
        *(chance_of_staying(&band) >= 1 - alpha ? &safe : &bold) = tail;
    }
    set_bounds(&band, safe);
    for (size_t step = 0; step < RANK_STEPS; step++) {
        low[step] = (double)band.low[step] / (double)count;
        high[step] = (double)band.high[step] / (double)count;
    }
    free(numbers);
}
