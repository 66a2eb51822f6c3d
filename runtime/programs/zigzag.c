/* The Zig-Zag process, with rate bounds found from the gradient alone. Each coordinate moves at plus or minus
 * its learned scale, and turns at the rate max(0, slope), where its slope is -velocity * gradient. An update
 * follows the process for a fixed time, so draws lie on a time grid.
 *
 * The path ahead is surveyed at the ends and the middle of a stretch. Each slope is bounded by its chords
 * plus twice its bend, and flips are thinned from that bound. A stretch is halved until the slopes bend
 * little and their integral matches the change in the log density; one that is too short to halve holds a
 * jump or a wall, which is crossed by the Metropolis rule or else reverses the velocity. While the bound
 * holds, the process does not depend on the stretches, so their length adapts at all times. */
#include "runtime/programs/frame.h"

enum { START, MIDDLE, END, PROBE, STATIONS };
enum { MOST_STRETCHES = 100000 }; /* of one update, for each coordinate */

/* In units of time, in which a coordinate moves by its scale. */
static const double DURATION = 2, LONGEST_STRETCH = 1, SHORTEST_STRETCH = 1e-10;

/* In expected proposals for a stretch: the most that bends may add, and what is always added, so that a
 * violation is seen even where the survey finds no rate. */
static const double MOST_BENDING = 0.3, LEAST_PROPOSALS = 0.1;
static const double BOUND_MARGIN = 1.1, MOST_MISMATCH = 1e-3, ROUNDING = 1e-12;

/* A stretch of many more expected flips than this is mostly surveyed in vain. */
static const double WANTED_FLIPS = 3;

/* Then come the directions, and a Frame. */
typedef struct {
    double stretch;
    double directions[];
} State;

typedef struct {
    double logp, *slopes;
} Station;

typedef struct {
    const Step *step;
    Walker *walker;
    double *origin, *velocity;
    Station stations[STATIONS];
    double bounds[PROBE]; /* on the total rate, which is linear between them */
} Path;

static funnel_status bind(Step *step, const Program *program, Arena *arena, funnel_error *error) {
    (void)program, (void)arena, (void)error;
    step->state_size = sizeof(State) / sizeof(double) + step->coordinate_count + frame_size(step);
    return FUNNEL_OK;
}

static void place(const Path *path, double time, double *position) {
    const Step *step = path->step;
    for (size_t i = 0; i < step->coordinate_count; i++)
        position[step->coordinates[i]] = path->origin[i] + time * path->velocity[i];
}

static void read_slopes(const Path *path, Station *station, const double *grad) {
    for (size_t i = 0; i < path->step->coordinate_count; i++)
        station->slopes[i] = -path->velocity[i] * grad[path->step->coordinates[i]];
}

static void visit(Path *path, int station, double time) {
    Walker *walker = path->walker;
    place(path, time, walker->chain->position);
    path->stations[station].logp = walker_tempered(walker, 1, walker->spare_grad);
    read_slopes(path, &path->stations[station], walker->spare_grad);
}

static void swap_stations(Path *path, int one, int other) {
    Station kept = path->stations[one];
    path->stations[one] = path->stations[other];
    path->stations[other] = kept;
}

static void advance(Path *path, int station, double time) {
    for (size_t i = 0; i < path->step->coordinate_count; i++) path->origin[i] += time * path->velocity[i];
    swap_stations(path, START, station);
}

static void turn(Path *path, size_t i) {
    path->velocity[i] = -path->velocity[i];
    path->stations[START].slopes[i] = -path->stations[START].slopes[i];
}

static double positive_part(double x) {
    return x > 0 ? x : 0;
}

/* Sets the bounds. Returns the stretch's roughness, which must be at most 1; it is NaN at a wall. */
static double survey(Path *path, double length) {
    const Station *at = path->stations;
    double rates[PROBE] = {0}, bending = 0, integral = 0;
    for (size_t i = 0; i < path->step->coordinate_count; i++) {
        double start = at[START].slopes[i], middle = at[MIDDLE].slopes[i], end = at[END].slopes[i];
        double bend = fabs(start + end - 2 * middle);
        rates[START] += positive_part(start + bend);
        rates[MIDDLE] += positive_part(middle + bend);
        rates[END] += positive_part(end + bend);
        bending += bend;
        integral += start + 4 * middle + end;
    }
    for (int k = START; k < PROBE; k++) path->bounds[k] = BOUND_MARGIN * rates[k] + LEAST_PROPOSALS / length;
    double mismatch = fabs(at[END].logp - at[START].logp + integral * length / 6) /
                      (MOST_MISMATCH + ROUNDING * fabs(at[START].logp));
    return isfinite(mismatch + at[MIDDLE].logp) ? fmax(mismatch, bending * length / MOST_BENDING) : NAN;
}

/* The coordinate that flips at the probe, or the count if none does. */
static size_t choose_flip(Path *path, double bound) {
    size_t count = path->step->coordinate_count, i = 0;
    const double *slopes = path->stations[PROBE].slopes;
    double rate = 0;
    for (size_t k = 0; k < count; k++) rate += positive_part(slopes[k]);
    path->walker->tally.violations += rate > bound;
    double left = noise_uniform(&path->walker->noise) * fmax(rate, bound);
    if (!(left < rate) || !isfinite(path->stations[PROBE].logp)) return count;
    for (; i + 1 < count; i++) {
        left -= positive_part(slopes[i]);
        if (left < 0) break;
    }
    return i;
}

/* Moves to the first flip of a surveyed stretch, or to its end. Returns the time taken. */
static double travel(Path *path, double length) {
    Walker *walker = path->walker;
    for (int half = START; half < END; half++) {
        double growth = (path->bounds[half + 1] - path->bounds[half]) * 2 / length,
               bound = path->bounds[half];
        for (double time = 0;;) {
            double area = noise_exponential(&walker->noise), next = sqrt(bound * bound + 2 * growth * area);
            time += 2 * area / (bound + next);
            if (!(time < length / 2)) break;
            bound = next;
            double from_start = time + half * length / 2;
            visit(path, PROBE, from_start);
            size_t flipped = choose_flip(path, bound);
            if (flipped == path->step->coordinate_count) continue;
            advance(path, PROBE, from_start);
            turn(path, flipped);
            walker->tally.flips++;
            return from_start;
        }
    }
    advance(path, END, length);
    return length;
}

static void meet_jump(Path *path, double length) {
    double gain = path->stations[END].logp - path->stations[START].logp;
    if (isfinite(gain) && gain + noise_exponential(&path->walker->noise) > 0)
        advance(path, END, length);
    else
        for (size_t i = 0; i < path->step->coordinate_count; i++) turn(path, i);
}

/* Takes at most `left` of time, and returns how much it took. */
static double follow_stretch(Path *path, State *state, double left) {
    double length = fmin(state->stretch, left), roughness;
    visit(path, END, length);
    for (;;) {
        visit(path, MIDDLE, length / 2);
        roughness = survey(path, length);
        if (roughness <= 1) break;
        if (length < SHORTEST_STRETCH) {
            meet_jump(path, length);
            state->stretch = LONGEST_STRETCH;
            return length;
        }
        swap_stations(path, MIDDLE, END);
        state->stretch = length /= 2;
    }
    double bolder = state->stretch * (roughness < 0.05 ? 2 : roughness < 0.5 ? 1.1 : 0.9);
    state->stretch =
        fmax(fmin(bolder, fmin(LONGEST_STRETCH, WANTED_FLIPS / path->bounds[MIDDLE])), SHORTEST_STRETCH);
    return travel(path, length);
}

static void zigzag(const Step *step, Walker *walker) {
    size_t d = step->coordinate_count, stretches = 0;
    State *state = (State *)walker->states[step->index];
    Frame *frame = (Frame *)(state->directions + d);
    frame_start(frame, step);
    double *const *scratch = walker->scratch;
    Path path = {step, walker, .origin = scratch[STATIONS], .velocity = scratch[STATIONS + 1]};
    for (int k = 0; k < STATIONS; k++) path.stations[k].slopes = scratch[k];
    for (size_t i = 0; i < d; i++) {
        if (state->stretch == 0) state->directions[i] = rng_bits(&walker->chain->rng) >> 63 ? 1 : -1;
        path.velocity[i] = state->directions[i] * frame->axes[i].scale;
    }
    if (state->stretch == 0) state->stretch = LONGEST_STRETCH;

    walker_need_gradient(walker);
    step_pack(step, walker->chain->position, path.origin);
    path.stations[START].logp = walker->chain->logp;
    read_slopes(&path, &path.stations[START], walker->chain->grad);
    double left = DURATION * step->size * walker_step_factor(walker, step);
    for (; left > 0 && stretches < MOST_STRETCHES * d; stretches++)
        left -= follow_stretch(&path, state, left);
    walker->tally.divergences += left > 0;

    step_unpack(step, path.origin, walker->chain->position);
    walker_moved(walker, path.stations[START].logp);
    for (size_t i = 0; i < d; i++) state->directions[i] = copysign(1, path.velocity[i]);
    if (walker->adapting) frame_learn(frame, step, walker, 1);
}

const Operation zigzag_operation = {
    .name = "zigzag",
    .arguments = {ARGUMENT_SIZE},
    .traits = OPERATION_MOVES | OPERATION_ADAPTS | OPERATION_UNTEMPERED | OPERATION_THINS,
    .examples = {"zigzag 0.3", "zigzag 0.5:-1 on m"},
    .apply = zigzag,
    .bind = bind,
};
