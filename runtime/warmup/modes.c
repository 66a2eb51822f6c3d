/* Looks for a mode that no chain has visited. Each chain lends its workspace to climbs from fresh starts. The
 * first is the mirror image of its own start, which leads to the other side of a symmetry of signs or labels.
 * Most climbs end at home, among the draws. From the best that does not, a short Markov chain is run, and
 * there is a mode only if that stays away from home and finds mass. */
#include "runtime/warmup/sampler.h"

#include "runtime/sampling/discrete.h"
#include "runtime/support/error.h"
#include "runtime/support/parallel.h"
#include "runtime/warmup/region.h"

#include <math.h>
#include <string.h>

/* The first two are for all chains together. */
enum { HOME_DRAWS = 256, FEWEST_CLIMBS = 4, MOST_CLIMBS = 16 };
enum { WALK_STEPS = 60, WALK_SETTLING = 20, WALK_DEPTH = 4 };

static const double WORK_SHARE = 0.015; /* of the run's, after which no climb is begun */
static const double HOME_SDS = 5, OWN_SDS = 3;

/* In the log of a mode's mass over that of home. A climb's figure is rough, and more so in many dimensions.
 */
static const double LEAST_LOG_MASS = -5, CLIMB_ERROR = 5, CLIMB_ERROR_PER_ROOT_DIMENSION = 2;

/* No coordinate counts as wider than this many times its scale at home, so a plateau has a finite mass. */
static const double MOST_WIDENING = 100;

typedef struct {
    Chain chain;
    double *best_position, *best_scales, best_log_mass;
    bool *is_away; /* of each coordinate: it has been so at every step of the walk */
    Region region;
    MissedMode found;
} Explorer;

typedef struct {
    Sampler *sampler;
    const ModeSearch *request;
    Region home;
    double *home_scales;
    Explorer *explorers;
} Search;

static double log_mass_over_home(const Search *search, double logp, const double *scales) {
    double log_mass = logp - search->request->mean_logp;
    for (size_t j = 0; j < search->home.dim; j++)
        log_mass += log(fmin(scales[j] / search->home_scales[j], MOST_WIDENING));
    return log_mass;
}

/* Returns whether some coordinate is still away. */
static bool stays_away(const Search *search, Explorer *explorer) {
    bool any = false;
    for (size_t j = 0; j < search->home.dim; j++) {
        double distance = fabs(explorer->chain.position[j] - search->home.axes[j].mean);
        explorer->is_away[j] &= distance > HOME_SDS * region_sd(&search->home, j);
        any |= explorer->is_away[j];
    }
    return any;
}

static bool is_away(const Search *search, Explorer *explorer) {
    memset(explorer->is_away, true, search->home.dim);
    return stays_away(search, explorer);
}

/* Starts are drawn in the model's own coordinates, since fitted sites would put them all near home. */
static void place_start(const Search *search, Chain *chain, size_t climb, double *plain) {
    static const double radii[] = {2, 6, 0.5, 20};
    const Density *density = chain->density;
    if (climb == 0) chain_start(chain, search->request->seed, NULL, NULL);
    memcpy(plain, search->sampler->chains[chain->index].position,
           (density->dim + density->discrete_count) * sizeof *plain);
    double radius = radii[(climb + chain->index) % (sizeof radii / sizeof *radii)];
    for (size_t j = 0; j < density->dim; j++)
        plain[j] = climb == 0 ? -chain->position[j] : radius * (2 * rng_uniform(&chain->rng) - 1);
    memcpy(chain->position, plain, (density->dim + density->discrete_count) * sizeof *plain);
    if (density->sites.count) density->sites.from_plain(chain->workspace, plain, chain->position);
    chain_evaluate(chain);
}

static void climb_once(const Search *search, Explorer *explorer, Walker *walker, size_t climb) {
    Chain *chain = &explorer->chain;
    place_start(search, chain, climb, (double *)walker->orbits.chosen.position);
    if (!chain_is_finite(chain)) return;
    scout_start(&walker->scout, chain);
    climb_to_bulk(&walker->climb, &walker->scout, chain);
    if (!is_away(search, explorer)) return;
    const double *scales = (const double *)walker->scout.metric.outer;
    double log_mass = log_mass_over_home(search, chain->logp, scales);
    if (!(log_mass > explorer->best_log_mass)) return;
    explorer->best_log_mass = log_mass;
    memcpy(explorer->best_position, chain->position, search->home.dim * sizeof(double));
    memcpy(explorer->best_scales, scales, search->home.dim * sizeof(double));
}

/* One orbit is under the run's metric, which knows the way home. The other adapts to where the chain is. */
static void walk_step(const Sampler *sampler, Walker *walker, Chain *chain, double *own_step_size) {
    Integrator *integrator = &walker->orbits.integrator;
    if (chain->density->discrete_count) discrete_sweep(chain, walker->slice_widths, false);
    integrator->metric = &sampler->metric;
    integrator->step_size = walker->step_size * rng_uniform(&chain->rng);
    nuts_transition(&walker->orbits, WALK_DEPTH);
    integrator->metric = &walker->scout.metric;
    integrator->step_size = *own_step_size;
    *own_step_size =
        settle_step_size(*own_step_size, nuts_transition(&walker->orbits, WALK_DEPTH).acceptance);
    scout_update(&walker->scout, chain);
}

/* Returns the log of the mass found over that of home, or -Inf if the walk came home. */
static double walk(const Search *search, Explorer *explorer, Walker *walker) {
    Chain *chain = &explorer->chain;
    size_t dim = search->home.dim;
    memcpy(chain->position, explorer->best_position, dim * sizeof(double));
    memcpy(walker->scout.metric.outer, explorer->best_scales, dim * sizeof(double));
    chain_evaluate(chain);
    scout_restart(&walker->scout, chain);
    bool away = is_away(search, explorer);
    double step_size = FIRST_STEP_SIZE, logp = 0;
    for (int i = 0; away && i < WALK_STEPS; i++) {
        walk_step(search->sampler, walker, chain, &step_size);
        away = stays_away(search, explorer);
        if (i < WALK_SETTLING) continue;
        region_add(&explorer->region, chain->position, chain->grad);
        logp += (chain->logp - logp) / explorer->region.count;
    }
    if (!away) return -INFINITY;
    for (size_t j = 0; j < dim; j++) explorer->best_scales[j] = region_scale(&explorer->region, j);
    return log_mass_over_home(search, logp, explorer->best_scales);
}

/* A rare visit would hardly widen home, so all recorded draws are looked at. */
static bool was_visited(const Search *search, const Region *region, MissedMode mode) {
    const funnel_draws *positions = &search->request->positions;
    double centre = region->axes[mode.coordinate].mean, reach = OWN_SDS * region_sd(region, mode.coordinate);
    for (size_t chain = 0; chain < positions->chain_count; chain++)
        for (size_t draw = 0; draw < positions->draw_count; draw++) {
            double offset =
                positions->chains[chain][draw * positions->draw_stride + mode.coordinate] - centre;
            if (mode.gap > 0 ? offset > -reach : offset < reach) return true;
        }
    return false;
}

static MissedMode widest_gap(const Search *search, const Explorer *explorer) {
    MissedMode mode = {0};
    for (size_t j = 0; j < search->home.dim; j++) {
        double gap = (explorer->region.axes[j].mean - search->home.axes[j].mean) /
                     (region_sd(&search->home, j) + region_sd(&explorer->region, j));
        if (explorer->is_away[j] && fabs(gap) > fabs(mode.gap)) mode = (MissedMode){j, gap};
    }
    return was_visited(search, &explorer->region, mode) ? (MissedMode){0} : mode;
}

static void explore(void *context, size_t index, size_t worker) {
    (void)worker;
    const Search *search = context;
    const Sampler *sampler = search->sampler;
    const Costs *costs = &sampler->costs;
    Explorer *explorer = &search->explorers[index];
    Walker *walker = &sampler->walkers[index];
    double work = costs->draw * (double)search->request->draws +
                  costs->step * (double)sampler->chains[index].evaluations;
    double least =
        LEAST_LOG_MASS - CLIMB_ERROR - CLIMB_ERROR_PER_ROOT_DIMENSION * sqrt((double)search->home.dim);
    explorer->best_log_mass = least;
    for (size_t climb = 0; climb < MOST_CLIMBS; climb++) {
        double spent = costs->climb_step * (double)explorer->chain.evaluations;
        if (climb * sampler->chain_count >= FEWEST_CLIMBS && spent > WORK_SHARE * work) break;
        climb_once(search, explorer, walker, climb);
    }
    if (explorer->best_log_mass == least) return;
    Integrator kept = walker->orbits.integrator;
    walker->orbits.integrator.chain = &explorer->chain;
    walker->orbits.integrator.most_halvings = 0;
    if (walk(search, explorer, walker) > LEAST_LOG_MASS) explorer->found = widest_gap(search, explorer);
    walker->orbits.integrator = kept;
}

static void measure_home(Search *search, Arena *arena) {
    const funnel_draws *positions = &search->request->positions, *scores = &search->request->scores;
    size_t dim = positions->column_count,
           stride = 1 + positions->chain_count * positions->draw_count / HOME_DRAWS;
    search->home = region_new(dim, arena);
    for (size_t chain = 0; chain < positions->chain_count; chain++)
        for (size_t draw = 0; draw < positions->draw_count; draw += stride)
            region_add(&search->home, positions->chains[chain] + draw * positions->draw_stride,
                       scores->chains[chain] + draw * scores->draw_stride);
    search->home_scales = ARENA_NEW(arena, double, dim);
    for (size_t j = 0; j < dim; j++) search->home_scales[j] = region_scale(&search->home, j);
}

static void explorer_init(Explorer *explorer, const Chain *chain, uint64_t seed, Arena *arena) {
    size_t dim = chain->density->dim;
    *explorer = (Explorer){
        .chain = {.density = chain->density,
                  .workspace = chain->workspace,
                  .index = chain->index,
                  .position = (double *)lanes_new(arena, dim + chain->density->discrete_count),
                  .grad = (double *)lanes_new(arena, dim)},
        .best_position = ARENA_NEW(arena, double, dim),
        .best_scales = ARENA_NEW(arena, double, dim),
        .is_away = ARENA_NEW(arena, bool, dim + CACHE_LINE),
        .region = region_new(dim, arena),
    };
    rng_init(&explorer->chain.rng, seed, chain->index, RNG_MODES);
}

static bool prepare(Search *search, Arena *arena) {
    jmp_buf no_memory;
    if (setjmp(no_memory)) return false;
    arena->on_failure = &no_memory;
    measure_home(search, arena);
    search->explorers = ARENA_NEW(arena, Explorer, search->sampler->chain_count);
    for (size_t i = 0; i < search->sampler->chain_count; i++)
        explorer_init(&search->explorers[i], &search->sampler->chains[i], search->request->seed, arena);
    arena->on_failure = NULL;
    return true;
}

funnel_status modes_seek(void *shared, ModeSearch *request, funnel_error *error) {
    Search search = {.sampler = shared, .request = request};
    if (!search.sampler->density->dim) return FUNNEL_OK;
    Arena arena = {0};
    bool ready = prepare(&search, &arena);
    if (ready) parallel_run(request->threads, search.sampler->chain_count, explore, &search);
    for (size_t i = 0; ready && i < search.sampler->chain_count; i++) {
        const Explorer *explorer = &search.explorers[i];
        request->evaluations += explorer->chain.evaluations;
        if (fabs(explorer->found.gap) > fabs(request->found.gap)) request->found = explorer->found;
    }
    arena_clear(&arena);
    return ready ? FUNNEL_OK : error_no_memory(error);
}
