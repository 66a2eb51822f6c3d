#include "runtime/evidence/modes.h"

#include "runtime/evidence/tempering.h"
#include "runtime/warmup/climb.h"

#include <math.h>
#include <string.h>

enum { STARTS = 192, WALK_MOVES = 300, WALK_LEAPS = 8 };

static const double FOREIGN =
    5; /* a place whose log ratio is this far above every draw's is not the sample's */
static const double NEGLIGIBLE = 7; /* in the rough log mass that a climb reports */

typedef struct {
    Chain chain;
    Scout scout;
    Climb climb;
} Climber;

typedef struct {
    const Sample *sample;
    const Worker *workers;
    Climber *climbers;
    double *ends, log_ratios[STARTS], log_masses[STARTS];
} Search;

/* Half start as chains do, and the rest further out or nearer in. */
static void scatter(const Search *search, Worker *worker, size_t start, double *position) {
    static const double radii[] = {2, 2, 2, 0.5, 6, 20};
    const Density *density = worker->density;
    size_t size = density->dim + density->discrete_count;
    double radius = radii[start % (sizeof radii / sizeof *radii)];
    for (size_t j = 0; j < size; j++)
        position[j] = j < density->dim ? radius * (2 * rng_uniform(&worker->rng) - 1)
                                       : floor(search->sample->run.positions[start * size + j]);
}

static double log_ratio(const Sample *sample, Worker *worker, const double *point) {
    double log_likelihood, logp = worker_evaluate(worker, point, 1, &log_likelihood, NULL);
    return logp - gaussian_log_density(&sample->gaussian,
                                       gaussian_distance(&sample->gaussian, point, worker->vectors));
}

/* A climb may end far out on a ridge of the sample's own mode. A Markov chain then finds its way back. */
static bool comes_home(const Sample *sample, Worker *worker, double *point, double border) {
    Path path = {.size = sample->gaussian.size};
    Stage stage = {.shape = sample->gaussian, .step = 0.3, .leaps = WALK_LEAPS};
    for (size_t move = 0; move < WALK_MOVES; move++) {
        double log_likelihood;
        stage.step *= exp(stage_move(&path, &stage, 1, 0, 1, worker, point, &log_likelihood) - 0.7);
        if (log_ratio(sample, worker, point) <= border) return true;
    }
    return false;
}

static void climb(void *context, Worker *worker, size_t start) {
    Search *search = context;
    Climber *climber = search->climbers + (worker - search->workers);
    Chain *chain = &climber->chain;
    scatter(search, worker, start, chain->position);
    chain->rng = worker->rng;
    chain->evaluations = 0;
    chain_evaluate(chain);
    search->log_masses[start] = search->log_ratios[start] = -INFINITY;
    if (chain_is_finite(chain)) {
        scout_start(&climber->scout, chain);
        climb_to_bulk(&climber->climb, &climber->scout, chain);
        search->log_masses[start] = scout_log_mass(&climber->scout, chain);
        point_spread(chain->density, &chain->rng, chain->position);
        size_t size = search->sample->gaussian.size;
        memcpy(search->ends + start * size, chain->position, size * sizeof(double));
        search->log_ratios[start] = log_ratio(search->sample, worker, chain->position);
    }
    worker->rng = chain->rng;
    worker->evaluations += chain->evaluations;
}

bool modes_missed(Job *job, const Sample *sample) {
    const Density *density = job->density;
    if (!density->dim) return false;
    Search search = {sample, job->workers, .climbers = ARENA_NEW(&job->arena, Climber, job->threads)};
    for (size_t i = 0; i < job->threads; i++) {
        Climber *climber = search.climbers + i;
        Worker *worker = job->workers + i;
        climber->chain = (Chain){.density = density,
                                 .workspace = worker->workspace,
                                 .position = worker->vectors[2],
                                 .grad = worker->vectors[3]};
        scout_init(&climber->scout, density->dim, &job->arena);
        climb_init(&climber->climb, density->dim, &job->arena);
    }
    search.ends = job_numbers(job, STARTS * job->size);
    job_set_sites(job, sample->run.precision, sample->run.shift);
    job_each(job, STARTS, climb, &search);

    double *ratios = sample_log_ratios(job, sample, &sample->second, PROPOSE_GAUSSIAN);
    double border = quantile_in_place(sample->second.count, ratios, 1) + FOREIGN;
    double at_home = -INFINITY;
    for (size_t i = 0; i < STARTS; i++)
        if (search.log_ratios[i] <= border) at_home = fmax(at_home, search.log_masses[i]);
    job->workers->rng = job_rng(job);
    for (size_t i = 0; i < STARTS; i++) {
        bool suspect = search.log_ratios[i] > border && search.log_masses[i] > at_home - NEGLIGIBLE;
        if (suspect && !comes_home(sample, job->workers, search.ends + i * job->size, border)) return true;
    }
    return false;
}
