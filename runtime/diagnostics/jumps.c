/* Looks along a line for a change in the log density that its gradient does not account for. */
#include "runtime/diagnostics/findings.h"

#include <math.h>

static const double MARGIN = 0.05;     /* of the draws' range, searched on either side of it */
static const double LEAST_JUMP = 1e-3; /* in the log density */
enum { LINES = 3, INTERVALS = 64, BISECTIONS = 30 };

typedef struct {
    const Density *density;
    void *workspace;
    double *position, *grad;
    size_t coordinate;
} Line;

typedef struct {
    double x, logp, slope;
} Point;

static Point point_at(const Line *line, double x) {
    line->position[line->coordinate] = x;
    double logp = line->density->logp_grad(line->workspace, line->position, line->grad);
    return (Point){x, logp, line->grad[line->coordinate]};
}

static double unexplained(Point a, Point b) {
    if (isfinite(a.logp) != isfinite(b.logp)) return INFINITY;
    double gap = fabs(b.logp - a.logp - (b.x - a.x) * (a.slope + b.slope) / 2);
    double rounding = 1e-9 * fabs(a.logp);
    return gap > rounding ? gap : 0;
}

/* A smooth stretch is explained ever better as it is halved; a jump stays. */
static bool jumps_between(const Line *line, Point a, Point b) {
    for (int i = 0; i < BISECTIONS; i++) {
        if (unexplained(a, b) < LEAST_JUMP) return false;
        Point middle = point_at(line, (a.x + b.x) / 2);
        *(unexplained(a, middle) > unexplained(middle, b) ? &b : &a) = middle;
    }
    return true;
}

static bool line_jumps(const Line *line, double low, double high) {
    Point last = point_at(line, low);
    for (int i = 1; i <= INTERVALS; i++) {
        Point next = point_at(line, low + (high - low) * i / INTERVALS);
        if (jumps_between(line, last, next)) return true;
        last = next;
    }
    return false;
}

bool density_jumps(const Findings *findings, const funnel_draws *positions, size_t coordinate) {
    const Density *density = findings->input->density;
    if (!density || !density->logp_grad) return false;
    size_t size = density->dim + density->discrete_count;
    if (positions->column_count < size) return false;
    double low = INFINITY, high = -INFINITY;
    for (size_t chain = 0; chain < positions->chain_count; chain++)
        for (size_t draw = 0; draw < positions->draw_count; draw++) {
            low = fmin(low, draws_at(positions, chain, draw, coordinate));
            high = fmax(high, draws_at(positions, chain, draw, coordinate));
        }
    Line line = {.density = density,
                 .position = ARENA_NEW(findings->arena, double, size),
                 .grad = ARENA_NEW(findings->arena, double, size),
                 .coordinate = coordinate};
    line.workspace = density->workspace_new(density);
    if (!line.workspace) findings_no_memory(findings);
    bool jumps = false;
    for (size_t i = 0; i < LINES && !jumps; i++) {
        for (size_t j = 0; j < size; j++)
            line.position[j] = draws_at(positions, i * positions->chain_count / LINES,
                                        (i + 1) * (positions->draw_count - 1) / LINES, j);
        jumps = line_jumps(&line, low - MARGIN * (high - low), high + MARGIN * (high - low));
    }
    density->workspace_free(line.workspace);
    return jumps;
}
