/* The beta-binomial's lower tail, as one part's share of the masses, each found from the last by their ratio.
 */
#include "runtime/special/special.h"
#include "runtime/special/tail.h"

#include <stdbool.h>

#define MAX_TRIALS 1e8 /* a cell of more would not be a whole double */

/* Masses in units of exp(log_unit), and the same weighted by the derivative of each one's log. */
typedef struct {
    double log_unit, mass, moment;
} Part;

static void add_mass(Part *part, double log_mass, double score) {
    double ratio = exp(-fabs(log_mass - part->log_unit));
    if (log_mass > part->log_unit)
        *part = (Part){log_mass, part->mass * ratio + 1, part->moment * ratio + score};
    else
        *part = (Part){part->log_unit, part->mass + ratio, part->moment + ratio * score};
}

static Tail lower_tail(double cell, double a, double b, bool by_a) {
    double n = floor(sqrt(2 * cell));
    if (n * (n + 1) / 2 > cell) n--;
    if (!(a > 0 && b > 0 && n < MAX_TRIALS)) return (Tail){NAN, NAN};
    double last = cell - n * (n + 1) / 2;
    if (last >= n) return (Tail){0, 0};

    Part lower = {0, 1, 0}, upper = {-INFINITY, 0, 0};
    double log_mass = 0, score = 0;
    for (int k = 0; k < n; k++) {
        log_mass += log((n - k) / (k + 1) * ((a + k) / (b + (n - k - 1))));
        score += by_a ? 1 / (a + k) : -1 / (b + (n - k - 1));
        add_mass(k < last ? &lower : &upper, log_mass, score);
    }
    double odds = upper.log_unit - lower.log_unit + log(upper.mass / lower.mass);
    return (Tail){-fmax(odds, 0) - log1p(exp(-fabs(odds))),
                  (lower.moment / lower.mass - upper.moment / upper.mass) / (1 + exp(-odds))};
}

double special_log_beta_binomial_cdf(double cell, double a, double b) {
    return lower_tail(cell, a, b, true).log;
}
double special_log_beta_binomial_cdf_by_a(double cell, double a, double b) {
    return lower_tail(cell, a, b, true).slope;
}
double special_log_beta_binomial_cdf_by_b(double cell, double a, double b) {
    return lower_tail(cell, a, b, false).slope;
}
