/* Draws of data and of labels, against their closed forms. */
#include "funnel.h"
#include "tests/support/suite.h"

#include <math.h>
#include <string.h>

enum { DRAWS = 20000, MAX_VALUES = 8 };

static const struct {
    const char *text, *data;
    bool simulates;
    double given[MAX_VALUES], mean, sd; /* of the last value */
} cases[] = {
    {"data y; a ~ Normal(1, 9); y ~ Normal(a, 16)", "y=0", true, {NAN, NAN}, 1, 5},
    {"data y; a ~ Normal(1, 9); y ~ Normal(a, 16)", "y=0", true, {7, NAN}, 7, 4},
    {"data y; param a; z = Log(y); z ~ Normal(a, 4)", "y=[1]", true, {3, NAN}, 3, 2},
    {"data y; param a; for t in 2:3 { y[t] ~ Normal(a*y[t-1], 1) }",
     "y=[4,0,0]",
     true,
     {0.75, NAN, NAN},
     2.25,
     1.25},
    {"data y; param a; m[1] = 4; for t in 2:6 { m[t] = a*y[t-1] }\ny ~ Normal(m, 1)",
     "y=[0,0,0,0,0,0]",
     true,
     {0.75, 9, 9, 9, 4, NAN, NAN},
     2.25,
     1.25},
    {"data y; param m; y ~ Poisson(m)", "y=[1,2]", true, {9, NAN, NAN}, 9, 3},
    {"f ~ MultiNormal(0, Vector(Vector(1, 0.6), Vector(0.6, 1)))", NULL, true, {2, NAN}, 1.2, 0.8},
    {"param c[2] ordered; c ~ Uniform(0, 1)", NULL, true, {NAN, NAN}, 2.0 / 3, 0.23570226},
    /* A summed-out label has the odds of its prior times those of the datum: 1/4 times 16. */
    {"data y; param a; z ~ Bernoulli(0.2); y ~ Bernoulli(If(z, a, 0.05)); report z",
     "y=1",
     false,
     {0.8},
     0.8,
     0.4},
};

START_TEST(draws_have_their_moments) {
    funnel_error error;
    funnel_data *data = funnel_data_new();
    ck_assert(!cases[_i].data || funnel_data_set(data, cases[_i].data, &error) == FUNNEL_OK);
    funnel_model *model = funnel_model_new(cases[_i].text, strlen(cases[_i].text), data,
                                           &(funnel_model_options){.simulates = cases[_i].simulates}, &error);
    ck_assert_msg(model, "%s", error.message);
    funnel_evaluator *evaluator = funnel_evaluator_new(model, FUNNEL_MODEL_SCALE, &error);
    funnel_evaluator_seed(evaluator, 1);
    double values[MAX_VALUES], sum = 0, squares = 0, sd = cases[_i].sd;
    for (int i = 0; i < DRAWS; i++) {
        if (!cases[_i].simulates)
            funnel_constrain(evaluator, cases[_i].given, values);
        else if (funnel_simulate(evaluator, cases[_i].given, values, &error) != FUNNEL_OK)
            ck_abort_msg("%s", error.message);
        double deviation = values[funnel_model_value_count(model) - 1] - cases[_i].mean;
        sum += deviation;
        squares += deviation * deviation;
    }
    ck_assert_double_eq_tol(sum / DRAWS, 0, 4 * sd / sqrt(DRAWS));
    ck_assert_double_eq_tol(sqrt(squares / DRAWS), sd, 4 * sd / sqrt(DRAWS));
    funnel_evaluator_free(evaluator);
    funnel_model_free(model);
    funnel_data_free(data);
}
END_TEST

SUITE(simulate) {
    tcase_add_loop_test(tests, draws_have_their_moments, 0, sizeof cases / sizeof *cases);
}
