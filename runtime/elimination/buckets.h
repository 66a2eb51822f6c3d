/* Bucket elimination on the log scale, for any graph and any table. Summing out a variable leaves a message
 * over the rest of its bucket, and the variable's probabilities given that rest, which adjoints and draws
 * use. */
#pragma once

#include "runtime/elimination/planner.h"

typedef struct {
    size_t start; /* in the table, or in the scratch */
    bool is_message;
} BucketInput;

typedef struct {
    uint32_t variable, input_count;
    uint32_t rest_count, message_size;
    size_t conditional; /* in the scratch, with the variable slowest; the message follows */
} Bucket;

/* Each array is read from end to end, bucket by bucket. */
typedef struct {
    size_t count;
    Bucket *buckets;
    uint32_t *rest; /* the first is the fastest in a message */
    BucketInput *inputs;
    size_t *strides; /* of each input: by the rest, then by the variable */
    size_t rest_count, input_count, stride_count;
    size_t *state_counts;
    size_t work, largest; /* in the scratch: `largest` joint probabilities, then as many offsets */
} Buckets;

void buckets_plan(Planner *planner, Buckets *plan);
double buckets_sum(const Buckets *plan, const double *table, double *scratch);
void buckets_adjoint(const Buckets *plan, double seed, double *table_adjoint, double *scratch);
void buckets_draw(const Buckets *plan, Rng *rng, double *states, const double *scratch);
