/* The pilot population, which chooses each next b to keep half of its effective size. */
#include "runtime/evidence/tempering.h"

#include <math.h>
#include <string.h>

enum { PILOT_PARTICLES = 1000, MOST_DENSE_SIZE = 100, MOST_LEAPS = 16, MOST_MOVES = 12, MOST_STAGES = 2000 };
enum { LEAST_PARTICLES = 9000 }; /* that pass through a schedule, the pilot's among them */

static const double WANTED_ACCEPTANCE = 0.8, USEFUL_ACCEPTANCE = 0.1;
static const double REACH = 1.9; /* the longest trajectory; a typical one is a quarter turn on a Gaussian */
static const double UNMOVED = 0.05; /* the share of its start that a particle may remember */

typedef struct {
    const Path *path;
    Stage stage;
    double *points, *spare, *excess, *grads, *numbers;
    size_t *parents, sweep;
    GaussianFit fits[2];
} Pilot;

static void draw(void *context, Worker *worker, size_t i) {
    Pilot *pilot = context;
    pilot->excess[i] = path_draw(pilot->path, worker, pilot->points + i * pilot->path->size);
}

static void move(void *context, Worker *worker, size_t i) {
    Pilot *pilot = context;
    pilot->numbers[i] = stage_move(pilot->path, &pilot->stage, pilot->stage.b, pilot->sweep, 1, worker,
                                   pilot->points + i * pilot->path->size, pilot->excess + i);
}

static void jump(void *context, Worker *worker, size_t i) {
    Pilot *pilot = context;
    pilot->numbers[i] = jumps_move(&pilot->stage.jumps, pilot->path, pilot->stage.b, worker,
                                   pilot->points + i * pilot->path->size, pilot->excess + i);
}

static void differentiate(void *context, Worker *worker, size_t i) {
    Pilot *pilot = context;
    size_t at = i * pilot->path->size;
    path_evaluate(pilot->path, worker, pilot->points + at, pilot->stage.b, pilot->excess + i,
                  pilot->grads + at);
}

/* Returns the mean of the numbers that the task leaves. */
static double each_particle(Job *job, Pilot *pilot, JobTask *task) {
    job_each(job, PILOT_PARTICLES, task, pilot);
    double mean = 0;
    for (size_t i = 0; i < PILOT_PARTICLES; i++) mean += pilot->numbers[i] / PILOT_PARTICLES;
    return mean;
}

/* Among the particles that are possible at all. */
static double effective_share(const double *excess, double rise) {
    double top = -INFINITY, sum = 0, squares = 0, possible = 0;
    for (size_t i = 0; i < PILOT_PARTICLES; i++) top = fmax(top, excess[i]);
    for (size_t i = 0; i < PILOT_PARTICLES; i++) {
        double weight = exp(rise * (excess[i] - top));
        sum += weight;
        squares += weight * weight;
        possible += excess[i] > -INFINITY;
    }
    return sum * sum / squares / possible;
}

/* Bisects on the log scale, since the first rise from a vague prior may be tiny. */
static double next_b(const double *excess, double b) {
    if (effective_share(excess, 1 - b) >= 0.5) return 1;
    double low = log(fmax(1e-300, 1e-9 * b)), high = log1p(-b);
    while (high - low > 0.02)
        *(effective_share(excess, exp((low + high) / 2)) >= 0.5 ? &low : &high) = (low + high) / 2;
    return fmin(1, b + exp(low));
}

static bool fit_shape(Job *job, Pilot *pilot) {
    for (int dense = job->size <= MOST_DENSE_SIZE; dense >= 0; dense--) {
        if (!gaussian_fit(pilot->fits + dense, PILOT_PARTICLES, pilot->points, pilot->grads)) continue;
        pilot->stage.shape = gaussian_copy(job, &pilot->fits[dense].gaussian);
        return true;
    }
    return false;
}

/* Returns the mean acceptance. */
static double sweep(Job *job, Pilot *pilot, size_t number) {
    pilot->sweep = number;
    pilot->stage.leaps = (size_t)fmin(MOST_LEAPS, ceil(REACH / pilot->stage.step));
    return each_particle(job, pilot, move);
}

/* Tunes the step, and then moves the particles until few remember their start. */
static void mix(Job *job, Pilot *pilot) {
    Stage *stage = &pilot->stage;
    for (size_t tries = 0; tries < MOST_MOVES; tries++) {
        double miss = sweep(job, pilot, 0) - WANTED_ACCEPTANCE;
        stage->step = fmin(REACH, stage->step * exp(1.5 * miss));
        if (miss > -0.15) break;
    }
    double remembered = 1;
    for (stage->moves = 0;
         stage->moves < STAGE_FINENESSES || (stage->moves < MOST_MOVES && remembered > UNMOVED);
         stage->moves++) {
        double acceptance = sweep(job, pilot, stage->moves);
        remembered *= 1 - 0.9 * acceptance * pow(fmin(1, (double)stage->leaps * stage->step / REACH), 2);
    }
}

static const char *advance(Job *job, Pilot *pilot) {
    size_t n = job->size;
    double b = pilot->stage.b;
    pilot->stage.jumps.count = 0;
    pilot->stage.b = next_b(pilot->excess, b);
    Rng rng = job_rng(job);
    if (population_resample(&rng, PILOT_PARTICLES, pilot->excess, pilot->stage.b - b, pilot->numbers,
                            pilot->parents) == -INFINITY)
        return "The model is impossible at every particle that was drawn.";
    memcpy(pilot->spare, pilot->points, PILOT_PARTICLES * n * sizeof(double));
    for (size_t i = 0; i < PILOT_PARTICLES; i++)
        memcpy(pilot->points + i * n, pilot->spare + pilot->parents[i] * n, n * sizeof(double));
    each_particle(job, pilot, differentiate);
    if (!fit_shape(job, pilot)) return "The particles collapsed onto one point.";
    mix(job, pilot);
    if (n > MOST_DENSE_SIZE) return NULL;
    each_particle(job, pilot, differentiate);
    pilot->stage.jumps =
        jumps_fit(job, pilot->fits, PILOT_PARTICLES, pilot->points, pilot->grads, pilot->spare);
    if (each_particle(job, pilot, jump) < USEFUL_ACCEPTANCE) pilot->stage.jumps.count = 0;
    return NULL;
}

Schedule schedule_new(Job *job, Path path, double seconds) {
    Schedule schedule = {.path = path, .problem = path.problem};
    if (schedule.problem) return schedule;
    size_t numbers = PILOT_PARTICLES * job->size;
    Pilot pilot = {&path,
                   {.step = 1},
                   job_numbers(job, numbers),
                   job_numbers(job, 2 * numbers),
                   job_numbers(job, PILOT_PARTICLES),
                   job_numbers(job, numbers),
                   job_numbers(job, PILOT_PARTICLES),
                   ARENA_NEW(&job->arena, size_t, PILOT_PARTICLES),
                   0,
                   {gaussian_fit_new(job, false), gaussian_fit_new(job, job->size <= MOST_DENSE_SIZE)}};
    job_each(job, PILOT_PARTICLES, draw, &pilot);
    while (pilot.stage.b < 1 && !(schedule.problem = advance(job, &pilot))) {
        LIST_PUSH(&job->arena, schedule.stages, pilot.stage);
        schedule.evaluations +=
            1 + (double)(pilot.stage.moves * pilot.stage.leaps) * (1 + STAGE_FINENESSES) / 2;
        bool too_long = schedule.stages.count == MOST_STAGES ||
                        LEAST_PARTICLES * schedule.evaluations > job_evaluations_in(job, seconds);
        if (too_long && pilot.stage.b < 1) {
            schedule.problem = "Tempering from the prior to the posterior would take too long.";
            break;
        }
    }
    return schedule;
}
