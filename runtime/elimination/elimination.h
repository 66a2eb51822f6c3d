/* Exact sums over finite discrete variables. A plan is made once from the shape of the factors. It is
 * read-only, and serves any number of threads, each with its own table and scratch. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Rng Rng;

typedef struct {
    size_t variable, stride;
} EliminationTerm;

/* Its log value is table[base + sum(stride * state)] over its scope, with states counted from 0. The scope is
 * terms[first_term] onwards; its variables are distinct, and it may be empty. Factors may share entries. */
typedef struct {
    size_t base, first_term, term_count;
} EliminationFactor;

typedef struct {
    size_t variable_count, factor_count;
    const size_t *state_counts; /* each at least 1 */
    const EliminationFactor *factors;
    const EliminationTerm *terms;
} EliminationProblem;

/* A problem is too dear if summing out one variable runs over more joint states than the first limit, or
 * summing out all of them over more than the second. */
enum { ELIMINATION_MAX_TABLE = 1 << 20, ELIMINATION_MAX_TOTAL = 1 << 25 };

typedef enum { ELIMINATION_OK, ELIMINATION_TOO_DEAR, ELIMINATION_NO_MEMORY } EliminationStatus;

typedef struct EliminationPlan EliminationPlan;

/* Keeps no pointer into the problem. */
EliminationStatus elimination_plan_new(const EliminationProblem *problem, EliminationPlan **plan);
void elimination_plan_free(EliminationPlan *plan);

size_t elimination_scratch_size(const EliminationPlan *plan); /* in doubles */

/* The log of the sum, over all joint states, of the product of the factors. It is -Inf if no state is
 * possible, and NaN if a factor has an entry that is NaN or +Inf. Entries of no factor are ignored. */
double elimination_sum(const EliminationPlan *plan, const double *table, double *scratch);

/* The next two follow an elimination_sum, with the scratch as it left them. */

/* Adds `seed` times the derivative of that log sum by each entry, which is the expected number of factors
 * that use it. Adds nothing if the log sum was not finite. */
void elimination_adjoint(const EliminationPlan *plan, double seed, double *table_adjoint, double *scratch);

/* Draws all states jointly, each counted from 0. They are NaN if the log sum was not finite. */
void elimination_draw(const EliminationPlan *plan, Rng *rng, double *states, double *scratch);
