#include "runtime/linalg/linalg.h"
#include "runtime/linalg/spectral.h"
#include "runtime/linalg/triangle.h"
#include "runtime/random/rng.h"
#include "runtime/simd/kernels.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const size_t SIZES[] = {0, 1, 2, 3, 5, 8, 11, 17, 31, 32, 33, 70, 141};
static const size_t WIDTHS[] = {1, 2, 9, 37};
enum { SIZE_COUNT = sizeof SIZES / sizeof *SIZES, WIDTH_COUNT = sizeof WIDTHS / sizeof *WIDTHS };

static Rng rng;
static double *arrays[4096];
static size_t array_count;

static void set_up(void) {
    rng_init(&rng, 1, 0, RNG_CHECK);
}

static void tear_down(void) {
    while (array_count) free(arrays[--array_count]);
}

/* Each is a block of its own, so that the address sanitizer sees an overrun. */
static double *filled(size_t count, double value) {
    double *x = arrays[array_count++] = malloc(count ? count * sizeof *x : 1);
    for (size_t i = 0; i < count; i++) x[i] = value;
    return x;
}

static double *noise(size_t count) {
    double *x = filled(count, 0);
    rng_normals(&rng, count, x);
    return x;
}

static double *copy(size_t count, const double *x) {
    return memcpy(filled(count, 0), x, count * sizeof *x);
}
static double *scratch_for(size_t n, size_t m) {
    return filled(linalg_scratch_size(n, m), NAN);
}

static double *transposed(size_t n, size_t m, const double *a) {
    double *t = filled(n * m, 0);
    for (size_t i = 0; i < n * m; i++) t[i % m * n + i / m] = a[i];
    return t;
}

static double *times(size_t n, size_t k, size_t m, const double *a, const double *b) {
    double *c = filled(n * m, 0);
    for (size_t i = 0; i < n; i++)
        for (size_t p = 0; p < k; p++)
            for (size_t j = 0; j < m; j++) c[i * m + j] += a[i * k + p] * b[p * m + j];
    return c;
}

static double *plus(size_t count, const double *x, double scale, const double *y) {
    double *z = copy(count, x);
    for (size_t i = 0; i < count; i++) z[i] += scale * y[i];
    return z;
}

static double inner(size_t count, const double *x, const double *y) {
    return *times(1, count, 1, x, y);
}

static double *identity(size_t n) {
    double *a = filled(n * n, 0);
    for (size_t i = 0; i < n; i++) a[i * n + i] = 1;
    return a;
}

static double *lower_part(size_t n, const double *a, double above) {
    double *l = copy(n * n, a);
    for (size_t i = 0; i < n * n; i++)
        if (i % n > i / n) l[i] = above;
    return l;
}

static double *good_factor(size_t n) {
    return lower_part(n, plus(n * n, identity(n), 0.2 / sqrt(n), noise(n * n)), 0);
}

static double *outer_square(size_t n, size_t m, const double *a) {
    return times(n, m, n, a, transposed(n, m, a));
}

static void expect_close(size_t count, const double *got, const double *wanted, double tolerance) {
    for (size_t i = 0; i < count; i++)
        if (!(fabs(got[i] - wanted[i]) <= tolerance * (1 + fabs(wanted[i]))))
            ck_abort_msg("element %zu of %zu is %.17g, not %.17g", i, count, got[i], wanted[i]);
}

START_TEST(products_match_plain_loops_at_every_width) {
    const Kernels *kernel = kernels_up_to(2 << _i);
    for (int round = 0; round < 150; round++, tear_down()) {
        size_t n = SIZES[1 + rng_below(&rng, SIZE_COUNT - 1)], k = SIZES[1 + rng_below(&rng, SIZE_COUNT - 1)];
        size_t m = round % 3 ? SIZES[1 + rng_below(&rng, SIZE_COUNT - 1)] : 1;
        double *a = noise(n * k), *b = noise(k * m), *c = noise(n * m);
        double *wanted = plus(n * m, c, -2, times(n, k, m, a, b));
        MatrixView left = round & 1 ? view_rows(a, k) : view_transposed(view_rows(transposed(n, k, a), n));
        MatrixView right = round & 2 ? view_rows(b, m) : view_transposed(view_rows(transposed(k, m, b), k));
        kernel->product(n, k, m, -2, &left, &right, c, m);
        expect_close(n * m, c, wanted, 1e-12);
    }
}
END_TEST

START_TEST(tiles_are_factored_and_solved_at_every_width) {
    const Kernels *kernel = kernels_up_to(2 << _i);
    for (size_t n = 1; n <= KERNEL_TILE; n++) {
        size_t m = 1 + rng_below(&rng, 40);
        double *l = good_factor(n), *got = filled(n * n, 0), *x = noise(n * m), *b = times(n, n, m, l, x);
        ck_assert(kernel->cholesky_tile(n, outer_square(n, n, l), got, n));
        expect_close(n * n, got, l, 1e-13);
        kernel->solve_tile(n, m, &(MatrixView){l, n, 1}, false, b, m);
        expect_close(n * m, b, x, 1e-13);
    }
}
END_TEST

/* For l + t dl, the matrix moves by dl l' + l dl', so both adjoints must give one derivative. */
START_TEST(cholesky_recovers_the_factor_and_has_the_right_adjoint) {
    size_t n = SIZES[_i];
    double *l = good_factor(n), *got = filled(n * n, NAN), *scratch = scratch_for(n, 0);
    linalg_cholesky(n, outer_square(n, n, l), got, scratch);
    expect_close(n * n, got, l, 1e-13);

    double *l_adjoint = noise(n * n), *ones = filled(n * n, 1), *sum = copy(n * n, ones);
    linalg_cholesky_adjoint(n, l, lower_part(n, l_adjoint, NAN), sum, scratch);
    double *a_adjoint = plus(n * n, sum, -1, ones);
    expect_close(n * n, a_adjoint, transposed(n, n, a_adjoint), 0);
    double *back = plus(n * n, filled(n * n, 0), 2, times(n, n, n, a_adjoint, l));
    expect_close(n * n, lower_part(n, back, 0), lower_part(n, l_adjoint, 0), 1e-11);
}
END_TEST

START_TEST(cholesky_of_a_bad_matrix_is_nan_and_harmless_if_unused) {
    size_t n = _i % 2 ? 3 : 40;
    double *a = identity(n), *l = filled(n * n, 0), *a_adjoint = filled(n * n, 0);
    switch (_i / 2) {
    case 0: a[n * n - 1] = 0; break;
    case 1: a[1] = a[n] = 1.5; break;
    case 2: a[n] = 1e-6; break;
    case 3: a[n] = NAN; break;
    default: a[0] = INFINITY;
    }
    linalg_cholesky(n, a, l, scratch_for(n, 0));
    for (size_t i = 0; i < n * n; i++) ck_assert_double_nan(l[i]);
    linalg_cholesky_adjoint(n, l, filled(n * n, 0), a_adjoint, scratch_for(n, 0));
    expect_close(n * n, a_adjoint, filled(n * n, 0), 0);
}
END_TEST

START_TEST(cholesky_allows_rounding_in_any_units) {
    double a[] = {4e200, 2, nextafter(2, 3), 2e-200}, l[4];
    linalg_cholesky(2, a, l, scratch_for(2, 0));
    expect_close(2, (double[]){l[2] * 1e100, l[3] * 1e100}, (double[]){1, 1}, 1e-14);
}
END_TEST

START_TEST(solves_and_their_adjoints_satisfy_their_equations) {
    size_t n = SIZES[_i / WIDTH_COUNT], m = WIDTHS[_i % WIDTH_COUNT];
    for (int lower = 0; lower < 2; lower++) {
        double *a = lower ? good_factor(n) : noise(n * n), *x = noise(n * m), *y = noise(n * m);
        double *b = times(n, n, m, a, x), *x_adjoint = times(n, n, m, transposed(n, n, a), y);
        double *got = filled(n * m, NAN), *a_adjoint = filled(n * n, 1), *b_adjoint = filled(n * m, 1);
        double *outer = times(n, m, n, y, transposed(n, m, x)), *scratch = scratch_for(n, m);
        if (lower) {
            a = lower_part(n, a, NAN);
            outer = lower_part(n, outer, 0);
            linalg_solve_lower(n, m, a, b, got);
            linalg_solve_lower_adjoint(n, m, a, x, x_adjoint, a_adjoint, NULL, scratch);
            linalg_solve_lower_adjoint(n, m, a, x, x_adjoint, NULL, b_adjoint, scratch);
        } else {
            linalg_solve(n, m, a, b, got, scratch);
            linalg_solve_adjoint(n, m, a, x, x_adjoint, a_adjoint, NULL, scratch);
            linalg_solve_adjoint(n, m, a, x, x_adjoint, NULL, b_adjoint, scratch);
        }
        expect_close(n * m, got, x, 1e-9);
        expect_close(n * m, b_adjoint, plus(n * m, filled(n * m, 1), 1, y), 1e-9);
        expect_close(n * n, a_adjoint, plus(n * n, filled(n * n, 1), -1, outer), 1e-8);
    }
}
END_TEST

START_TEST(log_det_is_that_of_the_factors) {
    size_t n = SIZES[_i];
    double *l = good_factor(n), *u = transposed(n, n, good_factor(n)), *a = filled(n * n, 0), wanted = 0;
    double *product = times(n, n, n, l, u), *adjoint = filled(n * n, 0), *scratch = scratch_for(n, 0);
    for (size_t i = 0; i < n; i++) {
        wanted += log(1e30 * l[i * n + i] * u[i * n + i]);
        for (size_t j = 0; j < n; j++) a[(n - 1 - i) * n + j] = -1e30 * product[i * n + j];
    }
    ck_assert_double_eq_tol(linalg_log_det(n, a, scratch), wanted, 1e-10);
    linalg_log_det_adjoint(n, a, 1, adjoint, scratch);
    expect_close(n * n, times(n, n, n, transposed(n, n, adjoint), a), identity(n), 1e-12);
}
END_TEST

START_TEST(a_singular_matrix_has_no_solution) {
    double a[] = {1, 2, 2, 4}, x[2], *scratch = scratch_for(2, 1);
    ck_assert(linalg_log_det(2, a, scratch) == -INFINITY);
    linalg_solve(2, 1, a, (double[]){1, 1}, x, scratch);
    ck_assert(isnan(x[0]) && isnan(x[1]));
    ck_assert_double_nan(linalg_log_det(2, (double[]){0, 1, NAN, 1}, scratch));
}
END_TEST

START_TEST(the_adjoint_of_a_product_gives_its_derivative) {
    size_t n = SIZES[_i], k = SIZES[(_i * 5 + 2) % SIZE_COUNT], m = WIDTHS[_i % WIDTH_COUNT];
    double *a = noise(n * k), *b = noise(k * m), *c = filled(n * m, NAN), *c_adjoint = noise(n * m);
    double *a_adjoint = filled(n * k, 0), *b_adjoint = filled(k * m, 0), *da = noise(n * k),
           *db = noise(k * m);
    linalg_multiply(n, k, m, a, b, c);
    expect_close(n * m, c, times(n, k, m, a, b), 1e-12);
    linalg_multiply_adjoint(n, k, m, a, b, c_adjoint, a_adjoint, b_adjoint);
    ck_assert_double_eq_tol(inner(n * k, a_adjoint, da), inner(n * m, c_adjoint, times(n, k, m, da, b)),
                            1e-9);
    ck_assert_double_eq_tol(inner(k * m, b_adjoint, db), inner(n * m, c_adjoint, times(n, k, m, a, db)),
                            1e-9);
}
END_TEST

static double *triangle_of(size_t rows, size_t columns, const double *a) {
    double *r = filled(columns * columns, 0), *scratch = filled(linalg_triangle_scratch_size(columns), NAN);
    linalg_triangle_add(rows / 3, columns, a, rows, r, scratch);
    linalg_triangle_add(rows - rows / 3, columns, a + rows / 3, rows, r, scratch);
    return r;
}

START_TEST(the_triangle_keeps_the_cross_products_at_any_rank_and_scale) {
    size_t rows = 7 * SIZES[_i] / 2, columns = 30;
    double *a = noise(columns * rows), scale = (double[]){1, 1e200, 1e-200}[_i % 3];
    for (size_t i = 0; i < rows; i++) {
        a[2 * rows + i] = a[i] - a[rows + i];
        a[4 * rows + i] = 0;
    }
    double *r = triangle_of(rows, columns, plus(columns * rows, filled(columns * rows, 0), scale, a));
    double *l =
        transposed(columns, columns, plus(columns * columns, filled(columns * columns, 0), 1 / scale, r));
    expect_close(columns * columns, l, lower_part(columns, l, 0), 0);
    expect_close(columns * columns, outer_square(columns, columns, l), outer_square(columns, rows, a), 1e-12);
}
END_TEST

START_TEST(the_triangle_finds_a_small_spread_around_a_huge_mean) {
    size_t rows = 10000;
    double *a = filled(2 * rows, 1);
    for (size_t i = 0; i < rows; i++) a[rows + i] = 1e9 + (i % 2 ? 1 : -1);
    ck_assert_double_eq_tol(fabs(triangle_of(rows, 2, a)[3]), 100, 1e-5);
}
END_TEST

START_TEST(eigenvectors_are_orthonormal_and_rebuild_the_matrix) {
    size_t n = SIZES[_i / 3], rank = _i % 3 == 0 ? n : _i % 3 == 1 ? n / 3 : 0;
    double *a = plus(n * n, outer_square(n, rank, noise(n * rank)), _i % 2 ? -2 : 0, identity(n));
    double *vectors = copy(n * n, a), *values = filled(n, NAN), *scaled = filled(n * n, 0);
    ck_assert(linalg_eigen(n, vectors, values, filled(linalg_eigen_scratch_size(n), NAN)));
    for (size_t i = 1; i < n; i++) ck_assert(values[i - 1] <= values[i]);
    for (size_t i = 0; i < n * n; i++) scaled[i] = values[i / n] * vectors[i];
    expect_close(n * n, outer_square(n, n, vectors), identity(n), 1e-13);
    expect_close(n * n, times(n, n, n, transposed(n, n, vectors), scaled), a, 1e-11);
}
END_TEST

START_TEST(a_matrix_that_is_not_finite_has_no_eigenvectors) {
    ck_assert(
        !linalg_eigen(2, (double[]){1, NAN, NAN, 1}, filled(2, 0), filled(linalg_eigen_scratch_size(2), 0)));
}
END_TEST

START_TEST(an_orthonormal_basis_spans_the_vectors) {
    size_t count = SIZES[_i], length = 40, rank = (count + 1) / 2 < length ? (count + 1) / 2 : length;
    double *a = times(count, rank, length, noise(count * rank), noise(rank * length)),
           *q = copy(count * length, a);
    ck_assert_uint_eq(linalg_orthonormalize(count, length, q, 1e-10, filled(count, NAN)), rank);
    expect_close(rank * rank, outer_square(rank, length, q), identity(rank), 1e-14);
    double *coordinates = times(count, length, rank, a, transposed(rank, length, q));
    expect_close(count * length, times(count, rank, length, coordinates, q), a, 1e-12);
}
END_TEST

SUITE(linalg) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, products_match_plain_loops_at_every_width, 0, 3);
    tcase_add_loop_test(tests, tiles_are_factored_and_solved_at_every_width, 0, 3);
    tcase_add_loop_test(tests, cholesky_recovers_the_factor_and_has_the_right_adjoint, 0, SIZE_COUNT);
    tcase_add_loop_test(tests, cholesky_of_a_bad_matrix_is_nan_and_harmless_if_unused, 0, 10);
    tcase_add_test(tests, cholesky_allows_rounding_in_any_units);
    tcase_add_loop_test(tests, solves_and_their_adjoints_satisfy_their_equations, 0,
                        SIZE_COUNT * WIDTH_COUNT);
    tcase_add_loop_test(tests, log_det_is_that_of_the_factors, 0, SIZE_COUNT);
    tcase_add_test(tests, a_singular_matrix_has_no_solution);
    tcase_add_loop_test(tests, the_adjoint_of_a_product_gives_its_derivative, 0, SIZE_COUNT);
    tcase_add_loop_test(tests, the_triangle_keeps_the_cross_products_at_any_rank_and_scale, 0, SIZE_COUNT);
    tcase_add_test(tests, the_triangle_finds_a_small_spread_around_a_huge_mean);
    tcase_add_loop_test(tests, eigenvectors_are_orthonormal_and_rebuild_the_matrix, 0, 3 * SIZE_COUNT);
    tcase_add_test(tests, a_matrix_that_is_not_finite_has_no_eigenvectors);
    tcase_add_loop_test(tests, an_orthonormal_basis_spans_the_vectors, 0, SIZE_COUNT);
}
