/* What a sampler knows of a model. A density is read-only and shared; each chain owns a workspace.
 * A position holds `dim` unconstrained coordinates and then `discrete_count` whole numbers. */
#pragma once

#include "funnel/model.h"

typedef struct Rng Rng;
typedef struct funnel_density Density;

/* Coordinates that the compiler has rewritten. Site i is an element x with a location-scale prior (m, s), on
 * the log scale if it is positive. If the rest of the model acts on x as exp(shift x - precision x^2 / 2),
 * then with w = 1 / (1 + precision s^2) its coordinate z is standard:
 *     x = w (m + shift s^2) + z s sqrt(w).
 * Both numbers start at zero in each workspace, which is non-centred. Any precision >= 0 and any shift leave
 * the target right. */
typedef struct {
    size_t count;
    const size_t *coordinates; /* of each site, in the position */
    void (*set)(void *workspace, const double *precision, const double *shift);

    /* At the workspace's last logp_grad: each x, and the derivative by x of all but its own prior, with the
     * other coordinates held fixed. Costs a copy. */
    void (*observe)(void *workspace, double *value, double *score);

    /* Between a position under the workspace's settings and the model's own unconstrained coordinates.
     * Interpreted: each costs tens of gradients. */
    void (*to_plain)(void *workspace, const double *position, double *plain);
    void (*from_plain)(void *workspace, const double *plain, double *position);
} DensitySites;

/* The density as a prior times a likelihood. The prior has the Jacobian. */
typedef struct {
    /* Returns log prior + weight * log likelihood, with its gradient unless `grad` is null. */
    double (*tempered)(void *workspace, const double *position, double weight, double *log_likelihood,
                       double *grad);

    /* Draws a position from the `~` statements, ignoring bare energy terms and `logprior`, and returns the
     * log density of that draw. Prior over this density is an importance weight: its mean is the prior's
     * mass, it is 1 if `prior_is_exact`, and the result is NaN for a draw that breaks a declared constraint,
     * whose weight is 0. A parameter with no `~` keeps its coordinates, and `flat_parameter` then names one.
     * Null if the statements have no order in which to be drawn. */
    double (*draw_prior)(void *workspace, Rng *rng, double *position);
    const char *flat_parameter;
    bool prior_is_exact, has_likelihood;

    /* On the model's scale: see funnel_simulate. False if a value is outside its support. Null if the `~`
     * statements have no order in which to be drawn. */
    bool (*simulate)(void *workspace, const double *given, Rng *rng, double *values);

    /* One log likelihood per observation, and the values left of `~` in the same order. */
    size_t observation_count, observed_count;
    void (*pointwise)(void *workspace, const double *position, double *log_likelihood);
    const double *observed;
} DensityParts;

/* The model's `suspect` block. No term outside it involves its entries of the position. */
typedef struct {
    const bool *owns;           /* for each entry of the position; null if the model has no such block */
    const char *flat_parameter; /* one of its own that has no `~`, if there is one */

    /* Raises its likelihood to this power, which starts at 1 in each workspace. */
    void (*set_influence)(void *workspace, double influence);
} DensitySuspect;

struct funnel_density {
    const void *model;
    size_t dim, discrete_count;
    const double *discrete_lower, *discrete_upper; /* may be infinite */
    const char *const *coordinate_names;           /* in the user's terms, for messages */

    size_t value_count;            /* what a draw saves */
    size_t continuous_value_count; /* the leading values, which are continuous parameters or imputed */
    const char *const *value_names, *const *value_labels;
    const bool *value_is_fixed; /* constant by construction, as L[1,2] is; may be null */

    void *(*workspace_new)(const Density *density); /* null if out of memory */
    void (*workspace_free)(void *workspace);

    /* Normalised, with the Jacobian. NaN and -Inf both mean that the position is impossible. `grad` has room
     * for `dim` numbers. */
    double (*logp_grad)(void *workspace, const double *position, double *grad);

    /* Rough nanoseconds per logp_grad, from operation counts and never from a clock; 0 if unknown. */
    double gradient_cost;

    /* The rest may be null. */
    double (*logp)(void *workspace, const double *position);
    void (*values)(void *workspace, const double *position, Rng *rng,
                   double *values); /* null: the position */

    /* Lets the workspace spread long loops over this many threads, the caller's among them, until it is
     * freed. No result changes. Call it at most once. */
    void (*use_threads)(void *workspace, size_t threads);

    /* Overwrites the coordinates of the parameter values that are not NaN in `start`. Fails, naming the
     * value, if one is outside its support. */
    funnel_status (*place)(void *workspace, const double *start, double *position, funnel_error *error);

    /* Names the statement, element and values that make the density or its gradient not finite. */
    void (*explain)(void *workspace, const double *position, funnel_error *error);

    /* funnel_model_density for the same model. */
    const Density *(*variant)(const Density *density, funnel_scale scale, unsigned needs,
                              funnel_error *error);

    /* Compiles the proposals of sampler programs. */
    const struct Proposer *proposer;

    DensitySites sites;
    DensityParts parts;
    DensitySuspect suspect;

    /* The sum of the terms that involve one entry of the position, give or take terms that do not. */
    double (*logp_touching)(void *workspace, const double *position, size_t coordinate);
};
