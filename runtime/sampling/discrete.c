#include "runtime/sampling/discrete.h"

#include <math.h>

enum { MOST_GIBBS_VALUES = 16, MOST_STEPS_OUT = 32 };

typedef struct {
    Chain *chain;
    size_t coordinate;
    double lower, upper;
} Entry;

/* Up to a constant. */
static double conditional(const Entry *entry, double value) {
    if (value < entry->lower || value > entry->upper) return -INFINITY;
    Chain *chain = entry->chain;
    const Density *density = chain->density;
    chain->position[entry->coordinate] = value;
    double logp;
    if (density->logp_touching) {
        logp = density->logp_touching(chain->workspace, chain->position, entry->coordinate);
    } else {
        chain->evaluations++;
        logp = density->logp ? density->logp(chain->workspace, chain->position)
                             : density->logp_grad(chain->workspace, chain->position, chain->grad);
    }
    return isfinite(logp) ? logp : -INFINITY;
}

/* The largest log density plus Gumbel noise falls on each value in proportion to its density. */
static double draw_gibbs(const Entry *entry, double current) {
    double best = -INFINITY;
    for (int i = 0; i <= (int)(entry->upper - entry->lower); i++) {
        double score = conditional(entry, entry->lower + i) - log(rng_exponential(&entry->chain->rng));
        if (score <= best) continue;
        best = score;
        current = entry->lower + i;
    }
    return current;
}

/* Neal's (2003) stepping out and shrinkage, on the real offset u with density p(current + floor(u)). */
static double draw_slice(const Entry *entry, double current, double width) {
    Rng *rng = &entry->chain->rng;
    double level = conditional(entry, current) - rng_exponential(rng), start = rng_uniform(rng);
    double left = start - width * rng_uniform(rng), right = left + width;
    uint64_t left_steps = rng_below(rng, MOST_STEPS_OUT), right_steps = MOST_STEPS_OUT - 1 - left_steps;
    while (left_steps-- && conditional(entry, current + floor(left)) > level) left -= width;
    while (right_steps-- && conditional(entry, current + floor(right)) > level) right += width;
    for (;;) {
        double offset = left + (right - left) * rng_uniform(rng), value = current + floor(offset);
        if (value == current || conditional(entry, value) > level) return value;
        *(offset < start ? &left : &right) = offset;
    }
}

void discrete_sweep(Chain *chain, double *widths, bool warming_up) {
    static const double MEMORY = 0.9, WIDTH_PER_JUMP = 3, MOST_WIDTH = 1e12;
    const Density *density = chain->density;
    for (size_t i = 0; i < density->discrete_count; i++) {
        Entry entry = {chain, density->dim + i, density->discrete_lower[i], density->discrete_upper[i]};
        double old = chain->position[entry.coordinate];
        double value = entry.upper - entry.lower < MOST_GIBBS_VALUES ? draw_gibbs(&entry, old)
                                                                     : draw_slice(&entry, old, widths[i]);
        chain->position[entry.coordinate] = value;
        double wanted = fmin(MOST_WIDTH, 2 + WIDTH_PER_JUMP * fabs(value - old));
        if (warming_up) widths[i] = MEMORY * widths[i] + (1 - MEMORY) * wanted;
    }
    chain_evaluate(chain);
}
