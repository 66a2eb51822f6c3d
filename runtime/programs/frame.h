/* A centre and a scale for each of a step's coordinates, learned in warm-up over windows that double. They
 * minimise the Fisher divergence from a standard normal, so a few states are enough on a target near one. */
#pragma once

#include "runtime/programs/walker.h"

typedef struct {
    double mean, scatter;
} FrameMoments;

/* Plain numbers, which start at zero. */
typedef struct {
    double seen, weight, windows;
    struct {
        double centre, scale;
        FrameMoments position, score;
    } axes[];
} Frame;

/* In numbers. */
static inline size_t frame_size(const Step *step) {
    return (sizeof(Frame) + step->coordinate_count * sizeof((Frame *)0)->axes[0]) / sizeof(double);
}

/* Until the first window ends, the scales are the step's sizes without its own factor. */
void frame_start(Frame *frame, const Step *step);

/* The number of states in the present window. */
double frame_window(const Frame *frame);

/* Adds the chain's state. Read the target as a mixture of normals: `precision` is that of this state's own
 * normal, and 1 if there is only one. */
void frame_learn(Frame *frame, const Step *step, Walker *walker, double precision);
