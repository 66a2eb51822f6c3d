#include "runtime/hamiltonian/metric.h"

#include <math.h>

/* Rows are taken this many at a time, so that their sums overlap in the processor. */
enum { BLOCK = 4 };

static size_t whole_blocks(size_t count) {
    return (count + BLOCK - 1) / BLOCK * BLOCK;
}

static bool is_dense(size_t dim, size_t rank) {
    return rank > 0 && 2 * whole_blocks(rank) >= dim;
}

double metric_cost(size_t dim, size_t rank) {
    static const double PER_PRODUCT = 0.1, PER_CALL = 10;
    double rows = is_dense(dim, rank) ? (double)dim : 2.0 * (double)rank;
    return rank ? 2 * (PER_CALL + PER_PRODUCT * (rows + 2) * (double)dim) : 0;
}

void metric_init(Metric *metric, size_t dim, size_t most_rank, Arena *arena) {
    size_t width = lanes_for(dim);
    *metric = (Metric){
        .dim = dim,
        .width = width,
        .most_rank = most_rank,
        .outer = lanes_new(arena, dim),
        .inner = lanes_new(arena, dim),
        .directions = lanes_new(arena, whole_blocks(most_rank) * width * LANE_COUNT),
        .stretch = ARENA_NEW(arena, double, whole_blocks(most_rank)),
        .dense = is_dense(dim, most_rank) ? lanes_new(arena, whole_blocks(dim) * width * LANE_COUNT) : NULL,
    };
    for (size_t i = 0; i < dim; i++) ((double *)metric->outer)[i] = 1;
}

void metric_prepare(Metric *metric) {
    size_t width = metric->width;
    for (size_t k = metric->rank; k < whole_blocks(metric->rank); k++) {
        metric->stretch[k] = 0;
        for (size_t j = 0; j < width; j++) metric->directions[k * width + j] = (Lanes){0};
    }
    for (size_t i = 0; is_dense(metric->dim, metric->rank) && i < metric->dim; i++) {
        Lanes *row = metric->dense + i * width;
        for (size_t j = 0; j < width; j++) row[j] = (Lanes){0};
        ((double *)row)[i] = 1;
        for (size_t k = 0; k < metric->rank; k++) {
            const Lanes *direction = metric->directions + k * width;
            double weight = metric->stretch[k] * ((const double *)direction)[i];
            for (size_t j = 0; j < width; j++) row[j] += weight * direction[j];
        }
    }
}

__attribute__((always_inline)) static inline void multiply_dense(const Metric *metric, const double *in,
                                                                 const Lanes *after, Lanes *out) {
    size_t width = metric->width;
    for (size_t j = 0; j < width; j++) {
        const Lanes *column = metric->dense + j;
        Lanes a = {0}, b = {0}, c = {0}, d = {0};
        for (size_t i = 0; i < metric->dim; i += BLOCK, column += BLOCK * width) {
            a += in[i] * column[0];
            b += in[i + 1] * column[width];
            c += in[i + 2] * column[2 * width];
            d += in[i + 3] * column[3 * width];
        }
        out[j] = after[j] * ((a + b) + (c + d));
    }
}

/* The directions are orthogonal, so each block may act on the result of the last. */
__attribute__((always_inline)) static inline void multiply_low_rank(const Metric *metric, Lanes *x,
                                                                    const Lanes *after, Lanes *out) {
    size_t width = metric->width;
    for (size_t k = 0; k < metric->rank; k += BLOCK) {
        const Lanes *u0 = metric->directions + k * width, *u1 = u0 + width, *u2 = u1 + width,
                    *u3 = u2 + width;
        Lanes a = {0}, b = {0}, c = {0}, d = {0};
        for (size_t j = 0; j < width; j++) {
            a += u0[j] * x[j];
            b += u1[j] * x[j];
            c += u2[j] * x[j];
            d += u3[j] * x[j];
        }
        const double *stretch = metric->stretch + k;
        double w0 = stretch[0] * LANES_SUM(a), w1 = stretch[1] * LANES_SUM(b);
        double w2 = stretch[2] * LANES_SUM(c), w3 = stretch[3] * LANES_SUM(d);
        for (size_t j = 0; j < width; j++) x[j] = x[j] + w0 * u0[j] + w1 * u1[j] + w2 * u2[j] + w3 * u3[j];
    }
    for (size_t j = 0; j < width; j++) out[j] = after[j] * x[j];
}

FOR_EACH_PROCESSOR static void multiply(const Metric *metric, const Lanes *before, const Lanes *after,
                                        const Lanes *in, Lanes *out, Lanes *scratch) {
    for (size_t j = 0, width = metric->width; j < width; j++) scratch[j] = before[j] * in[j];
    if (is_dense(metric->dim, metric->rank))
        multiply_dense(metric, (const double *)scratch, after, out);
    else
        multiply_low_rank(metric, scratch, after, out);
}

void metric_stretch(const Metric *metric, const Lanes *in, Lanes *out, Lanes *scratch) {
    multiply(metric, metric->inner, metric->outer, in, out, scratch);
}

void metric_whiten_gradient(const Metric *metric, const Lanes *in, Lanes *out, Lanes *scratch) {
    multiply(metric, metric->outer, metric->inner, in, out, scratch);
}

void metric_transfer(Metric *metric, Archive *archive) {
    archive_count(archive, &metric->rank, metric->most_rank);
    ARCHIVE_ARRAY(archive, metric->outer, metric->width);
    ARCHIVE_ARRAY(archive, metric->inner, metric->width);
    ARCHIVE_ARRAY(archive, metric->directions, metric->rank * metric->width);
    ARCHIVE_ARRAY(archive, metric->stretch, metric->rank);
    if (archive_is_restoring(archive)) metric_prepare(metric);
}
