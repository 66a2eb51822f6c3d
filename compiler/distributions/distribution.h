/* One descriptor per distribution. Its formulas are written in the model language and lowered where the
 * distribution is used, so value, gradient and vector code all come from the one text.
 *
 * In a formula, `x` is the variable and each argument has the name of the spelling that the model used. A
 * formula may begin with definitions: "z = (x - loc) / scale; -Log1p(z^2) - Log(Pi * scale)". Unused
 * definitions cost nothing. The compiler guards the support and each `valid` condition, so a formula need
 * only be right inside them, edges included. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Rng Rng;

enum { DISTRIBUTION_MAX_ARGUMENTS = 4, DISTRIBUTION_MAX_SPELLINGS = 3 };

typedef struct {
    const char *name;        /* "sd" */
    int rank;                /* 0, or 1 or 2 if one term takes a whole vector or matrix */
    const char *valid;       /* a condition, true in every element: "sd > 0"; may be null */
    const char *requirement; /* the same in words, after "must be": "positive" */
    const char *defines;     /* definitions that every formula may use: "log_sd = Log(sd)"; may be null */
} Spelling;

typedef struct {
    Spelling spellings[DISTRIBUTION_MAX_SPELLINGS]; /* the first is the positional one */
} DistributionArgument;

typedef enum {
    SUPPORT_REAL,  /* each element between `lower` and `upper` */
    SUPPORT_WHOLE, /* the same, and whole */
    SUPPORT_SIMPLEX,
    SUPPORT_CORRELATION,
    SUPPORT_CORRELATION_FACTOR,
    SUPPORT_COVARIANCE,
} Support;

/* x, or Log(x) if `on_log_scale`, is location + scale * e, where e has the log density `standard` (a formula
 * in x). For a vector, scale is a lower triangular matrix and `standard` is that of the whole vector e. */
typedef struct {
    const char *location, *scale, *standard;
    bool on_log_scale;
} LocationScale;

typedef struct {
    const char *name, *alias;
    const char *summary; /* one line for the reference table */
    const char *example; /* arguments for the reference table and the tests: "1, 4" */
    DistributionArgument arguments[DISTRIBUTION_MAX_ARGUMENTS];

    Support support;
    int rank;                  /* of one x */
    const char *size;          /* of each dimension of x, if it has any: "Length(alpha)" */
    const char *lower, *upper; /* null if unbounded */
    const char *possible;      /* a further condition on x: "Sum(x) == n"; may be null */
    bool periodic; /* the bounds hold parameters and tails to one turn, but data may be any angle */

    const char *log_density;
    const char *log_cdf,
        *log_ccdf; /* log P(X <= x) and log P(X > x), for x inside the support and below `upper` */
    LocationScale location_scale; /* all null if it is no such family */

    /* `inputs` holds the values of the formulas `draw_inputs`, each row-major, end to end. */
    const char *draw_inputs[DISTRIBUTION_MAX_ARGUMENTS];
    void (*draw)(Rng *rng, const double *inputs, size_t size, double *x);
} Distribution;

size_t distribution_count(void);
const Distribution *distribution_at(size_t index);
const Distribution *distribution_find(const char *name); /* by name or alias; null if there is none */
