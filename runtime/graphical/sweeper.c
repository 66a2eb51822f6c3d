/* With A the inverse of the other rows and columns, a column is its part w off the diagonal and the gap
 * k - w' A w on it. These are independent: the gap is Gamma(power + 1, rate_cc / 2), and w is normal. */
#include "runtime/graphical/sweeper.h"

#include "runtime/linalg/linalg.h"
#include "runtime/random/variates.h"
#include "runtime/simd/kernels.h"
#include "runtime/special/special.h"

#include <math.h>
#include <string.h>

size_t inversion_scratch_size(size_t n) {
    return 2 * n * n + linalg_scratch_size(n, n);
}

double invert_definite(size_t n, const double *a, double *inverse, double *scratch) {
    double *root = scratch, *solved = scratch + n * n, log_det = 0;
    linalg_cholesky(n, a, root, solved + n * n);
    memset(inverse, 0, n * n * sizeof *inverse);
    for (size_t i = 0; i < n; i++) {
        inverse[i * n + i] = 1;
        log_det += 2 * log(root[i * n + i]);
    }
    linalg_solve_lower(n, n, root, inverse, solved);
    memset(inverse, 0, n * n * sizeof *inverse);
    linalg_add_transposed_product(n, n, n, solved, solved, inverse);
    return log_det;
}

void sweeper_init(Sweeper *sweeper, Job *job, size_t size) {
    size_t square = size * size + ARENA_LARGE_ALIGNMENT, row = size + ARENA_LARGE_ALIGNMENT;
    *sweeper = (Sweeper){.rate = job_numbers(job, square),
                         .edges = ARENA_NEW(&job->arena, bool, square),
                         .matrix = job_numbers(job, square),
                         .inverse = job_numbers(job, square),
                         .shift = job_numbers(job, square),
                         .precisions = job_numbers(job, square),
                         .free = ARENA_NEW(&job->arena, size_t, row),
                         .column = job_numbers(job, row),
                         .product = job_numbers(job, row),
                         .centre = job_numbers(job, row),
                         .block = job_numbers(job, square),
                         .root = job_numbers(job, square),
                         .scratch = job_numbers(job, inversion_scratch_size(size) + row)};
}

void sweeper_start(Sweeper *sweeper, const Integral *integral, Rng *rng) {
    size_t p = integral->size, *order = sweeper->free, edge_count = 0;
    for (size_t i = 0; i < p; i++) {
        size_t place = rng_below(rng, i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    for (size_t at = 0; at < p * p; at++) {
        size_t from = order[at / p] * p + order[at % p];
        sweeper->rate[at] = integral->rate[from];
        edge_count += sweeper->edges[at] = integral->edges[from];
        sweeper->shift[at] = 0;
        sweeper->precisions[at] = 1;
        sweeper->matrix[at] = at % (p + 1) ? 0 : 1 / sweeper->rate[at];
    }
    if (edge_count == p * (p - 1)) invert_definite(p, sweeper->rate, sweeper->matrix, sweeper->scratch);
    for (size_t at = 0; at < p * p; at++) sweeper->matrix[at] *= 2 * integral->power + 2;
    sweeper->integral = *integral;
    sweeper->integral.rate = sweeper->rate;
    sweeper->integral.edges = sweeper->edges;
    sweeper->size = p;
    sweeper->rng = rng;
}

/* inverse += weight v v', where v may not lie in the inverse. */
static void add_square(Sweeper *sweeper, double weight, const double *v) {
    size_t m = sweeper->size;
    MatrixView down = view_rows(v, 1), across = view_rows(v, m);
    kernels()->product(m, 1, m, weight, &down, &across, sweeper->inverse, m);
}

/* Turns the inverse into A, with zeros in row and column c. */
static void leave_out(Sweeper *sweeper, size_t c) {
    size_t m = sweeper->size;
    double *own = memcpy(sweeper->product, sweeper->inverse + c * m, m * sizeof(double));
    add_square(sweeper, -1 / own[c], own);
    for (size_t i = 0; i < m; i++) sweeper->inverse[c * m + i] = sweeper->inverse[i * m + c] = 0;
}

/* Fills the fixed elements of w. The free ones, whose count it returns, are root'^-1 (centre + noise). */
static size_t find_conditional(Sweeper *sweeper, size_t c, bool holds) {
    const Integral *integral = &sweeper->integral;
    size_t m = sweeper->size, row = c * integral->size, count = 0;
    double weight = integral->rate[row + c], *pull = sweeper->product;
    for (size_t i = 0; i < m; i++) {
        bool is_free = integral->edges[row + i] && !(holds && i == m - 1);
        if (is_free) sweeper->free[count++] = i;
        sweeper->column[i] = is_free || i == c ? 0 : sweeper->matrix[row + i];
    }
    for (size_t a = 0; a < count; a++) {
        size_t i = sweeper->free[a];
        const double *source = sweeper->inverse + i * m;
        for (size_t b = 0; b <= a; b++)
            sweeper->block[a * count + b] = sweeper->block[b * count + a] = weight * source[sweeper->free[b]];
        double precision = integral->shrinkage ? pow(integral->lambda, 2) * sweeper->precisions[row + i] : 0;
        sweeper->block[a * count + a] += precision;
        pull[a] = -integral->rate[row + i] - precision * sweeper->shift[row + i];
        if (count + 1 < m) pull[a] -= weight * kernels()->dot(m, source, sweeper->column);
    }
    linalg_cholesky(count, sweeper->block, sweeper->root, sweeper->scratch);
    linalg_solve_lower(count, 1, sweeper->root, pull, sweeper->centre);
    return count;
}

static double normal_ordinate(const Sweeper *sweeper, size_t count, const double *point) {
    double sum = 0;
    for (size_t a = 0; a < count; a++) {
        double z = -sweeper->centre[a];
        for (size_t b = a; b < count; b++) z += sweeper->root[b * count + a] * point[sweeper->free[b]];
        sum += log(sweeper->root[a * count + a]) - (z * z + LOG_TWO_PI) / 2;
    }
    return sum;
}

static void draw_free(Sweeper *sweeper, size_t count) {
    double *left = sweeper->product;
    rng_normals(sweeper->rng, count, left);
    for (size_t a = 0; a < count; a++) left[a] += sweeper->centre[a];
    for (size_t a = count; a-- > 0;) {
        const double *row = sweeper->root + a * count;
        double value = sweeper->column[sweeper->free[a]] = left[a] / row[a];
        for (size_t b = 0; b < a; b++) left[b] -= value * row[b];
    }
}

static double gamma_ordinate(double x, double shape, double rate) {
    return x > 0 ? shape * log(rate) + (shape - 1) * log(x) - rate * x - special_lgamma(shape) : -INFINITY;
}

static Ordinates update_column(Sweeper *sweeper, size_t c, bool holds, const double *point) {
    const Integral *integral = &sweeper->integral;
    size_t m = sweeper->size, p = integral->size;
    double *w = sweeper->column, *v = sweeper->product;
    Ordinates ordinates = {0};
    leave_out(sweeper, c);
    size_t count = find_conditional(sweeper, c, holds);
    if (point) ordinates.off_diagonal = normal_ordinate(sweeper, count, point);
    if (holds && c == m - 1)
        for (size_t a = 0; a < count; a++) w[sweeper->free[a]] = sweeper->matrix[c * p + sweeper->free[a]];
    else
        draw_free(sweeper, count);

    linalg_multiply(1, m, m, w, sweeper->inverse, v);
    double square = kernels()->dot(m, w, v), shape = integral->power + 1,
           rate = integral->rate[c * p + c] / 2;
    double gap = variate_gamma(sweeper->rng, shape, rate);
    if (point) ordinates.diagonal = gamma_ordinate(point[c] - square, shape, rate);
    w[c] = square + gap;
    v[c] = -1;
    add_square(sweeper, 1 / gap, v);
    for (size_t i = 0; i < m; i++) sweeper->matrix[c * p + i] = sweeper->matrix[i * p + c] = w[i];
    return ordinates;
}

static void update_precisions(Sweeper *sweeper) {
    const Integral *integral = &sweeper->integral;
    for (size_t i = 0, p = integral->size; i < sweeper->size; i++)
        for (size_t j = 0; j < i; j++) {
            double x = integral->lambda * (sweeper->matrix[i * p + j] + sweeper->shift[i * p + j]);
            sweeper->precisions[j * p + i] = sweeper->precisions[i * p + j] =
                integral->shrinkage->update_precision(sweeper->rng, x, sweeper->precisions[i * p + j]);
        }
}

Ordinates sweeper_sweep(Sweeper *sweeper, bool holds, const double *point) {
    size_t m = sweeper->size;
    for (size_t i = 0; i < m; i++)
        memcpy(sweeper->block + i * m, sweeper->matrix + i * sweeper->integral.size, m * sizeof(double));
    invert_definite(m, sweeper->block, sweeper->inverse, sweeper->scratch);
    if (sweeper->integral.shrinkage) update_precisions(sweeper);
    for (size_t c = 0; c + 1 < m; c++) update_column(sweeper, c, holds, NULL);
    return update_column(sweeper, m - 1, holds, point);
}

void sweeper_peel(Sweeper *sweeper) {
    size_t p = sweeper->integral.size, last = --sweeper->size;
    const double *row = sweeper->matrix + last * p;
    for (size_t i = 0; i <= last; i++)
        for (size_t j = 0; j <= last; j++) {
            double part = row[i] * row[j] / row[last];
            sweeper->shift[i * p + j] += part;
            if (i < last && j < last) sweeper->matrix[i * p + j] -= part;
        }
}
