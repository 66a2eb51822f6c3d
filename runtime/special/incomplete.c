/* The incomplete gamma and beta ratios, on the log scale. The tail on the near side of the mean is a kernel
 * over a continued fraction, or a power series if its shape is under 1; the other tail is its complement.
 * Fractions are differentiated by a complex step in one shape, which subtracts nothing. */
#include "runtime/special/special.h"
#include "runtime/special/tail.h"

#include <complex.h>
#include <float.h>
#include <stdbool.h>

#define COMPLEX_STEP 0x1p-200
#define TOLERANCE (DBL_EPSILON / 8)
enum { MAX_TERMS = 200000 };

typedef enum { BY_NOTHING, BY_A, BY_B, BY_X } By;

typedef struct {
    double complex a, b;
    double x, y; /* y = 1 - x */
} Point;

typedef struct {
    double complex numerator, denominator;
} Term;

/* Rounding must not lift a probability above 1. Keeps NaN. */
static double at_most_zero(double log_p) {
    return log_p > 0 ? 0 : log_p;
}

static double complex stepped(double value, bool is_stepped) {
    return value + (is_stepped ? COMPLEX_STEP : 0) * I;
}

/* Exact for an imaginary part as small as the step. */
static double complex inverse(double complex z) {
    double real = 1 / creal(z);
    return real - cimag(z) * real * real * I;
}

/* Divides the kernel by first + n1 / (d1 + n2 / (d2 + ..)), summed by Steed's method. The fraction itself is
 * the size of the derivative by log x or logit x. */
static inline Tail over_fraction(Tail kernel, double complex first, Term (*term_at)(const Point *, double),
                                 const Point *point, By by) {
    Term term = term_at(point, 1);
    double complex ratio = inverse(term.denominator), change = term.numerator * ratio, sum = first + change;
    double slope_scale = fabs(cimag(first)) + fabs(cimag(change));
    for (int n = 2; fabs(creal(change)) > TOLERANCE * fabs(creal(sum)) ||
                    fabs(cimag(change)) > TOLERANCE * (slope_scale + fabs(cimag(sum)));
         n++) {
        if (n > MAX_TERMS) return (Tail){NAN, NAN};
        term = term_at(point, n);
        double complex carried = term.numerator * ratio;
        ratio = inverse(term.denominator + carried);
        change *= -carried * ratio;
        sum += change;
    }
    double slope = by == BY_X ? creal(sum) : kernel.slope - cimag(sum) / creal(sum) / COMPLEX_STEP;
    return (Tail){at_most_zero(kernel.log - log(creal(sum))), slope};
}

/* log(1 + a S), where S is the sum over n >= 1 of t(n) / (a + n), t(n) = t(n - 1) (x - b x / n), and t(0)
 * = 1. The gamma's has x = 0 and a finite b x. */
static Tail log_series(double a, double x, double bx, By by) {
    double term = 1, term_by_b = 0, sum = 0, slope = 0;
    for (int n = 1; fabs(term) > TOLERANCE * fabs(sum) || fabs(term_by_b) > TOLERANCE * x; n++) {
        term_by_b = term_by_b * (x - bx / n) - term * x / n;
        term *= x - bx / n;
        sum += term / (a + n);
        slope += (by == BY_A ? term * n / (a + n) : a * term_by_b) / (a + n);
    }
    return (Tail){log1p(a * sum), slope / (1 + a * sum)};
}

static double exp_less_linear(double t) {
    return expm1(t) - t;
}

/* The log of x^a exp(-x) / Gamma(a). */
static Tail gamma_kernel(double a, double log_x, By by) {
    double slope = by == BY_A ? log_x - special_digamma(a) : 0;
    if (a < SPECIAL_STIRLING_FROM) return (Tail){a * log_x - exp(log_x) - special_lgamma(a), slope};
    double at_mean = 0.5 * (log(a) - LOG_TWO_PI) - special_stirling_remainder(a);
    return (Tail){at_mean - a * exp_less_linear(log_x - log(a)), slope};
}

/* The limit of beta_term as b grows. */
static Term lower_gamma_term(const Point *p, double n) {
    double complex share = p->x * inverse(p->a + (2 * n - 1));
    return (Term){(p->a + (n - 1)) * n * share * share,
                  n + n * share + (p->a + n) * inverse(p->a + (2 * n + 1)) * (p->a - p->x + (2 * n + 1))};
}

/* Legendre's fraction, the even part of DLMF 8.9.2. */
static Term upper_gamma_term(const Point *p, double n) {
    return (Term){n * (p->a - n), p->x - p->a + (2 * n + 1)};
}

static Tail lower_gamma_tail(double a, double log_x, const Point *p, By by) {
    if (log_x == -INFINITY) return (Tail){-INFINITY, 0};
    if (a >= 1) {
        double complex first = p->a * inverse(p->a + 1) * (p->a - p->x + 1);
        return over_fraction(gamma_kernel(a, log_x, by), first, lower_gamma_term, p, by);
    }
    Tail series = log_series(a, 0, p->x, by);
    double slope = by == BY_A ? log_x - special_digamma(1 + a) + series.slope : a * exp(-p->x - series.log);
    return (Tail){at_most_zero(a * log_x - special_log_rising(1, a) + series.log), slope};
}

static Tail upper_gamma_tail(double a, double log_x, const Point *p, By by) {
    if (p->x == INFINITY) return (Tail){-INFINITY, 0};
    Tail tail = over_fraction(gamma_kernel(a, log_x, by), p->x - p->a + 1, upper_gamma_term, p, by);
    return (Tail){tail.log, by == BY_X ? -tail.slope : tail.slope};
}

static Tail gamma_tail(bool upper, double a, double log_x, By by) {
    if (!(a > 0) || isnan(log_x)) return (Tail){NAN, NAN};
    Point point = {.a = stepped(a, by == BY_A), .x = exp(log_x)};
    bool above = point.x - a >= 1;
    Tail near = above ? upper_gamma_tail(a, log_x, &point, by) : lower_gamma_tail(a, log_x, &point, by);
    return above == upper ? near : tail_complement(near);
}

double special_log_gamma_cdf(double shape, double log_x) {
    return gamma_tail(false, shape, log_x, BY_NOTHING).log;
}
double special_log_gamma_cdf_by_shape(double shape, double log_x) {
    return gamma_tail(false, shape, log_x, BY_A).slope;
}
double special_log_gamma_cdf_by_log_x(double shape, double log_x) {
    return gamma_tail(false, shape, log_x, BY_X).slope;
}
double special_log_gamma_ccdf(double shape, double log_x) {
    return gamma_tail(true, shape, log_x, BY_NOTHING).log;
}
double special_log_gamma_ccdf_by_shape(double shape, double log_x) {
    return gamma_tail(true, shape, log_x, BY_A).slope;
}
double special_log_gamma_ccdf_by_log_x(double shape, double log_x) {
    return gamma_tail(true, shape, log_x, BY_X).slope;
}

/* The log of x^a y^b / B(a, b). */
static Tail beta_kernel(double a, double b, double log_x, double log_y, By by) {
    double slope = by == BY_A   ? log_x + special_digamma_gap(a, b)
                   : by == BY_B ? log_y + special_digamma_gap(b, a)
                                : 0;
    if (fmin(a, b) < SPECIAL_STIRLING_FROM) return (Tail){a * log_x + b * log_y - special_lbeta(a, b), slope};
    double at_mean = 0.5 * (log(a / (a + b) * b) - LOG_TWO_PI) - special_stirling_remainder(a) -
                     special_stirling_remainder(b) + special_stirling_remainder(a + b);
    double deviance = a * exp_less_linear(log_x + log1p(b / a)) + b * exp_less_linear(log_y + log1p(a / b));
    return (Tail){at_mean - deviance, slope};
}

/* The even part of DLMF 8.17.22, with a - (a + b) x taken as a y - b x (DiDonato and Morris 1992). */
static Term beta_term(const Point *p, double n) {
    double complex scaled = p->x * inverse(p->a + (2 * n - 1)), share = n * (p->b - n) * scaled;
    double complex gap = p->a * p->y - p->b * p->x + (1 + n * (1 + p->y));
    return (Term){(p->a + (n - 1)) * share * ((p->a + p->b + (n - 1)) * scaled),
                  n + share + (p->a + n) * inverse(p->a + (2 * n + 1)) * gap};
}

static Tail lower_beta_tail(double a, double b, double log_x, double log_y, By by) {
    if (log_x == -INFINITY) return (Tail){-INFINITY, 0};
    Point p = {stepped(a, by == BY_A), stepped(b, by == BY_B), exp(log_x), exp(log_y)};
    if (a >= 1) {
        double complex first = p.a * inverse(p.a + 1) * (p.a * p.y - p.b * p.x + 1);
        return over_fraction(beta_kernel(a, b, log_x, log_y, by), first, beta_term, &p, by);
    }
    Tail series = log_series(a, p.x, b * p.x, by);
    double slope = by == BY_A   ? log_x + special_digamma(a + b) - special_digamma(1 + a) + series.slope
                   : by == BY_B ? special_digamma_gap(b, a) + series.slope
                                : a * exp(b * log_y - series.log);
    return (Tail){at_most_zero(a * log_x + special_log_rising(b, a) - special_log_rising(1, a) + series.log),
                  slope};
}

static Tail beta_tail(double a, double b, double logit_x, By by) {
    if (!(a > 0 && b > 0) || isnan(logit_x)) return (Tail){NAN, NAN};
    double shared = log1p(exp(-fabs(logit_x)));
    double log_x = fmin(logit_x, 0) - shared, log_y = fmin(-logit_x, 0) - shared;
    if (logit_x < log((a + 1) / (b + 1))) return lower_beta_tail(a, b, log_x, log_y, by);
    Tail upper = lower_beta_tail(b, a, log_y, log_x, by == BY_A ? BY_B : by == BY_B ? BY_A : by);
    return tail_complement((Tail){upper.log, by == BY_X ? -upper.slope : upper.slope});
}

double special_log_beta_cdf(double a, double b, double logit_x) {
    return beta_tail(a, b, logit_x, BY_NOTHING).log;
}
double special_log_beta_cdf_by_a(double a, double b, double logit_x) {
    return beta_tail(a, b, logit_x, BY_A).slope;
}
double special_log_beta_cdf_by_b(double a, double b, double logit_x) {
    return beta_tail(a, b, logit_x, BY_B).slope;
}
double special_log_beta_cdf_by_logit_x(double a, double b, double logit_x) {
    return beta_tail(a, b, logit_x, BY_X).slope;
}
