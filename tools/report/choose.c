#include "tools/report/choose.h"

#include "tools/common/columns.h"
#include "tools/common/memory.h"

#include <math.h>
#include <string.h>

enum { SHORT_ARRAY = 3, SUSPECTS = 2, MOST_DIVERGENCES_READ = 200 };

static bool is_constant(const funnel_summary *summary) {
    return summary->undefined && !strcmp(summary->undefined, "constant");
}

double trouble_of(const funnel_summary *summary) {
    if (summary->undefined) return is_constant(summary) ? 0 : INFINITY;
    return (summary->rhat > 1.01 ? summary->rhat : 0) + 1 / (1 + fmin(summary->ess_bulk, summary->ess_tail));
}

static size_t best_in(const double *scores, ColumnRange range) {
    size_t best = range.first;
    for (size_t i = range.first; i < range.end; i++) best = scores[i] > scores[best] ? i : best;
    return best;
}

static int compare_columns(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* Takes the highest positive merits, the earliest among equals, and frees them. */
static size_t take_best(const funnel_fit *fit, double *merits, size_t most, size_t *columns) {
    size_t count = 0;
    for (size_t best;
         count < most && merits[best = best_in(merits, (ColumnRange){0, fit->value_count})] > 0;) {
        columns[count++] = best;
        merits[best] = 0;
    }
    qsort(columns, count, sizeof *columns, compare_columns);
    free(merits);
    return count;
}

/* 3 for a scalar, 2 for the element of an array that scores most, and 1 for the rest of a short array. */
static double *usual_merits(const funnel_fit *fit, const double *scores) {
    double *merits = NEW_ARRAY(double, fit->value_count);
    for (ColumnRange array = {0, 0}; array.end < fit->value_count;) {
        array = columns_of_array(fit, array.end);
        size_t size = array.end - array.first;
        for (size_t i = array.first; i < array.end; i++) merits[i] = size <= SHORT_ARRAY;
        merits[best_in(scores, array)] = size == 1 ? 3 : 2;
    }
    return merits;
}

static void favour(const funnel_fit *fit, double *scores, double *merits) {
    for (int i = 0; i < SUSPECTS; i++) {
        size_t best = best_in(scores, (ColumnRange){0, fit->value_count});
        if (scores[best] > 0) merits[best] = 4;
        scores[best] = 0;
    }
}

static double *troubles(const funnel_fit *fit) {
    double *scores = NEW_ARRAY(double, fit->value_count);
    for (size_t i = 0; i < fit->value_count; i++) scores[i] = trouble_of(&fit->summaries[i]);
    return scores;
}

size_t choose_for_chains(const funnel_fit *fit, size_t most, size_t *columns) {
    double *scores = troubles(fit), *merits = usual_merits(fit, scores);
    for (size_t i = 0; fit->verdict.trusted && i < fit->value_count; i++) merits[i] *= scores[i] > 0;
    if (!fit->verdict.trusted) favour(fit, scores, merits);
    free(scores);
    return take_best(fit, merits, most, columns);
}

/* How far to one side of its median each value lies at the divergences. Returns false if there are none. */
static bool score_divergences(const funnel_fit *fit, double *scores) {
    ColumnRange divergent = columns_named(fit, "divergent__");
    size_t seen = 0;
    for (size_t draw = 0; divergent.end && draw < fit->draws && seen < MOST_DIVERGENCES_READ; draw++)
        for (size_t chain = 0; chain < fit->chains; chain++) {
            const double *row = fit->rows[chain] + draw * fit->column_count;
            if (row[divergent.first] == 0) continue;
            for (size_t i = 0; i < fit->value_count; i++) {
                const funnel_summary *summary = &fit->summaries[i];
                double side = (row[i] > summary->q50) - (row[i] < summary->q50) + (row[i] > summary->q95) -
                              (row[i] < summary->q5);
                scores[i] = (seen ? scores[i] : 0) + side;
            }
            seen++;
        }
    for (size_t i = 0; seen && i < fit->value_count; i++) scores[i] = fabs(scores[i]);
    return seen;
}

size_t choose_for_pairs(const funnel_fit *fit, size_t most, size_t *columns) {
    double *scores = troubles(fit);
    score_divergences(fit, scores);
    double *merits = usual_merits(fit, scores);
    size_t arrays = 0;
    for (size_t i = 0; i < fit->value_count; i++)
        if (merits[i] == 2 && !arrays++) merits[i] = 3.5; /* one member shows a hierarchy's funnel */
    if (!fit->verdict.trusted) favour(fit, scores, merits);
    for (size_t i = 0; i < fit->value_count; i++)
        merits[i] =
            is_constant(&fit->summaries[i]) ? 0 : fmax(merits[i], fit->value_count <= most || arrays == 1);
    free(scores);
    return take_best(fit, merits, most, columns);
}
