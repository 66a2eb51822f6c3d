/* One chain under a sampler program, driven an iteration at a time. This is for watching a sampler work:
 * unlike funnel_sample, it shows every iteration, at whatever temperature and with whatever weight it has. */
#pragma once

#include "funnel/model.h"
#include "funnel/summary.h"

/* Checks the text, and tells what to ask of funnel_model_density, on the FUNNEL_UNCONSTRAINED scale. */
FUNNEL_API funnel_status funnel_program_needs(const char *text, unsigned *needs, funnel_error *error);

typedef struct funnel_program funnel_program;

/* Borrows the density. The chain starts at the origin, and adaptive operations tune themselves ever less. */
FUNNEL_API funnel_program *funnel_program_new(const funnel_density *density, const char *text,
                                              funnel_error *error);
FUNNEL_API void funnel_program_free(funnel_program *program);

FUNNEL_API void funnel_program_seed(funnel_program *program, uint64_t seed);
FUNNEL_API void funnel_program_place(funnel_program *program, const double *position);

/* Needs FUNNEL_NEEDS_PARTS, and a prior that is all `~` statements. */
FUNNEL_API funnel_status funnel_program_draw_prior(funnel_program *program, funnel_error *error);

/* Fails if the chain starts at an impossible position. */
FUNNEL_API funnel_status funnel_program_iterate(funnel_program *program, funnel_error *error);

/* The chain's state, and what its last iteration did. A figure that does not apply is NaN. */
#define FUNNEL_ITERATION_FIGURES(X)                                                            \
    X(lp)      /* the log density, not tempered */                                             \
    X(base_lp) /* that of the distribution at inverse temperature 0 */                         \
    X(kinetic_energy)                                                                          \
    X(rejection)         /* the share of proposals that were rejected */                       \
    X(slice_evaluations) /* of the density, per slice update */                                \
    X(energy_change)     /* of the last proposal */                                            \
    X(moved)             /* how far along its trajectory the last proposal took the chain */   \
    X(accepted_run)      /* proposals accepted since the last rejection */                     \
    X(ended_run)         /* the same before the last proposal, if that was rejected */         \
    X(step_factor)       /* the last one, with its random part */                              \
    X(inverse_temperature)                                                                     \
    X(temperature_index)                                                                       \
    X(direction)        /* in which `sim-temp` tries next */                                   \
    X(annealing_weight) /* its log */                                                          \
    X(heating_ratio)    /* logs of estimates of Z(hottest) / Z, from the last `temp-trans`: */ \
    X(round_trip_ratio) /* from its first half, and from both if it was accepted */

typedef struct {
#define FUNNEL_FIGURE(name) double name;
    FUNNEL_ITERATION_FIGURES(FUNNEL_FIGURE)
#undef FUNNEL_FIGURE
} funnel_iteration;

/* `momentum` takes one number per continuous coordinate. */
FUNNEL_API void funnel_program_observe(funnel_program *program, double *position, double *momentum,
                                       funnel_iteration *iteration);

/* The number of temperatures, of which the last is 1. Fills in the one at `index`, if there is one. */
FUNNEL_API size_t funnel_program_temperature(const funnel_program *program, size_t index,
                                             double *inverse_temperature, double *bias);

/* The chain's whole state, which the caller frees; null if out of memory. It can be restored under another
 * program for the same density; what adaptive operations had learned is then dropped. */
FUNNEL_API void *funnel_program_save(funnel_program *program, size_t *size);
FUNNEL_API funnel_status funnel_program_restore(funnel_program *program, const void *state, size_t size,
                                                funnel_error *error);

/* The verdict on `count` observations of this program's chain, each a position followed by a
 * funnel_iteration, and `stride` doubles from the next. Only those at temperature 1 count. Under AIS their
 * weights are judged; otherwise the first tenth is left out as burn-in. */
FUNNEL_API funnel_status funnel_program_judge(const funnel_program *program, const double *rows, size_t count,
                                              size_t stride, funnel_verdict *verdict, funnel_error *error);
