/* The vector loops under the matrix routines and variable elimination. They are written once, in
 * *_kernels.h, and compiled for each instruction set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Element (i, j) is at[i * row + j * column]. */
typedef struct {
    const double *at;
    ptrdiff_t row, column;
} MatrixView;

static inline MatrixView view_rows(const double *at, size_t pitch) {
    return (MatrixView){at, pitch, 1};
}
static inline MatrixView view_transposed(MatrixView a) {
    return (MatrixView){a.at, a.column, a.row};
}

static inline MatrixView view_from(MatrixView a, ptrdiff_t i, ptrdiff_t j) {
    return (MatrixView){a.at + i * a.row + j * a.column, a.row, a.column};
}

enum { KERNEL_TILE = 32 };

/* `count` sets of `states` numbers. State k of set i is at[k * pitch + i]. */
typedef struct {
    double *at;
    size_t states, count, pitch;
} Cells;

typedef struct {
    double (*dot)(size_t n, const double *x, const double *y);
    void (*axpy)(size_t n, double a, const double *x, double *y);       /* y += a x */
    void (*rotate)(size_t n, double c, double s, double *x, double *y); /* (x, y) = (c x - s y, s x + c y) */

    /* z += x y, element by element, and unchanged where x is 0. */
    void (*add_products)(size_t n, const double *x, const double *y, double *z);

    /* x[t + 1] = offset[t] + slope[t] x[t], from x[0]; and x[t] = offset[t] + slope[t] x[t + 1], from x[n].
     */
    void (*recur)(size_t n, const double *offset, const double *slope, double *x);
    void (*recur_back)(size_t n, const double *offset, const double *slope, double *x);

    /* c += scale a b, where a is n x k, b is k x m, and rows of c are `pitch` apart. */
    void (*product)(size_t n, size_t k, size_t m, double scale, const MatrixView *a, const MatrixView *b,
                    double *c, size_t pitch);

    /* Replaces x, n x m, with the inverse of l's lower triangle times x. n is at most KERNEL_TILE. */
    void (*solve_tile)(size_t n, size_t m, const MatrixView *l, bool unit_diagonal, double *x,
                       ptrdiff_t pitch);

    /* Reads a's upper triangle and writes l's lower. n is at most KERNEL_TILE. False unless definite. */
    bool (*cholesky_tile)(size_t n, const double *a, double *l, size_t pitch);

    /* In place, for numbers of at most 709. Those under -700 give zero. */
    void (*exp)(size_t n, double *x);

    /* Sines or cosines, in place, of n numbers and of those up to the next multiple of 8, or fewer. */
    void (*wave)(size_t n, bool is_sine, double *x);

    /* Replaces log weights with probabilities, or with zeros in an impossible set. Returns the sum of each
     * set's log total, or else stores those in `log_totals`, if it is not null. */
    double (*normalize)(const Cells *cells, double *log_totals);

    /* Replaces each log weight x with exp(max(x - top, least)), where top is the largest in its set, or with
     * zero if it is -Inf. Returns the sum of the tops. */
    double (*exponentiate)(const Cells *cells, double least);

    /* Adds source[k * stride + i * step] to state k of set i. */
    void (*gather)(const Cells *cells, const double *source, size_t stride, ptrdiff_t step);

    /* Adds `scale` times state k of set i to target[k * stride + i * step]. */
    void (*scatter)(const Cells *cells, double scale, double *target, size_t stride, ptrdiff_t step);
} Kernels;

extern const Kernels kernels_2_lanes, kernels_4_lanes, kernels_8_lanes;

/* The widest that this processor runs, up to `lanes` doubles. */
static inline const Kernels *kernels_up_to(int lanes) {
#ifdef __x86_64__
    if (lanes >= 8 && __builtin_cpu_supports("avx512dq")) return &kernels_8_lanes;
    if (lanes >= 4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &kernels_4_lanes;
#endif
    (void)lanes;
    return &kernels_2_lanes;
}

static inline const Kernels *kernels(void) {
    return kernels_up_to(8);
}
