#include "runtime/random/rng.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdbool.h>

static void expect_count(double count, double expected) {
    ck_assert_msg(fabs(count - expected) < 4.5 * sqrt(expected), "%g, not about %g", count, expected);
}

/* The bins reach into the tail, which has a method of its own beyond 4.04. */
START_TEST(normals_fill_bins_as_the_distribution_does) {
    enum { BATCH = 1000, BATCHES = 10000, BINS = 36 };
    double counts[BINS] = {0}, batch[BATCH];
    Rng rng;
    rng_init(&rng, 1, 0, RNG_CHECK);
    for (int i = 0; i < BATCHES; i++) {
        rng_normals(&rng, BATCH, batch);
        for (int j = 0; j < BATCH; j++)
            if (fabs(batch[j]) < 4.5) counts[(int)(4 * batch[j] + BINS / 2.)]++;
    }
    for (int bin = 0; bin < BINS; bin++) {
        double low = (bin - BINS / 2.) / 4;
        expect_count(counts[bin], BATCH * BATCHES * (erf((low + 0.25) / M_SQRT2) - erf(low / M_SQRT2)) / 2);
    }
}
END_TEST

START_TEST(bulk_normals_equal_single_ones) {
    enum { COUNT = 5000 };
    static double bulk[COUNT];
    Rng rng, copy;
    rng_init(&rng, 2, 0, RNG_CHECK);
    copy = rng;
    rng_normals(&rng, COUNT, bulk);
    for (int i = 0; i < COUNT; i++) ck_assert_double_eq(bulk[i], rng_normal(&copy));
}
END_TEST

START_TEST(the_generator_is_xoshiro256_plus_plus) {
    Rng rng = {{1, 2, 3, 4}};
    ck_assert_uint_eq(rng_bits(&rng), 41943041);
    ck_assert_uint_eq(rng_bits(&rng), 58720359);
    ck_assert_uint_eq(rng_bits(&rng), 3588806011781223);
}
END_TEST

START_TEST(whole_numbers_and_exponentials_have_their_laws) {
    enum { COUNT = 90000 };
    const uint64_t third = (uint64_t)1 << 62; /* a bound at which a remainder would be badly biased */
    double thirds[3] = {0}, beyond_two = 0;
    Rng rng;
    rng_init(&rng, 3, 0, RNG_CHECK);
    for (int i = 0; i < COUNT; i++) {
        thirds[rng_below(&rng, 3 * third) % 3]++;
        beyond_two += rng_exponential(&rng) > 2;
    }
    for (int i = 0; i < 3; i++) expect_count(thirds[i], COUNT / 3.);
    expect_count(beyond_two, COUNT * exp(-2));
}
END_TEST

START_TEST(neighbouring_streams_are_unrelated) {
    enum { COUNT = 40000 };
    double agreements[3] = {0};
    for (uint64_t seed = 0; seed < COUNT; seed++) {
        Rng streams[4];
        rng_init(&streams[0], seed + 1, 0, RNG_TRANSITIONS);
        rng_init(&streams[1], seed, 1, RNG_TRANSITIONS);
        rng_init(&streams[2], seed, 0, RNG_START);
        rng_init(&streams[3], seed, 0, RNG_TRANSITIONS);
        bool is_high = rng_uniform(&streams[3]) > 0.5;
        for (int i = 0; i < 3; i++) agreements[i] += (rng_uniform(&streams[i]) > 0.5) == is_high;
    }
    for (int i = 0; i < 3; i++) expect_count(agreements[i], COUNT / 2.);
}
END_TEST

SUITE(rng) {
    tcase_add_test(tests, normals_fill_bins_as_the_distribution_does);
    tcase_add_test(tests, bulk_normals_equal_single_ones);
    tcase_add_test(tests, the_generator_is_xoshiro256_plus_plus);
    tcase_add_test(tests, whole_numbers_and_exponentials_have_their_laws);
    tcase_add_test(tests, neighbouring_streams_are_unrelated);
}
