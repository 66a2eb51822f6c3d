/* The stereographic projection sampler (Yang, Latuszynski and Roberts, arXiv 2205.12112): a random walk on
 * the sphere that projects onto the d coordinates. With y the position in the learned frame, over sqrt(d),
 * the point on the sphere is (2 y, |y|^2 - 1) / (|y|^2 + 1), and its density is p(x) (1 + |y|^2)^d. That is
 * constant for Student's t with d degrees of freedom. */
#include "runtime/programs/frame.h"
#include "runtime/simd/kernels.h"

/* With longer steps every proposal is a right angle away, and a circle would have only four states. */
static const double LONGEST_STEP = 2, TARGET_ACCEPTANCE = 0.234, STEP_GAIN = 4;

/* A chain's state is the log of a factor on the step, and then a Frame. */
static funnel_status bind(Step *step, const Program *program, Arena *arena, funnel_error *error) {
    (void)program, (void)arena, (void)error;
    step->state_size = 1 + frame_size(step);
    return FUNNEL_OK;
}

/* Fills y, and returns |y|^2. */
static double standardise(const Step *step, const Frame *frame, const double *position, double *y) {
    size_t d = step->coordinate_count;
    double radius = sqrt((double)d);
    for (size_t i = 0; i < d; i++)
        y[i] = (position[step->coordinates[i]] - frame->axes[i].centre) / (radius * frame->axes[i].scale);
    return kernels()->dot(d, y, y);
}

/* Replaces the noise with the proposal's y, and returns its |y|^2. */
static double walk(size_t d, const double *y, double square, double size, Rng *rng, double *noise) {
    const Kernels *vector = kernels();
    rng_normals(rng, d, noise);
    double across = 2 / (square + 1), height = 1 - across, rise = rng_normal(rng);
    double outward = across * vector->dot(d, y, noise) + height * rise, kept = 1 / size - outward;
    vector->axpy(d, kept * across, y, noise);
    rise += kept * height;

    /* The point is (noise, rise) over its length. Near the pole, length - rise would cancel. */
    double flat = vector->dot(d, noise, noise), length = sqrt(flat + rise * rise);
    double stretch = rise > 0 ? (length + rise) / flat : 1 / (length - rise);
    for (size_t i = 0; i < d; i++) noise[i] *= stretch;
    return flat * stretch * stretch;
}

static void stereographic(const Step *step, Walker *walker) {
    size_t d = step->coordinate_count;
    double *log_factor = walker->states[step->index], *position = walker->chain->position;
    Frame *frame = (Frame *)(log_factor + 1);
    frame_start(frame, step);
    double *old = walker->scratch[0], *y = walker->scratch[1], *new_y = walker->scratch[2];
    double old_logp = walker_logp(walker), radius = sqrt((double)d), unit = step->size / (double)d;
    double size = fmin(walker_step_factor(walker, step) * unit * exp(*log_factor), LONGEST_STEP);
    double square = standardise(step, frame, position, y),
           new_square = walk(d, y, square, size, &walker->chain->rng, new_y);
    step_pack(step, position, old);
    for (size_t i = 0; i < d; i++)
        position[step->coordinates[i]] = frame->axes[i].centre + radius * frame->axes[i].scale * new_y[i];
    double logp = walker_evaluate(walker);
    bool accepted =
        walker_accepts(walker, logp - old_logp + (double)d * log((1 + new_square) / (1 + square)));
    if (accepted)
        walker_moved(walker, logp);
    else
        step_unpack(step, old, position);
    if (!walker->adapting) return;
    *log_factor += (accepted - TARGET_ACCEPTANCE) * STEP_GAIN / sqrt(frame->seen + frame_window(frame));
    *log_factor = fmin(*log_factor, log(LONGEST_STEP / unit));
    frame_learn(frame, step, walker, 2 / (1 + (accepted ? new_square : square)));
}

const Operation stereographic_operation = {
    .name = "stereographic",
    .arguments = {ARGUMENT_SIZE},
    .traits = OPERATION_MOVES | OPERATION_ADAPTS,
    .examples = {"stereographic", "stereographic 1:-1 on m"},
    .apply = stereographic,
    .bind = bind,
};
