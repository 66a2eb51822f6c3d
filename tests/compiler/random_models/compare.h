/* Evaluates a random model by every route that the compiler offers, and compares the results. */
#pragma once

#include "tests/compiler/random_models/generate.h"

typedef enum {
    OUTCOME_AGREED,
    OUTCOME_EXTREME, /* the density is too far out at the point tried to compare closely */
    OUTCOME_REFUSED,
    OUTCOME_DIFFERED,
    OUTCOME_CRASHED,
} Outcome;

typedef struct {
    Outcome outcome;
    char route[128]; /* the comparison under way, or the one that failed */
    char detail[1024];
} Finding;

/* Keeps `finding` up to date as it goes, so that it names the route after a crash too. */
void compare_routes(RandomModel *model, Finding *finding);
