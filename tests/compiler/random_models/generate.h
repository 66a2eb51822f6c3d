/* A random valid model with its data, as a function of a seed. */
#pragma once

#include "runtime/support/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum { SPELLINGS = 2 };

typedef struct {
    const char *spellings[SPELLINGS]; /* two texts with one meaning */
    bool dropped;
} RandomStatement;

typedef struct {
    const char *name;
    int rank;
    size_t dims[2];
    double *values;
} RandomArray;

typedef struct {
    Arena arena;
    uint64_t seed;
    size_t rows, groups, columns;
    LIST(RandomStatement) statements;
    LIST(RandomArray) arrays;
} RandomModel;

void random_model_init(RandomModel *model, uint64_t seed);
void random_model_clear(RandomModel *model);

/* Keeps the first rows of the data. */
void random_model_set_rows(RandomModel *model, size_t rows);

bool random_model_declares(RandomModel *model, const RandomArray *array);

/* The model owns these texts. The second is the data that the model uses, as JSON. */
const char *random_model_text(RandomModel *model, int spelling);
const char *random_model_json(RandomModel *model);
