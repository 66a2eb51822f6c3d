#include "runtime/warmup/window.h"

#include <math.h>
#include <string.h>

/* Longer windows are thinned. All but the last are for all chains together. */
enum { MOST_NUMBERS = 1 << 24, USUAL_ROWS = 512, ROWS_PER_RANK = 8, FEWEST_ROWS_PER_CHAIN = 8 };

static size_t part_offset(const Window *window, WindowPart part) {
    size_t dim = window->dim, offsets[] = {0, dim, dim + 1, 2 * dim + 1, 2 * dim + 1 + window->site_count};
    return offsets[part];
}

static size_t part_size(const Window *window, WindowPart part) {
    return part == WINDOW_LOGP ? 1 : part < WINDOW_SITE_VALUE ? window->dim : window->site_count;
}

void window_init(Window *window, const Density *density, size_t chains, size_t most_rank, Arena *arena) {
    *window = (Window){.chains = chains, .dim = density->dim, .site_count = density->sites.count};
    size_t width = 2 * (window->dim + window->site_count) + 1;
    size_t wanted = ROWS_PER_RANK * most_rank > USUAL_ROWS ? ROWS_PER_RANK * most_rank : USUAL_ROWS;
    size_t rows = (MOST_NUMBERS / width < wanted ? MOST_NUMBERS / width : wanted) / chains;
    if (rows < FEWEST_ROWS_PER_CHAIN) rows = FEWEST_ROWS_PER_CHAIN;
    window->traces = ARENA_NEW(arena, Trace *, chains);
    for (size_t i = 0; i < chains; i++) {
        Trace *trace = window->traces[i] = arena_alloc(arena, 2, CACHE_LINE);
        *trace = trace_empty(width, rows);
        trace->rows = ARENA_NEW(arena, double, rows *width);
        trace->capacity = rows; /* so it never grows */
    }
    for (size_t i = 0; i < 2; i++) window->matrices[i] = ARENA_NEW(arena, double, chains *rows * window->dim);
    for (size_t i = 0; i < 4; i++) window->vectors[i] = ARENA_NEW(arena, double, window->dim + 1);
}

void window_rewind(Window *window) {
    for (size_t i = 0; i < window->chains; i++) trace_rewind(window->traces[i]);
}

void window_record(const Window *window, Chain *chain, bool with_sites) {
    double *row = trace_offer(window->traces[chain->index]);
    if (!row) return;
    memcpy(row, chain->position, window->dim * sizeof *row);
    row[part_offset(window, WINDOW_LOGP)] = chain->logp;
    memcpy(row + part_offset(window, WINDOW_GRAD), chain->grad, window->dim * sizeof *row);
    if (!with_sites) return;
    chain_evaluate(chain);
    chain->density->sites.observe(chain->workspace, row + part_offset(window, WINDOW_SITE_VALUE),
                                  row + part_offset(window, WINDOW_SITE_SCORE));
}

double *window_at(const Window *window, size_t chain, size_t draw, WindowPart part) {
    const Trace *trace = window->traces[chain];
    return trace->rows + draw * trace->width + part_offset(window, part);
}

void window_centre(const Window *window, WindowPart part, double *matrix, double *mean) {
    size_t size = part_size(window, part), length = window_length(window), chains = window->chains;
    memset(mean, 0, size * sizeof *mean);
    for (size_t chain = 0; chain < chains; chain++) {
        /* Offsets from the first draw, so that a constant leaves exact zeros. Its row holds their sum. */
        const double *first = window_at(window, chain, 0, part);
        double *sum = memset(matrix + chain * size, 0, size * sizeof *matrix);
        for (size_t i = 1; i < length; i++) {
            const double *draw = window_at(window, chain, i, part);
            double *row = matrix + (i * chains + chain) * size;
            for (size_t j = 0; j < size; j++) sum[j] += row[j] = draw[j] - first[j];
        }
        for (size_t j = 0; j < size; j++) {
            sum[j] /= -(double)length;
            mean[j] += (first[j] - sum[j]) / (double)chains;
        }
        for (size_t i = 1; i < length; i++)
            for (size_t j = 0; j < size; j++) matrix[(i * chains + chain) * size + j] += sum[j];
    }
}

void window_sum_products(const double *restrict a, const double *restrict b, size_t rows, size_t columns,
                         double *restrict sums) {
    memset(sums, 0, columns * sizeof *sums);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++) sums[j] += a[i * columns + j] * b[i * columns + j];
}

double window_correlation(const Window *window) {
    size_t size = window->dim, length = window_length(window);
    if (length < WINDOW_LEAST_LENGTH) return 0;
    double *sum = window->vectors[0], *squares = window->vectors[1], *jumps = window->vectors[2];
    for (size_t j = 0; j < size; j++) sum[j] = squares[j] = jumps[j] = 0;
    const double *origin = window_at(window, 0, 0, WINDOW_POSITION);
    for (size_t chain = 0; chain < window->chains; chain++) {
        for (size_t i = 1; i < length; i++) {
            const double *before = window_at(window, chain, i - 1, WINDOW_POSITION);
            const double *after = window_at(window, chain, i, WINDOW_POSITION);
            for (size_t j = 0; j < size; j++) {
                double a = before[j] - origin[j], b = after[j] - origin[j];
                sum[j] += a + b;
                squares[j] += a * a + b * b;
                jumps[j] += (a - b) * (a - b);
            }
        }
    }
    double pairs = (double)(window->chains * (length - 1)), worst = -1;
    for (size_t j = 0; j < size; j++) {
        double spread = squares[j] - sum[j] * sum[j] / (2 * pairs);
        worst = fmax(worst, spread > 0 ? 1 - jumps[j] / spread : 1);
    }
    /* On Fisher's scale a correlation has standard error `error`, and the largest of many is biased up. */
    double error = 1 / sqrt(pairs),
           score = atanh(fmin(worst, 1)) - error * (sqrt(2 * log((double)size + 1)) - 0.5);
    return score > error ? pow(tanh(score), 1 / (double)window->traces[0]->stride) : 0;
}

bool window_is_even(const Window *window) {
    for (size_t i = 1; i < window->chains; i++)
        if (window->traces[i]->offered != window->traces[0]->offered) return false;
    return true;
}
