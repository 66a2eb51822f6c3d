/* Underflow is ruled out, not hoped against. A weight of -Inf is exactly 0, and any other is raised to at
 * least LEAST_WEIGHT. Messages are scaled to sum to at most MOST_SUM, and their elements must be 0 or at
 * least LEAST_MESSAGE. So no product underflows, a zero is a true zero, and each raised weight changes a
 * message by under 2^-64 of itself. A table that breaks these bounds goes to the buckets. */
#include "runtime/elimination/forest.h"

#include <math.h>
#include <string.h>

static const double LEAST_WEIGHT = 0x1p-340, LEAST_LOG_WEIGHT = -340 * M_LN2;
static const double LEAST_MESSAGE = 0x1p-260, USUAL_MESSAGE = 0x1p-64, MOST_SUM = 0x1p16;

enum { FEW_STATES = 4 }; /* up to here, loops are unrolled and messages kept in registers */

#define INLINE static inline __attribute__((always_inline))
#define EACH_STATE(i, count) _Pragma("GCC unroll 4") for (size_t i = 0; (i) < (count); (i)++)

typedef struct {
    double *weights, *marginals, *entries, *entry_adjoints, *inboxes, *trail, *work;
    const ForestNode *nodes;
    const Kernels *kernel;
} Sweep;

typedef struct {
    int64_t exponent; /* the messages have been divided by 2 to this power */
    bool unsafe;
} Scale;

static Sweep sweep_over(const Forest *forest, double *scratch) {
    return (Sweep){scratch + forest->weights,
                   scratch + forest->marginals,
                   scratch + forest->entries,
                   scratch + forest->entry_adjoints,
                   scratch + forest->inboxes,
                   scratch + forest->trail,
                   scratch + forest->work,
                   forest->nodes,
                   kernels()};
}

static void sum_parts(const ForestBlock *block, const ForestPart *parts, const double *table,
                      double *entries) {
    for (size_t i = 0; i < block->states; i++) {
        for (size_t j = 0; j < block->parent_states; j++) {
            double sum = 0;
            for (const ForestPart *part = parts; part < parts + block->part_count; part++)
                sum += table[part->base + i * part->stride + j * part->parent_stride];
            *entries++ = sum;
        }
    }
}

/* Fills the blocks, each over its top, and returns the log of what that takes out of the sum. */
static double weigh_blocks(const Forest *forest, const double *table, double *entries, Scale *scale) {
    double taken = 0;
    size_t part = 0;
    LIST_EACH (block, forest->blocks) {
        double *entry = entries + block->start, top = -INFINITY;
        size_t size = (size_t)block->states * block->parent_states;
        sum_parts(block, forest->parts.items + part, table, entry);
        part += block->part_count;
        for (size_t i = 0; i < size; i++) top = entry[i] > top ? entry[i] : top;
        for (size_t i = 0; i < size; i++) {
            entry[i] -= top;
            scale->unsafe |= !(entry[i] >= LEAST_LOG_WEIGHT || entry[i] == -INFINITY);
        }
        taken += top * block->uses;
    }
    if (!scale->unsafe) kernels()->exp(forest->block_size, entries);
    return taken;
}

INLINE void check_and_rescale(size_t states, double *message, Scale *scale) {
    double sum = message[0], least = message[0];
    EACH_STATE(j, states - 1) {
        sum += message[j + 1];
        least = message[j + 1] < least ? message[j + 1] : least;
    }
    if (__builtin_expect(least >= USUAL_MESSAGE && sum <= MOST_SUM, 1)) return;
    EACH_STATE(j, states) scale->unsafe |= message[j] > 0 && message[j] < LEAST_MESSAGE;
    if (!(sum > 0) || (sum >= 0x1p-16 && sum <= MOST_SUM)) return;
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    scale->exponent += (int64_t)(bits >> 52) - 1023;
    bits = (2046 - (bits >> 52)) << 52;
    double inverse;
    memcpy(&inverse, &bits, sizeof inverse);
    EACH_STATE(j, states) message[j] *= inverse;
}

/* Sends `message` across one node. The trail gets the weighted message, and the new one before any rescaling.
 */
INLINE void step_forward(const Sweep *sweep, ForestNode node, size_t pitch, size_t states,
                         size_t parent_states, bool few, double *message, double *trail) {
    const double *weights = sweep->weights + node.weights, *block = sweep->entries + node.block;
    if (few) {
        double own[FEW_STATES] = {0};
        EACH_STATE(i, states) own[i] = message[i] * weights[i * pitch];
        EACH_STATE(j, parent_states) message[j] = own[0] * block[j];
        EACH_STATE(i, states - 1) {
            EACH_STATE(j, parent_states) message[j] += own[i + 1] * block[(i + 1) * parent_states + j];
        }
        EACH_STATE(i, states) trail[i] = own[i];
    } else {
        for (size_t i = 0; i < states; i++) trail[i] = message[i] * weights[i * pitch];
        memset(message, 0, parent_states * sizeof *message);
        MatrixView row = view_rows(trail, states), matrix = view_rows(block, parent_states);
        sweep->kernel->product(1, states, parent_states, 1, &row, &matrix, message, parent_states);
    }
    EACH_STATE(j, parent_states) trail[states + j] = message[j];
}

/* All of a path but its last node. Leaves the message in the sweep's work. */
INLINE void path_forward(Sweep sweep, ForestPath path, size_t states, bool few, Scale *outer) {
    Scale scale = *outer;
    double kept[FEW_STATES], *message = few ? kept : sweep.work, *trail = sweep.trail + path.trail;
    EACH_STATE(i, states) message[i] = sweep.inboxes[path.inbox + i];
    for (size_t t = 0; t + 1 < path.count; t++, trail += 2 * states) {
        step_forward(&sweep, sweep.nodes[path.first + t], path.pitch, states, states, few, message, trail);
        check_and_rescale(states, message, &scale);
    }
    EACH_STATE(i, states) sweep.work[i] = message[i];
    *outer = scale;
}

static double *last_trail(const Sweep *sweep, const ForestPath *path) {
    return sweep->trail + path->trail + 2 * (size_t)path->states * (path->count - 1);
}

static bool ends_few(const ForestPath *path) {
    return path->states <= FEW_STATES && path->parent_states <= FEW_STATES;
}

static void send_path(const Sweep *sweep, const ForestPath *path, Scale *scale) {
    switch (path->states) {
    case 2: path_forward(*sweep, *path, 2, true, scale); break;
    case 3: path_forward(*sweep, *path, 3, true, scale); break;
    case 4: path_forward(*sweep, *path, 4, true, scale); break;
    default: path_forward(*sweep, *path, path->states, false, scale);
    }
    double *message = sweep->work, *inbox = sweep->inboxes + path->parent_inbox;
    step_forward(sweep, sweep->nodes[path->first + path->count - 1], path->pitch, path->states,
                 path->parent_states, ends_few(path), message, last_trail(sweep, path));
    check_and_rescale(path->parent_states, message, scale);
    for (size_t j = 0; j < path->parent_states; j++) inbox[j] *= message[j];
    check_and_rescale(path->parent_states, inbox, scale);
}

bool forest_sum(const Forest *forest, const double *table, double *scratch, double *log_sum) {
    Sweep sweep = sweep_over(forest, scratch);
    Scale scale = {0};
    unary_gather(&forest->unary, table, sweep.weights);
    double taken = weigh_blocks(forest, table, sweep.entries, &scale);
    LIST_EACH (group, forest->unary.groups) {
        Cells cells = unary_cells(group, sweep.weights);
        taken += sweep.kernel->exponentiate(&cells, LEAST_LOG_WEIGHT);
    }
    for (size_t i = 0; i < forest->inbox_size; i++) sweep.inboxes[i] = 1;
    LIST_EACH (path, forest->paths) {
        if (!scale.unsafe) send_path(&sweep, path, &scale);
    }
    *log_sum = taken + (log(sweep.inboxes[0]) + (double)scale.exponent * M_LN2);
    return !scale.unsafe;
}

/* The true marginal of a raised weight is smaller than the one computed, by any factor, and may meet a
 * derivative that is larger by as much. Zero is within 2^-64 of it. */
INLINE double unless_raised(double weight, double marginal) {
    return weight > 1.5 * LEAST_WEIGHT ? marginal : 0;
}

/* Turns the parent's marginals into the node's. `ratios` has room for the parent's states. */
INLINE void step_back(const Sweep *sweep, ForestNode node, size_t pitch, size_t states, size_t parent_states,
                      bool few, const double *trail, double *marginals, double *ratios) {
    const double *block = sweep->entries + node.block;
    double *adjoint = sweep->entry_adjoints + node.block;
    /* A message of zero has a marginal of zero; the addend is too small to change any other. */
    EACH_STATE(j, parent_states) ratios[j] = marginals[j] * (1 / (trail[states + j] + 0x1p-500));
    if (few) {
        EACH_STATE(i, states) {
            double own = trail[i], sum = block[i * parent_states] * ratios[0];
            EACH_STATE(j, parent_states - 1) sum += block[i * parent_states + j + 1] * ratios[j + 1];
            EACH_STATE(j, parent_states) adjoint[i * parent_states + j] += own * ratios[j];
            marginals[i] = own * sum;
        }
    } else {
        MatrixView own = view_rows(trail, 1), row = view_rows(ratios, parent_states);
        sweep->kernel->product(states, 1, parent_states, 1, &own, &row, adjoint, parent_states);
        for (size_t i = 0; i < states; i++)
            marginals[i] = trail[i] * sweep->kernel->dot(parent_states, block + i * parent_states, ratios);
    }
    EACH_STATE(i, states) {
        size_t at = node.weights + i * pitch;
        sweep->marginals[at] = unless_raised(sweep->weights[at], marginals[i]);
    }
}

/* All of a path but its last node, whose marginals are in the sweep's work. The inbox gets the first node's.
 */
INLINE void path_back(Sweep sweep, ForestPath path, size_t states, bool few) {
    double kept[2 * FEW_STATES], *marginals = few ? kept : sweep.work;
    EACH_STATE(i, states) marginals[i] = sweep.work[i];
    for (size_t t = path.count - 1; t-- > 0;) {
        step_back(&sweep, sweep.nodes[path.first + t], path.pitch, states, states, few,
                  sweep.trail + path.trail + 2 * states * t, marginals, marginals + states);
    }
    EACH_STATE(i, states) sweep.inboxes[path.inbox + i] = marginals[i];
}

static void scatter_blocks(const Forest *forest, const Sweep *sweep, double seed, double *table_adjoint) {
    const ForestPart *part = forest->parts.items;
    LIST_EACH (block, forest->blocks) {
        for (size_t p = 0; p < block->part_count; p++, part++) {
            size_t at = block->start;
            for (size_t i = 0; i < block->states; i++)
                for (size_t j = 0; j < block->parent_states; j++, at++)
                    table_adjoint[part->base + i * part->stride + j * part->parent_stride] +=
                        seed * (sweep->entries[at] * sweep->entry_adjoints[at]);
        }
    }
}

void forest_adjoint(const Forest *forest, double seed, double *table_adjoint, double *scratch) {
    Sweep sweep = sweep_over(forest, scratch);
    memset(sweep.entry_adjoints, 0, forest->block_size * sizeof *scratch);
    sweep.inboxes[0] = 1;
    for (size_t p = forest->paths.count; p-- > 0;) {
        const ForestPath *path = forest->paths.items + p;
        for (size_t j = 0; j < path->parent_states; j++)
            sweep.work[j] = sweep.inboxes[path->parent_inbox + j];
        step_back(&sweep, sweep.nodes[path->first + path->count - 1], path->pitch, path->states,
                  path->parent_states, ends_few(path), last_trail(&sweep, path), sweep.work,
                  sweep.work + forest->most_states);
        switch (path->states) {
        case 2: path_back(sweep, *path, 2, true); break;
        case 3: path_back(sweep, *path, 3, true); break;
        case 4: path_back(sweep, *path, 4, true); break;
        default: path_back(sweep, *path, path->states, false);
        }
    }
    scatter_blocks(forest, &sweep, seed, table_adjoint);
    unary_scatter(&forest->unary, seed, sweep.marginals, table_adjoint);
}

void forest_draw(const Forest *forest, Rng *rng, double *states, double *scratch) {
    Sweep sweep = sweep_over(forest, scratch);
    for (size_t p = forest->paths.count; p-- > 0;) {
        const ForestPath *path = forest->paths.items + p;
        size_t state = path->parent_variable == NO_STEP ? 0 : (size_t)states[path->parent_variable];
        size_t parent_states = path->parent_states;
        for (size_t t = path->count; t-- > 0; parent_states = path->states) {
            const double *own = sweep.trail + path->trail + 2 * t * path->states;
            const double *column = sweep.entries + sweep.nodes[path->first + t].block + state;
            for (size_t i = 0; i < path->states; i++) sweep.work[i] = own[i] * column[i * parent_states];
            state = unary_draw_state(rng, path->states, sweep.work, 1);
            states[forest->variables[path->first + t]] = state;
        }
    }
}
