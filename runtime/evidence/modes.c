#include "runtime/evidence/modes.h"

#include "runtime/warmup/climb.h"

#include <math.h>

enum { STARTS = 192 };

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
    double log_ratios[STARTS], log_masses[STARTS];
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
        const Gaussian *gaussian = &search->sample->gaussian;
        search->log_ratios[start] =
            chain->logp -
            gaussian_log_density(gaussian, gaussian_distance(gaussian, chain->position, worker->vectors));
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
    job_set_sites(job, sample->run.precision, sample->run.shift);
    job_each(job, STARTS, climb, &search);

    double *ratios = sample_log_ratios(job, sample, &sample->second, PROPOSE_GAUSSIAN);
    double border = quantile_in_place(sample->second.count, ratios, 1) + FOREIGN;
    double at_home = -INFINITY, abroad = -INFINITY;
    for (size_t i = 0; i < STARTS; i++) {
        double *best = search.log_ratios[i] > border ? &abroad : &at_home;
        *best = fmax(*best, search.log_masses[i]);
    }
    return abroad > at_home - NEGLIGIBLE;
}
