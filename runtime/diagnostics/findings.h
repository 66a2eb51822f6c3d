/* What the checks of the verdict share. Their arena jumps when it runs out, so none handles a failure. */
#pragma once

#include "runtime/diagnostics/diagnose.h"
#include "runtime/support/arena.h"

/* The chance that one family of tests, over all variables together, raises a false alarm. */
#define FALSE_ALARM_RATE 0.001

typedef enum { CURE_NONE, CURE_MORE_DRAWS, CURE_CAUTION } Cure;

typedef struct {
    const DiagnosisInput *input;
    const funnel_summary *summaries;
    Arena *arena;
    LIST(const char *) problems;
    bool needs_more_than_draws, caution_helps;
    double length_factor; /* the most that any check asks for */
} Findings;

void findings_add(Findings *findings, Cure cure, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void findings_want_length(Findings *findings, double factor);
_Noreturn void findings_no_memory(const Findings *findings);

/* Advice that depends on who chose the sampler. */
const char *findings_advice(const Findings *findings, const char *for_program, const char *for_default);

/* A one-column table; it has no columns if the sampler has no such statistic. */
funnel_draws findings_statistic(const Findings *findings, const char *name);
funnel_summary findings_summarise(const Findings *findings, const funnel_draws *column);

static inline double draws_at(const funnel_draws *draws, size_t chain, size_t draw, size_t column) {
    return draws->chains[chain][draw * draws->draw_stride + column * draws->column_stride];
}

funnel_draws draws_column(const funnel_draws *draws, size_t column, Arena *arena);

/* A column that a check holds against the run. */
typedef struct {
    size_t column;
    double badness;
    const char *name;
} Suspect;

typedef LIST(Suspect) Suspects;

/* Sorts them, worst first, and names them: "a", "a and b", "a, b, c, d and 12 more". */
const char *suspects_name(Suspects *suspects, Arena *arena);

/* Each adds its problems. */
void check_mixing(Findings *findings);
void check_transitions(Findings *findings);
void check_scores(Findings *findings);

/* Adds a problem and returns true if the suspects, worst first, fail to mix for a reason that no length
 * cures. */
bool explain_separate_modes(Findings *findings, const Suspects *suspects);
bool explain_ridge(Findings *findings, const Suspects *suspects);

extern const char MODES_ADVICE[];

/* For a run with problems only, since a proper posterior too can be very wide. */
void explain_runaways(Findings *findings);

/* Whether the density has a jump or a wall along a coordinate, among or just beyond the positions. */
bool density_jumps(const Findings *findings, const funnel_draws *positions, size_t coordinate);
