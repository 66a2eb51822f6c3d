/* A loaded model. BridgeStan's callers share it between threads, so each call borrows an evaluator from it.
 */
#pragma once

#include "compiler/standalone/image.h"
#include "compiler/standalone/loaded/bridgestan.h"
#include "funnel/evaluate.h"

typedef struct Loan Loan;

struct Loan {
    Loan *next;
    Jacobian jacobian;
    funnel_evaluator *evaluator;
    double scratch[]; /* room for all the values, or for a point */
};

struct bs_model {
    funnel_data *data;
    funnel_model *models[JACOBIAN_CHOICES]; /* the one without is bound when it is first needed */
    pthread_mutex_t lock;
    Loan *idle[JACOBIAN_CHOICES];

    size_t dimension, parameter_count, value_count;
    size_t *order; /* for each value in column-major order, its place in the model's */
    char *name, *parameter_names, *value_names, *coordinate_names;
};

Loan *library_borrow(bs_model *model, Jacobian jacobian, funnel_error *error);

/* Returns the loan, which may be null, and gives the call's result. */
int library_finish(bs_model *model, Loan *loan, funnel_status status, const funnel_error *error,
                   char **message);

/* From JSON text or a .json file; null or empty text gives no arrays. */
funnel_data *library_read_json(const char *json, funnel_error *error);
