#include "runtime/warmup/climb.h"

#include "runtime/simd/kernels.h"

#include <math.h>
#include <string.h>

enum { FIRST_PROBES = 2, MOST_ITERATIONS = 500, MOST_BACKTRACKS = 40 };

/* The climb ends after this many iterations that do not raise the best score by LEAST_PROGRESS. */
enum { PATIENCE = 6 };
static const double LEAST_PROGRESS = 1;

/* A step must gain this share of what the slope promises, or it is shortened. */
static const double SUFFICIENT_GAIN = 0.01, BACKTRACK = 0.3;

typedef struct {
    const Climb *memory;
    Scout *scout;
    Chain *chain;
    size_t dim, bytes;
    double *scales;
    double logp;  /* at memory->position */
    double reach; /* the inverse Hessian starts as this times the squared scales */
    double best_score;
    double curvatures[CLIMB_MEMORY];
    size_t pairs; /* ever stored */
} Path;

void climb_init(Climb *climb, size_t dim, Arena *arena) {
    for (size_t i = 0; i < CLIMB_MEMORY; i++) {
        climb->moves[i] = (double *)lanes_new(arena, dim);
        climb->turns[i] = (double *)lanes_new(arena, dim);
    }
    climb->position = (double *)lanes_new(arena, dim);
    climb->grad = (double *)lanes_new(arena, dim);
    climb->direction = (double *)lanes_new(arena, dim);
    climb->best_position = (double *)lanes_new(arena, dim);
    climb->best_scales = (double *)lanes_new(arena, dim);
}

static void keep_as_best(Path *path) {
    memcpy(path->memory->best_position, path->chain->position, path->bytes);
    memcpy(path->memory->best_scales, path->scales, path->bytes);
}

/* Steps aside by one scale in every coordinate. Returns whether the score made progress. */
static bool probe(Path *path) {
    const Climb *memory = path->memory;
    Chain *chain = path->chain;
    for (size_t j = 0; j < path->dim; j++)
        chain->position[j] = memory->position[j] + (rng_bits(&chain->rng) >> 63 ? 1 : -1) * path->scales[j];
    chain_evaluate(chain);
    if (!chain_is_finite(chain)) {
        for (size_t j = 0; j < path->dim; j++) path->scales[j] *= BACKTRACK;
        return false;
    }
    double score = scout_log_mass(path->scout, chain), gain = score - path->best_score;
    if (gain > 0) {
        path->best_score = score;
        keep_as_best(path);
    }
    scout_jump(path->scout, memory->position, memory->grad);
    scout_update(path->scout, chain);
    return gain > LEAST_PROGRESS;
}

/* Nocedal's two-loop recursion. */
static void find_direction(const Path *path) {
    const Climb *memory = path->memory;
    const Kernels *vector = kernels();
    double *direction = memcpy(memory->direction, memory->grad, path->bytes), weights[CLIMB_MEMORY];
    size_t oldest = path->pairs > CLIMB_MEMORY ? path->pairs - CLIMB_MEMORY : 0;
    for (size_t pair = path->pairs; pair-- > oldest;) {
        size_t i = pair % CLIMB_MEMORY;
        weights[i] = vector->dot(path->dim, memory->moves[i], direction) / path->curvatures[i];
        vector->axpy(path->dim, -weights[i], memory->turns[i], direction);
    }
    for (size_t j = 0; j < path->dim; j++) direction[j] *= path->reach * path->scales[j] * path->scales[j];
    for (size_t pair = oldest; pair < path->pairs; pair++) {
        size_t i = pair % CLIMB_MEMORY;
        double back = vector->dot(path->dim, memory->turns[i], direction) / path->curvatures[i];
        vector->axpy(path->dim, weights[i] - back, memory->moves[i], direction);
    }
}

/* Leaves the chain at a higher point along the direction, if it finds one. */
static bool search_line(const Path *path) {
    const Climb *memory = path->memory;
    Chain *chain = path->chain;
    double slope = kernels()->dot(path->dim, memory->grad, memory->direction), length = 1;
    for (int tries = 0; slope > 0 && tries < MOST_BACKTRACKS; tries++) {
        for (size_t j = 0; j < path->dim; j++)
            chain->position[j] = memory->position[j] + length * memory->direction[j];
        chain_evaluate(chain);
        if (chain_is_finite(chain) && chain->logp - path->logp > SUFFICIENT_GAIN * length * slope)
            return true;
        length *= BACKTRACK;
    }
    return false;
}

static void stand_at_chain(Path *path) {
    memcpy(path->memory->position, path->chain->position, path->bytes);
    memcpy(path->memory->grad, path->chain->grad, path->bytes);
    path->logp = path->chain->logp;
}

/* Where the density curves upwards the history is no guide: it is dropped, and steps get bolder. */
static void learn_curvature(Path *path) {
    const Climb *memory = path->memory;
    size_t i = path->pairs % CLIMB_MEMORY;
    double curvature = 0, stiffness = 0;
    for (size_t j = 0; j < path->dim; j++) {
        double move = memory->moves[i][j] = path->chain->position[j] - memory->position[j];
        double turn = memory->turns[i][j] = memory->grad[j] - path->chain->grad[j];
        curvature += move * turn;
        stiffness += turn * turn * path->scales[j] * path->scales[j];
    }
    bool is_concave = curvature > 0 && isnormal(curvature / stiffness);
    path->curvatures[i] = curvature;
    path->pairs = is_concave ? path->pairs + 1 : 0;
    path->reach = is_concave ? curvature / stiffness : path->reach / BACKTRACK;
}

void climb_to_bulk(const Climb *climb, Scout *scout, Chain *chain) {
    size_t dim = chain->density->dim;
    Path path = {.memory = climb,
                 .scout = scout,
                 .chain = chain,
                 .dim = dim,
                 .bytes = dim * sizeof(double),
                 .scales = (double *)scout->metric.outer,
                 .reach = 1,
                 .best_score = -INFINITY};
    stand_at_chain(&path);
    keep_as_best(&path);
    for (int i = 0; i < FIRST_PROBES; i++) probe(&path);
    for (int i = 0, idle = 0; i < MOST_ITERATIONS && idle < PATIENCE; i++) {
        find_direction(&path);
        if (!search_line(&path)) break;
        learn_curvature(&path);
        stand_at_chain(&path);
        idle = probe(&path) ? 0 : idle + 1;
    }
    memcpy(chain->position, climb->best_position, path.bytes);
    memcpy(path.scales, climb->best_scales, path.bytes);
    chain_evaluate(chain);
    scout_restart(scout, chain);
}
