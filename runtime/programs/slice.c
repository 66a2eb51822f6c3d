/* Slice sampling of one coordinate at a time: figures 3 to 6 and 10 of Neal, "Slice sampling" (2003). */
#include "runtime/programs/conditional.h"

/* Even "no limit" has one, so that an improper density ends in a verdict and not in a hang. The update stays
 * exact. */
enum { MOST_STEPS = 100000, MOST_DOUBLINGS = 60 };

typedef struct {
    const Conditional *conditional;
    double start, level, width, low, high;
} Slice;

static inline double probe(const Slice *slice, double x) {
    slice->conditional->walker->tally.slice_evaluations++;
    return conditional_at(slice->conditional, x);
}

static inline bool is_inside(const Slice *slice, double x) {
    return probe(slice, x) >= slice->level;
}

static inline Slice begin(const Conditional *conditional, double width) {
    Noise *noise = &conditional->walker->noise;
    conditional->walker->tally.slice_updates++;
    double start = conditional->start + (conditional->is_discrete ? noise_uniform(noise) - 0.5 : 0);
    double low = start - width * noise_uniform(noise);
    return (Slice){conditional, start, conditional->logp - noise_exponential(noise), width, low, low + width};
}

static inline void step_out(Slice *slice, long limit) {
    if (!limit) limit = MOST_STEPS;
    long left = (long)((double)limit * noise_uniform(&slice->conditional->walker->noise)),
         right = limit - 1 - left;
    while (left-- > 0 && is_inside(slice, slice->low)) slice->low -= slice->width;
    while (right-- > 0 && is_inside(slice, slice->high)) slice->high += slice->width;
}

static void double_out(Slice *slice, long limit) {
    long doublings = limit - 1 < MOST_DOUBLINGS ? limit - 1 : MOST_DOUBLINGS;
    if (!doublings) return;
    bool low_inside = is_inside(slice, slice->low), high_inside = is_inside(slice, slice->high);
    while (doublings-- && (low_inside || high_inside)) {
        double length = slice->high - slice->low;
        if (noise_uniform(&slice->conditional->walker->noise) < 0.5)
            low_inside = is_inside(slice, slice->low -= length);
        else
            high_inside = is_inside(slice, slice->high += length);
    }
}

/* Whether doubling from x could have given the same interval. */
static bool could_double_from(const Slice *slice, double x) {
    double low = slice->low, high = slice->high;
    bool parted = false;
    for (int halvings = 0; halvings < MOST_DOUBLINGS && high - low > 1.1 * slice->width; halvings++) {
        double middle = (low + high) / 2;
        parted |= (slice->start < middle) != (x < middle);
        *(x < middle ? &high : &low) = middle;
        if (parted && !is_inside(slice, low) && !is_inside(slice, high)) return false;
    }
    conditional_at(slice->conditional, x);
    return true;
}

static inline void shrink(const Slice *slice, bool doubled) {
    const Conditional *conditional = slice->conditional;
    double ends[2] = {slice->low, slice->high};
    for (;;) {
        double x = ends[0] + (ends[1] - ends[0]) * noise_uniform(&conditional->walker->noise);
        if (x == slice->start || !isfinite(x)) break;
        double logp = probe(slice, x);
        if (logp >= slice->level && logp < INFINITY && (!doubled || could_double_from(slice, x))) {
            conditional_move(conditional, logp);
            return;
        }
        ends[x > slice->start] = x;
    }
    conditional_stay(conditional);
}

void slice_update(const Conditional *conditional, double width, long limit) {
    Slice slice = begin(conditional, width);
    if (limit < 0)
        double_out(&slice, -limit);
    else
        step_out(&slice, limit);
    shrink(&slice, limit < 0);
}

/* Finds the slice's ends by bisection, and proposes the mirror image of the start between them. */
static void overrelax(const Conditional *conditional, double width, long limit, size_t refinements) {
    Slice slice = begin(conditional, width);
    step_out(&slice, limit);
    if (slice.high - slice.low < 1.1 * width)
        for (; refinements; refinements--, width /= 2) {
            double middle = (slice.low + slice.high) / 2;
            if (is_inside(&slice, middle)) break;
            *(slice.start > middle ? &slice.low : &slice.high) = middle;
        }
    double low = slice.low, high = slice.high;
    for (; refinements; refinements--) {
        width /= 2;
        if (!is_inside(&slice, low + width)) low += width;
        if (!is_inside(&slice, high - width)) high -= width;
    }
    double x = low + high - slice.start, logp = x >= slice.low && x <= slice.high ? probe(&slice, x) : NAN;
    if (walker_count(conditional->walker, logp >= slice.level && logp < INFINITY))
        conditional_move(conditional, logp);
    else
        conditional_stay(conditional);
}

static void plain_update(const Step *step, const Conditional *conditional, size_t i, double size) {
    (void)i;
    slice_update(conditional, size, step->limit);
}

static void overrelaxed_update(const Step *step, const Conditional *conditional, size_t i, double size) {
    if (noise_uniform(&conditional->walker->noise) < step->fraction)
        plain_update(step, conditional, i, size);
    else
        overrelax(conditional, size, step->limit, step->refinements);
}

static void single_slice(const Step *step, Walker *walker) {
    conditional_sweep(step, walker, plain_update);
}

static void overrelaxed_slice(const Step *step, Walker *walker) {
    conditional_sweep(step, walker, overrelaxed_update);
}

static funnel_status refuse_doubling(Step *step, const Program *program, Arena *arena, funnel_error *error) {
    (void)arena, (void)program;
    return step->limit < 0
               ? program_error(error, step->operation->name, "doubling (a negative limit) is not supported")
               : FUNNEL_OK;
}

const Operation single_slice_operation = {
    .name = "slice-1",
    .flags = "r",
    .arguments = {ARGUMENT_SIZE, ARGUMENT_LIMIT, ARGUMENT_RANGE},
    .traits = OPERATION_MOVES | OPERATION_DISCRETE,
    .needs = FUNNEL_NEEDS_COORDINATES,
    .examples = {"slice-1 1", "slice-1 0.5 3", "slice-1 0.1 -10", "slice-1 -r 4 1"},
    .apply = single_slice,
};

const Operation overrelaxed_slice_operation = {
    .name = "slice-over",
    .flags = "r",
    .arguments = {ARGUMENT_REFINEMENTS, ARGUMENT_FRACTION, ARGUMENT_SIZE, ARGUMENT_LIMIT, ARGUMENT_RANGE},
    .traits = OPERATION_MOVES,
    .needs = FUNNEL_NEEDS_COORDINATES,
    .examples = {"slice-over 3 0.1 1", "slice-over 4 0 8 2"},
    .apply = overrelaxed_slice,
    .bind = refuse_doubling,
};
