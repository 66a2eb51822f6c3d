#include "runtime/warmup/region.h"

#include <math.h>

Region region_new(size_t dim, Arena *arena) {
    return (Region){.dim = dim, .axes = ARENA_NEW(arena, RegionAxis, dim)};
}

void region_add(Region *region, const double *position, const double *grad) {
    double share = 1 / ++region->count;
    for (size_t j = 0; j < region->dim; j++) {
        RegionAxis *axis = &region->axes[j];
        double deviation = position[j] - axis->mean, score_deviation = grad[j] - axis->score_mean;
        axis->mean += share * deviation;
        axis->score_mean += share * score_deviation;
        axis->scatter += (1 - share) * deviation * deviation;
        axis->score_scatter += (1 - share) * score_deviation * score_deviation;
    }
}

double region_sd(const Region *region, size_t coordinate) {
    return sqrt(region->axes[coordinate].scatter / region->count);
}

double region_scale(const Region *region, size_t coordinate) {
    const RegionAxis *axis = &region->axes[coordinate];
    return axis->score_scatter > 0 ? sqrt(sqrt(axis->scatter / axis->score_scatter))
                                   : region_sd(region, coordinate);
}
