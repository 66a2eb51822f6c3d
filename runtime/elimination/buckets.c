#include "runtime/elimination/buckets.h"

#include "runtime/elimination/unary.h"

#include <math.h>
#include <string.h>

static size_t joint_size(const Buckets *plan, const Bucket *bucket) {
    return plan->state_counts[bucket->variable] * bucket->message_size;
}

static size_t message_start(const Buckets *plan, const Bucket *bucket) {
    return bucket->conditional + joint_size(plan, bucket);
}

static size_t message_stride(const Planner *planner, size_t step, size_t variable) {
    const Order *order = &planner->order;
    size_t stride = 1;
    for (size_t i = order->rest_starts[step]; i < order->rest_starts[step + 1]; i++) {
        if (order->rest[i] == variable) return stride;
        stride *= planner->problem.state_counts[order->rest[i]];
    }
    return 0;
}

/* The senders of a step are linked through `next_sender`; both count steps from 1. */
typedef struct {
    uint32_t first_sender, next_sender;
} Mail;

/* Sizes the buckets, and sends each message to the first of its variables to be summed out. */
static void size_buckets(Planner *planner, Buckets *plan, Mail *mail) {
    const Order *order = &planner->order;
    for (size_t s = 0; s < plan->count; s++) {
        Bucket *bucket = plan->buckets + s;
        uint32_t v = bucket->variable = order->variables[s], receiver = NO_STEP;
        bucket->input_count += planner->owned_starts[v + 1] - planner->owned_starts[v];
        bucket->message_size = 1;
        for (size_t i = order->rest_starts[s]; i < order->rest_starts[s + 1]; i++, bucket->rest_count++) {
            bucket->message_size *= plan->state_counts[order->rest[i]];
            if (planner->step_of[order->rest[i]] < receiver) receiver = planner->step_of[order->rest[i]];
        }
        size_t size = joint_size(plan, bucket);
        bucket->conditional = planner_reserve(planner, size + bucket->message_size);
        if (size > plan->largest) plan->largest = size;
        plan->input_count += bucket->input_count;
        plan->stride_count += (size_t)bucket->input_count * (bucket->rest_count + 1);
        if (receiver == NO_STEP) continue;
        plan->buckets[receiver].input_count++;
        mail[s].next_sender = mail[receiver].first_sender;
        mail[receiver].first_sender = s + 1;
    }
}

static void list_inputs(const Planner *planner, Buckets *plan, const Mail *mail) {
    BucketInput *input = plan->inputs;
    size_t *stride = plan->strides;
    for (size_t s = 0; s < plan->count; s++) {
        const Bucket *bucket = plan->buckets + s;
        const uint32_t *rest = plan->rest + planner->order.rest_starts[s];
        const EliminationFactor *factor;
        EACH_OWNED(factor, planner, bucket->variable) {
            *input++ = (BucketInput){factor->base, false};
            for (size_t i = 0; i < bucket->rest_count; i++)
                *stride++ = planner_stride(planner, factor, rest[i]);
            *stride++ = planner_stride(planner, factor, bucket->variable);
        }
        for (size_t sender = mail[s].first_sender; sender; sender = mail[sender - 1].next_sender) {
            *input++ = (BucketInput){message_start(plan, plan->buckets + sender - 1), true};
            for (size_t i = 0; i < bucket->rest_count; i++)
                *stride++ = message_stride(planner, sender - 1, rest[i]);
            *stride++ = message_stride(planner, sender - 1, bucket->variable);
        }
    }
}

void buckets_plan(Planner *planner, Buckets *plan) {
    const Order *order = &planner->order;
    const EliminationProblem *problem = &planner->problem;
    if (!order->count) return;
    plan->count = order->count;
    plan->buckets = ARENA_NEW(planner->kept, Bucket, plan->count);
    plan->rest_count = order->rest_starts[order->count];
    plan->rest = arena_copy(planner->kept, order->rest, plan->rest_count, sizeof *plan->rest);
    plan->state_counts =
        arena_copy(planner->kept, problem->state_counts, problem->variable_count, sizeof(size_t));
    Mail *mail = ARENA_NEW(planner->temporary, Mail, plan->count);
    size_buckets(planner, plan, mail);
    plan->work = planner_reserve(planner, 2 * plan->largest);
    plan->inputs = ARENA_NEW(planner->kept, BucketInput, plan->input_count);
    plan->strides = ARENA_NEW(planner->kept, size_t, plan->stride_count);
    list_inputs(planner, plan, mail);
}

/* Where in an input each joint state of the rest lies, when the variable is in its first state. */
static const size_t *list_offsets(const Buckets *plan, const Bucket *bucket, const uint32_t *rest,
                                  const size_t *strides, double *scratch) {
    size_t *offsets = (size_t *)(scratch + plan->work + plan->largest), count = 1;
    offsets[0] = 0;
    for (size_t i = 0; i < bucket->rest_count; i++) {
        size_t end = count * plan->state_counts[rest[i]], stride = strides[i];
        for (size_t at = count; at < end; at++) offsets[at] = offsets[at - count] + stride;
        count = end;
    }
    return offsets;
}

/* Moves a message's top to zero, so that precision does not fall along a chain. Returns the top. */
static double level(size_t size, double *message) {
    double top = message[0];
    for (size_t r = 1; r < size; r++)
        if (message[r] > top) top = message[r];
    if (top > -INFINITY)
        for (size_t r = 0; r < size; r++) message[r] -= top;
    return top;
}

double buckets_sum(const Buckets *plan, const double *table, double *scratch) {
    const Kernels *kernel = kernels();
    const BucketInput *input = plan->inputs;
    const uint32_t *rest = plan->rest;
    const size_t *strides = plan->strides;
    double total = 0;
    for (size_t s = 0; s < plan->count; s++) {
        const Bucket *bucket = plan->buckets + s;
        size_t size = bucket->message_size, states = plan->state_counts[bucket->variable];
        double *joint = scratch + bucket->conditional, *message = joint + states * size;
        memset(joint, 0, states * size * sizeof *joint);
        for (size_t i = 0; i < bucket->input_count; i++, input++, strides += bucket->rest_count + 1) {
            const size_t *offsets = list_offsets(plan, bucket, rest, strides, scratch);
            const double *source = (input->is_message ? scratch : table) + input->start;
            for (size_t k = 0; k < states; k++)
                for (size_t r = 0; r < size; r++)
                    joint[k * size + r] += source[k * strides[bucket->rest_count] + offsets[r]];
        }
        kernel->normalize(&(Cells){joint, states, size, size}, message);
        total += level(size, message);
        rest += bucket->rest_count;
    }
    return total;
}

/* Each message is overwritten by its own adjoint: `seed` times the probabilities of its variables. */
void buckets_adjoint(const Buckets *plan, double seed, double *table_adjoint, double *scratch) {
    for (size_t s = 0; s < plan->count; s++) {
        const Bucket *bucket = plan->buckets + s;
        double *message = scratch + message_start(plan, bucket);
        for (size_t r = 0; r < bucket->message_size; r++) message[r] = bucket->rest_count ? 0 : seed;
    }
    size_t rest = plan->rest_count, input = plan->input_count, stride = plan->stride_count;
    for (size_t s = plan->count; s-- > 0;) {
        const Bucket *bucket = plan->buckets + s;
        size_t size = bucket->message_size, states = plan->state_counts[bucket->variable];
        const double *conditional = scratch + bucket->conditional, *message = conditional + states * size;
        double *joint = scratch + plan->work;
        for (size_t k = 0; k < states; k++)
            for (size_t r = 0; r < size; r++) joint[k * size + r] = conditional[k * size + r] * message[r];
        rest -= bucket->rest_count;
        for (size_t i = 0; i < bucket->input_count; i++) {
            BucketInput from = plan->inputs[--input];
            const size_t *strides = plan->strides + (stride -= bucket->rest_count + 1);
            const size_t *offsets = list_offsets(plan, bucket, plan->rest + rest, strides, scratch);
            double *target = (from.is_message ? scratch : table_adjoint) + from.start;
            for (size_t k = 0; k < states; k++)
                for (size_t r = 0; r < size; r++)
                    target[k * strides[bucket->rest_count] + offsets[r]] += joint[k * size + r];
        }
    }
}

void buckets_draw(const Buckets *plan, Rng *rng, double *states, const double *scratch) {
    size_t rest = plan->rest_count;
    for (size_t s = plan->count; s-- > 0;) {
        const Bucket *bucket = plan->buckets + s;
        size_t given = 0;
        for (size_t i = 0; i < bucket->rest_count; i++) {
            uint32_t variable = plan->rest[--rest];
            given = given * plan->state_counts[variable] + (size_t)states[variable];
        }
        states[bucket->variable] =
            unary_draw_state(rng, plan->state_counts[bucket->variable], scratch + bucket->conditional + given,
                             bucket->message_size);
    }
}
