#include "runtime/programs/frame.h"

enum { FIRST_WINDOW = 20, WINDOWS_PER_DOUBLING = 3 };

/* A window that has seen only a straight stretch of the density says little about its scale or centre. */
static const double MOST_RESCALING = 10, MOST_SHIFT = 3;

void frame_start(Frame *frame, const Step *step) {
    if (frame->axes[0].scale != 0) return;
    for (size_t i = 0; i < step->coordinate_count; i++) frame->axes[i].scale = step->sizes[i] / step->size;
}

double frame_window(const Frame *frame) {
    return ldexp(FIRST_WINDOW, (int)fmin(frame->windows / WINDOWS_PER_DOUBLING, 60));
}

static void add(FrameMoments *moments, double value, double weight, double total) {
    double deviation = value - moments->mean;
    moments->mean += deviation * weight / total;
    moments->scatter += weight * deviation * (value - moments->mean);
}

static double within(double x, double least, double most) {
    return fmin(fmax(x, least), most);
}

static void end_window(Frame *frame, size_t count) {
    for (size_t i = 0; i < count; i++) {
        FrameMoments *position = &frame->axes[i].position, *score = &frame->axes[i].score;
        double old = frame->axes[i].scale, scale = pow(position->scatter / score->scatter, 0.25);
        if (position->scatter > 0) {
            if (!isfinite(scale)) scale = sqrt(position->scatter / frame->weight);
            scale = frame->axes[i].scale = within(scale, old / MOST_RESCALING, old * MOST_RESCALING);
            frame->axes[i].centre =
                position->mean + scale * within(scale * score->mean, -MOST_SHIFT, MOST_SHIFT);
        }
        *position = *score = (FrameMoments){0};
    }
    frame->seen = frame->weight = 0;
    frame->windows++;
}

void frame_learn(Frame *frame, const Step *step, Walker *walker, double precision) {
    walker_need_gradient(walker);
    const Chain *chain = walker->chain;
    if (!(precision > 0) || !chain_is_finite(chain)) return;
    frame->weight += precision;
    for (size_t i = 0; i < step->coordinate_count; i++) {
        size_t j = step->coordinates[i];
        add(&frame->axes[i].position, chain->position[j], precision, frame->weight);
        add(&frame->axes[i].score, chain->grad[j] / precision, precision, frame->weight);
    }
    if (++frame->seen >= frame_window(frame)) end_window(frame, step->coordinate_count);
}
