/* The No-U-Turn sampler (Hoffman and Gelman 2014) with multinomial selection (Betancourt 2017). Subtrees are
 * built leaf by leaf: `pending` holds the finished halves that wait for their other half, like the digits of
 * a binary counter. Steps back in time have a negative size, so momenta keep their sign. */
#include "runtime/hamiltonian/orbits.h"

#include <math.h>

/* Weights are relative to a reference energy, which drops whenever one would pass exp of this. */
static const double MOST_LOG_WEIGHT = 200;

/* A span made of more leapfrog steps than this counts as turned, which bounds the work of a transition. Like
 * a U-turn, that is a property of the span alone, so it keeps the sampler reversible. */
enum { MOST_PARTS = 1 << 14 };

typedef struct {
    Orbits *orbits;
    size_t width;
    PhasePoint *ends[2], *spare, *chosen, *candidate;
    size_t reach[2], candidate_jump; /* in steps from the start */
    double start_energy, reference_energy, weight, subtree_weight;
    size_t parts; /* leapfrog steps in the orbit and the subtree */
    Transition transition;
} Tree;

__attribute__((always_inline)) static inline void span_start(const Span *span, const Lanes *momentum,
                                                             size_t width) {
    Lanes *sum = span->sum, *first = span->first, *last = span->last;
    for (size_t j = 0; j < width; j++) sum[j] = first[j] = last[j] = momentum[j];
}

/* Joins b to the end of a, and tells whether any of three spans has turned: the whole, a with the first point
 * of b, and b with the last point of a. The last two catch turns that fall between the halves. */
__attribute__((always_inline)) static inline bool join_turns(Span a, Span b, size_t width) {
    Lanes whole_first = {0}, whole_last = {0}, a_first = {0}, a_last = {0}, b_first = {0}, b_last = {0};
    for (size_t j = 0; j < width; j++) {
        Lanes whole = a.sum[j] + b.sum[j], a_more = a.sum[j] + b.first[j], b_more = a.last[j] + b.sum[j];
        whole_first += whole * a.first[j];
        whole_last += whole * b.last[j];
        a_first += a_more * a.first[j];
        a_last += a_more * b.first[j];
        b_first += b_more * a.last[j];
        b_last += b_more * b.last[j];
        a.sum[j] = whole;
        a.last[j] = b.last[j];
    }
    return !(LANES_SUM(whole_first) > 0 && LANES_SUM(whole_last) > 0 && LANES_SUM(a_first) > 0 &&
             LANES_SUM(a_last) > 0 && LANES_SUM(b_first) > 0 && LANES_SUM(b_last) > 0);
}

static double weigh(Tree *tree, double energy) {
    if (tree->reference_energy - energy > MOST_LOG_WEIGHT) {
        double shrink = exp(energy - tree->reference_energy);
        tree->weight *= shrink;
        tree->subtree_weight *= shrink;
        tree->reference_energy = energy;
    }
    return exp(tree->reference_energy - energy);
}

/* Steps from one end, and makes the new point the subtree's candidate in proportion to its weight. */
__attribute__((always_inline)) static inline bool add_leaf(Tree *tree, int side) {
    Integrator *integrator = &tree->orbits->integrator;
    PhasePoint *from = tree->ends[side], *leaf = tree->spare;
    StepOutcome outcome = integrator_step(integrator, from, leaf, (side ? 1 : -1) * integrator->step_size);
    if (outcome <= STEP_HALVED && leaf->energy - tree->start_energy > DIVERGENT_ERROR)
        outcome = STEP_DIVERGED;
    double weight = outcome <= STEP_HALVED ? weigh(tree, leaf->energy) : 0;
    transition_count(&tree->transition, outcome, weight);
    if (outcome > STEP_HALVED) return false;
    tree->spare = from == tree->ends[!side] ? &tree->orbits->points[2] : from;
    tree->ends[side] = leaf;
    tree->reach[side]++;
    tree->parts += integrator->parts;
    tree->subtree_weight += weight;
    if (rng_uniform(&integrator->chain->rng) * tree->subtree_weight < weight) {
        PhasePoint *candidate = tree->candidate;
        for (size_t j = 0; j < tree->width; j++) {
            candidate->position[j] = leaf->position[j];
            candidate->grad[j] = leaf->grad[j];
        }
        candidate->logp = leaf->logp;
        candidate->energy = leaf->energy;
        tree->candidate_jump = tree->reach[side];
    }
    return true;
}

/* Leaves the subtree in pending[0]. False if it must be dropped. */
__attribute__((always_inline)) static inline bool build_subtree(Tree *tree, int side, size_t leaves) {
    Span *pending = tree->orbits->pending;
    size_t count = 0, parts_before = 0;
    tree->subtree_weight = 0;
    for (size_t leaf = 0; leaf < leaves; leaf++) {
        if (!add_leaf(tree, side)) return false;
        if (leaf == 0) parts_before = tree->parts;
        if (tree->parts - parts_before > MOST_PARTS) return false;
        Lanes *momentum = tree->ends[side]->momentum;
        if (leaf % 2 == 0) {
            span_start(&pending[count++], momentum, tree->width);
            continue;
        }
        if (join_turns(pending[count - 1], (Span){momentum, momentum, momentum}, tree->width)) return false;
        for (size_t carry = leaf / 2; carry % 2; carry /= 2, count--)
            if (join_turns(pending[count - 2], pending[count - 1], tree->width)) return false;
    }
    return true;
}

/* The new half wins with probability min(1, its weight / the old half's), which favours far points. */
static void choose(Tree *tree) {
    if (rng_uniform(&tree->orbits->integrator.chain->rng) * tree->weight < tree->subtree_weight) {
        PhasePoint *loser = tree->chosen;
        tree->chosen = tree->candidate;
        tree->candidate = loser;
        tree->transition.jump = tree->candidate_jump;
        tree->transition.energy = tree->chosen->energy;
    }
    tree->weight += tree->subtree_weight;
}

FOR_EACH_PROCESSOR static void grow(Tree *tree, unsigned most_depth) {
    Orbits *orbits = tree->orbits;
    Span forward = orbits->orbit,
         backward = {.sum = forward.sum, .first = forward.last, .last = forward.first};
    span_start(&forward, tree->ends[0]->momentum, tree->width);
    uint64_t sides = rng_bits(&orbits->integrator.chain->rng);
    for (; tree->transition.depth < most_depth && tree->parts <= MOST_PARTS; sides /= 2) {
        int side = sides % 2;
        if (!build_subtree(tree, side, (size_t)1 << tree->transition.depth)) return;
        tree->transition.depth++;
        choose(tree);
        if (join_turns(side ? forward : backward, orbits->pending[0], tree->width)) return;
    }
    tree->transition.saturated = true;
}

Transition nuts_transition(Orbits *orbits, unsigned most_depth) {
    PhasePoint *start = &orbits->points[0];
    integrator_launch(&orbits->integrator, start);
    Tree tree = {
        .orbits = orbits,
        .width = orbits->integrator.metric->width,
        .ends = {start, start},
        .spare = &orbits->points[1],
        .chosen = &orbits->chosen,
        .candidate = &orbits->candidate,
        .start_energy = start->energy,
        .reference_energy = start->energy,
        .weight = 1,
        .transition = {.energy = start->energy},
    };
    grow(&tree, most_depth < NUTS_MOST_DEPTH ? most_depth : NUTS_MOST_DEPTH);
    if (tree.transition.jump) integrator_land(&orbits->integrator, tree.chosen);
    transition_finish(&tree.transition);
    return tree.transition;
}
