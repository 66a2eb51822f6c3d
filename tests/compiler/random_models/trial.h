/* The state of one random model's comparisons, and what they share. */
#pragma once

#include "runtime/density.h"
#include "runtime/random/rng.h"
#include "tests/compiler/random_models/compare.h"

enum { SCALES = 3, MAX_MODELS = 8, MAX_EVALUATORS = 24, MAX_WORKSPACES = 4 };

typedef struct {
    double value, *grad;
    size_t size;
} Result;

typedef struct {
    const Density *density;
    void *workspace;
} Bench;

/* The first finding jumps to `done`, where all that is listed here is freed. */
typedef struct {
    RandomModel *source;
    Finding *finding;
    jmp_buf done;
    Rng rng;
    funnel_data *data;
    funnel_model *models[MAX_MODELS];
    funnel_evaluator *evaluators[MAX_EVALUATORS];
    Bench benches[MAX_WORKSPACES];
    size_t model_count, evaluator_count, bench_count;
    Bench reference; /* unoptimised */
    double *position;
} Trial;

void trial_begin(Trial *trial, const char *route, funnel_scale scale);
__attribute__((format(printf, 3, 4), noreturn)) void trial_conclude(Trial *trial, Outcome outcome,
                                                                    const char *format, ...);

double *trial_numbers(Trial *trial, size_t count); /* zeroed */
double *trial_moved(Trial *trial, const double *direction, double step);
Bench trial_bench(Trial *trial, const funnel_model *model, funnel_scale scale, unsigned needs);

/* The largest number in it: differences are measured against that. */
double result_size(Result result);
void trial_expect_near(Trial *trial, const char *what, double got, double expected, double size);
void trial_expect_same(Trial *trial, Result got, Result expected);

/* The entry points that samplers use must agree with the density. */
void check_entry_points(Trial *trial, const funnel_model *model, Result expected);
