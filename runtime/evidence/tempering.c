#include "runtime/evidence/tempering.h"

#include <math.h>
#include <string.h>

enum { MOST_RUNS = 4096, MOST_KEPT_NUMBERS = 1 << 25, FIRST_ANNEALINGS = 1000, MOST_ANNEALINGS = 1 << 18 };

static const double MORE_SECONDS = 20; /* for runs beyond the first */

/* The mean of runs whose log Z varies more than this rests on rare ones that may not have come up. */
static const double MOST_VARIANCE = 1, MOST_SE = 0.15;

typedef struct {
    double *points, *spare, *excess, *weights;
    size_t *parents;
} Population;

typedef struct {
    const Schedule *schedule;
    const Worker *workers;
    Population *populations; /* by worker */
    double *log_z;
    double **kept;
} Runs;

static void run_smc(void *context, Worker *worker, size_t run) {
    const Runs *runs = context;
    const Path *path = &runs->schedule->path;
    Population p = runs->populations[worker - runs->workers];
    size_t n = path->size;
    for (size_t i = 0; i < SMC_PARTICLES; i++) p.excess[i] = path_draw(path, worker, p.points + i * n);
    double b = 0, log_z = 0;
    for (size_t s = 0; s < runs->schedule->stages.count && log_z > -INFINITY; s++) {
        const Stage *stage = runs->schedule->stages.items + s;
        log_z +=
            population_resample(&worker->rng, SMC_PARTICLES, p.excess, stage->b - b, p.weights, p.parents);
        b = stage->b;
        if (b == 1 && !runs->kept) break;
        memcpy(p.spare, p.points, SMC_PARTICLES * n * sizeof *p.points);
        for (size_t i = 0; i < SMC_PARTICLES; i++) {
            double *point = memcpy(p.points + i * n, p.spare + p.parents[i] * n, n * sizeof *point);
            stage_move(path, stage, b, 0, stage->moves, worker, point, p.excess + i);
        }
    }
    runs->log_z[run] = log_z;
    if (runs->kept) memcpy(runs->kept[run], p.points, SMC_PARTICLES * n * sizeof *p.points);
}

/* How many runs to add to `done`, each of so many evaluations, for the wanted error. */
static size_t more_runs(const Job *job, size_t done, size_t most, double evaluations, double se,
                        double wanted_se) {
    if (se <= wanted_se) return 0;
    double wanted = fmin(4, fmax(1.25, 1.1 * pow(se / wanted_se, 2))) * (double)done;
    double total = fmin(fmin(wanted, (double)most), job_evaluations_in(job, MORE_SECONDS) / evaluations);
    return total > (double)done ? (size_t)total - done : 0;
}

static Estimate unfinished(const Schedule *schedule) {
    return (Estimate){NAN, NAN, schedule->problem};
}

Estimate estimate_by_smc(Job *job, const Schedule *schedule, double wanted_se, SmcRuns *kept) {
    if (schedule->problem) return unfinished(schedule);
    size_t numbers = SMC_PARTICLES * job->size, done = 0;
    double *log_z = job_numbers(job, MOST_RUNS), **points = ARENA_NEW(&job->arena, double *, MOST_RUNS);
    Runs runs = {schedule, job->workers, .populations = ARENA_NEW(&job->arena, Population, job->threads)};
    for (size_t i = 0; i < job->threads; i++)
        runs.populations[i] = (Population){job_numbers(job, numbers), job_numbers(job, numbers),
                                           job_numbers(job, SMC_PARTICLES), job_numbers(job, SMC_PARTICLES),
                                           ARENA_NEW(&job->arena, size_t, SMC_PARTICLES)};
    Estimate estimate = {0};
    for (size_t count = SMC_FIRST_RUNS; count;) {
        for (size_t i = 0; kept && i < count; i++) points[done + i] = job_numbers(job, numbers);
        runs.log_z = log_z + done;
        runs.kept = kept ? points + done : NULL;
        job_each(job, count, run_smc, &runs);
        done += count;
        estimate = mean_of_independent(done, log_z);
        size_t most =
            kept && MOST_KEPT_NUMBERS / numbers < MOST_RUNS ? MOST_KEPT_NUMBERS / numbers : MOST_RUNS;
        count = more_runs(job, done, most, SMC_PARTICLES * schedule->evaluations, estimate.se, wanted_se);
    }
    if (kept) *kept = (SmcRuns){done, log_z, points};
    double variance = variance_of(done, log_z);
    if (!estimate.problem && !(variance <= MOST_VARIANCE))
        estimate.problem = arena_format(
            &job->arena, "Independent runs differ too much: their log evidence has an sd of %.2g.",
            sqrt(variance));
    if (!estimate.problem && estimate.se > fmax(MOST_SE, wanted_se))
        estimate.problem = "A few runs carry most of the weight, so the error cannot be measured.";
    return estimate;
}

/* A stage adds about 0.7 to the variance of a log weight, and k steps in its place add 0.7 / k. */
static size_t steps_per_stage(const Schedule *schedule) {
    return 2 * schedule->stages.count;
}

static void run_ais(void *context, Worker *worker, size_t run) {
    const Runs *runs = context;
    const Schedule *schedule = runs->schedule;
    size_t steps = steps_per_stage(schedule);
    double *point = worker->vectors[WORKER_VECTORS - 1], excess = path_draw(&schedule->path, worker, point);
    double b = 0, log_weight = 0;
    for (size_t s = 0; s < schedule->stages.count; s++) {
        const Stage *stage = schedule->stages.items + s;
        double start = b;
        for (size_t k = 1; k <= steps && log_weight > -INFINITY; k++) {
            double share = (double)k / (double)steps;
            double next = start ? start * pow(stage->b / start, share) : stage->b * share * share;
            log_weight += next > b ? (next - b) * excess : 0;
            b = next;
            stage_move(&schedule->path, stage, b, k, 1 + stage->moves / 4, worker, point, &excess);
        }
    }
    runs->log_z[run] = log_weight;
}

Estimate estimate_by_ais(Job *job, const Schedule *schedule, double wanted_se, double seconds) {
    if (schedule->problem) return unfinished(schedule);
    double evaluations = schedule->evaluations * (double)steps_per_stage(schedule) / 2;
    if (FIRST_ANNEALINGS * evaluations > job_evaluations_in(job, seconds))
        return (Estimate){NAN, NAN, "Annealing from the prior to the posterior would take too long."};
    double *log_weights = job_numbers(job, MOST_ANNEALINGS);
    size_t done = 0;
    for (size_t count = FIRST_ANNEALINGS; count;) {
        job_each(job, count, run_ais, &(Runs){schedule, .log_z = log_weights + done});
        done += count;
        count = more_runs(job, done, MOST_ANNEALINGS, evaluations, mean_of_independent(done, log_weights).se,
                          wanted_se);
    }
    return mean_of_importance(job, done, log_weights, false);
}
