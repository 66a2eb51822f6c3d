/* The draws that all chains have made since the sampler last adapted. */
#pragma once

#include "runtime/sampling/chain.h"
#include "runtime/sampling/trace.h"

/* A row holds the position, the log density, the gradient, and the sites' values and scores. */
typedef struct {
    size_t chains, dim, site_count;
    Trace **traces;      /* of each chain */
    double *matrices[2]; /* scratch: each has room for one part of every row */
    double *vectors[4];  /* scratch: each has room for one part of one row */
} Window;

typedef enum { WINDOW_POSITION, WINDOW_LOGP, WINDOW_GRAD, WINDOW_SITE_VALUE, WINDOW_SITE_SCORE } WindowPart;

/* The arena must have `on_failure` set. */
void window_init(Window *window, const Density *density, size_t chains, size_t most_rank, Arena *arena);
void window_rewind(Window *window);

/* Adds the chain's state, and observes its sites if asked, which costs a gradient. */
void window_record(const Window *window, Chain *chain, bool with_sites);

/* Nothing is estimated from fewer draws a chain. */
enum { WINDOW_LEAST_LENGTH = 4 };

static inline size_t window_length(const Window *window) {
    return window->traces[0]->count;
}
static inline size_t window_size(const Window *window) {
    return window->chains * window_length(window);
}
static inline size_t window_most_size(const Window *window) {
    return window->chains * window->traces[0]->limit;
}

double *window_at(const Window *window, size_t chain, size_t draw, WindowPart part);

/* Writes one part of each row less its chain's mean, earliest draws first, and the mean over all chains. */
void window_centre(const Window *window, WindowPart part, double *matrix, double *mean);

/* For two such matrices, the sum over rows of a b in each column. */
void window_sum_products(const double *a, const double *b, size_t rows, size_t columns, double *sums);

/* How far the slowest coordinate is from mixing: its correlation between successive iterations, less what
 * noise alone would give. */
double window_correlation(const Window *window);

/* Whether all chains have added equally many draws, as they have between rounds. */
bool window_is_even(const Window *window);
