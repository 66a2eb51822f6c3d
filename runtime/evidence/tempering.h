/* Sequential Monte Carlo and annealed importance sampling along a path. A pilot population chooses the stages
 * and tunes their moves. Independent runs on that frozen schedule then give unbiased estimates of Z, and
 * their spread gives the error. */
#pragma once

#include "runtime/evidence/jumps.h"

typedef struct {
    double b;
    Gaussian shape;
    double step;
    size_t leaps, moves;
    Jumps jumps; /* none, unless they are often accepted */
} Stage;

typedef struct {
    Path path;
    LIST(Stage) stages;
    double evaluations;  /* for one particle to pass them all */
    const char *problem; /* why they do not reach b = 1 */
} Schedule;

enum { SMC_PARTICLES = 500, SMC_FIRST_RUNS = 16 };

/* Gives up if the least work on the schedule would take much over `seconds`. */
Schedule schedule_new(Job *job, Path path, double seconds);

/* The last populations of independent runs, each of SMC_PARTICLES equally weighted points. */
typedef struct {
    size_t count;
    const double *log_z;
    double *const *points;
} SmcRuns;

/* `kept` may be null. */
Estimate estimate_by_smc(Job *job, const Schedule *schedule, double wanted_se, SmcRuns *kept);
Estimate estimate_by_ais(Job *job, const Schedule *schedule, double wanted_se, double seconds);

/* Successive moves divide the stage's step by 1, 2, ..., so that particles in narrow places move too. */
enum { STAGE_FINENESSES = 3 };

/* Makes a jump and then Hamiltonian moves at b, numbered from `first`. Gives the new excess, and returns the
 * mean acceptance of the moves. */
double stage_move(const Path *path, const Stage *stage, double b, size_t first, size_t moves, Worker *worker,
                  double *point, double *excess);

/* Systematic resampling: fills `parents` from the weights exp(rise * excess), and returns the log of their
 * mean. */
double population_resample(Rng *rng, size_t count, const double *excess, double rise, double *weights,
                           size_t *parents);
