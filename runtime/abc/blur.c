/* If the tolerance were small enough, where a simulation fell within the ellipsoid would say nothing of its
 * parameters. So each saved value, and its distance from its mean, is regressed on the summaries. The blur is
 * the mean squared gap between the fit at the particles and the fit at the observed summaries, as a share of
 * the variance, less what chance would give. */
#include "runtime/abc/population.h"
#include "runtime/evidence/job_fit.h"
#include "runtime/linalg/linalg.h"
#include "runtime/simd/kernels.h"

#include <math.h>
#include <string.h>

typedef struct {
    size_t count, size;
    const double *weights;
    double *whitened; /* the summaries of each particle, and then the observed ones */
    double *slopes, effective;
} Design;

/* Leaves the column centred. */
static double blur_of(const Design *design, double *column) {
    const Kernels *vector = kernels();
    size_t k = design->size;
    double mean = 0, variance = 0, first = column[0];
    for (size_t i = 0; i < design->count; i++) mean += design->weights[i] * (column[i] -= first);
    memset(design->slopes, 0, k * sizeof(double));
    for (size_t i = 0; i < design->count; i++) {
        column[i] -= mean;
        variance += design->weights[i] * column[i] * column[i];
        vector->axpy(k, design->weights[i] * column[i], design->whitened + i * k, design->slopes);
    }
    if (!(variance > 0)) return 0;
    const double *observed = design->whitened + design->count * k;
    double shift = vector->dot(k, design->slopes, observed);
    return (vector->dot(k, design->slopes, design->slopes) + shift * shift) / variance -
           ((double)k + vector->dot(k, observed, observed)) / design->effective;
}

double population_blur(Job *job, const AbcModel *model, const Population *population, size_t *worst) {
    size_t k = model->summaries.count, count = population->count, saved = model->saved.count;
    Design design = {count,
                     k,
                     population_weights(job, population),
                     job_numbers(job, (count + 1) * k),
                     job_numbers(job, k),
                     effective_count(count, population->log_weights)};
    double *mean = job_numbers(job, k), *factor = job_numbers(job, k * k), *gap = job_numbers(job, k);
    double *column = job_numbers(job, count), most = 0;
    population_moments(job, population, saved, k, mean, factor);
    for (size_t i = 0; i <= count; i++) {
        for (size_t j = 0; j < k; j++)
            gap[j] = (i < count ? population->rows[i * population->width + saved + j] : 0) - mean[j];
        linalg_solve_lower(k, 1, factor, gap, design.whitened + i * k);
    }
    *worst = 0;
    if (!isfinite(factor[k * k - 1])) return INFINITY;
    for (size_t j = 0; j < saved; j++) {
        for (size_t i = 0; i < count; i++) column[i] = population->rows[i * population->width + j];
        double blur = blur_of(&design, column);
        for (size_t i = 0; i < count; i++) column[i] = fabs(column[i]);
        blur = fmax(blur, blur_of(&design, column));
        if (blur > most) most = blur, *worst = j;
    }
    return most;
}
