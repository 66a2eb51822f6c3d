#include "runtime/warmup/scout.h"

#include <math.h>
#include <string.h>

/* Each move discounts the sums by MEMORY, and changes a scale by at most the factor MOST_CHANGE. */
static const double MEMORY = 0.7, MOST_CHANGE = 3;
static const double LEAST_SCALE = 1e-100, MOST_SCALE = 1e100;

void scout_init(Scout *scout, size_t dim, Arena *arena) {
    metric_init(&scout->metric, dim, 0, arena);
    scout->position = (double *)lanes_new(arena, dim);
    scout->grad = (double *)lanes_new(arena, dim);
    scout->moves = (double *)lanes_new(arena, dim);
    scout->turns = (double *)lanes_new(arena, dim);
}

void scout_start(Scout *scout, const Chain *chain) {
    double *scales = (double *)scout->metric.outer;
    for (size_t j = 0; j < scout->metric.dim; j++) scales[j] = 1 / sqrt(1 + fabs(chain->grad[j]));
    scout_restart(scout, chain);
}

void scout_jump(Scout *scout, const double *position, const double *grad) {
    memcpy(scout->position, position, scout->metric.dim * sizeof(double));
    memcpy(scout->grad, grad, scout->metric.dim * sizeof(double));
}

void scout_restart(Scout *scout, const Chain *chain) {
    size_t bytes = scout->metric.dim * sizeof(double);
    scout_jump(scout, chain->position, chain->grad);
    memset(scout->moves, 0, bytes);
    memset(scout->turns, 0, bytes);
}

void scout_update(Scout *scout, const Chain *chain) {
    double *scales = (double *)scout->metric.outer;
    for (size_t j = 0; j < scout->metric.dim; j++) {
        double move = chain->position[j] - scout->position[j], turn = chain->grad[j] - scout->grad[j];
        if (move == 0) continue;
        scout->position[j] = chain->position[j];
        scout->grad[j] = chain->grad[j];
        scout->moves[j] = MEMORY * scout->moves[j] + move * move;
        scout->turns[j] = MEMORY * scout->turns[j] + turn * turn;
        double scale = sqrt(sqrt(scout->moves[j] / scout->turns[j]));
        double least = scales[j] / MOST_CHANGE, most = scales[j] * MOST_CHANGE;
        scale = scale < least ? least : scale > most ? most : scale;
        if (scale >= LEAST_SCALE && scale <= MOST_SCALE) scales[j] = scale;
    }
}

double scout_log_mass(const Scout *scout, const Chain *chain) {
    double log_mass = chain->logp;
    for (size_t j = 0; j < scout->metric.dim; j++) log_mass += log(((const double *)scout->metric.outer)[j]);
    return log_mass;
}

void scout_transfer(Scout *scout, Archive *archive) {
    size_t dim = scout->metric.dim;
    metric_transfer(&scout->metric, archive);
    ARCHIVE_ARRAY(archive, scout->position, dim);
    ARCHIVE_ARRAY(archive, scout->grad, dim);
    ARCHIVE_ARRAY(archive, scout->moves, dim);
    ARCHIVE_ARRAY(archive, scout->turns, dim);
}
