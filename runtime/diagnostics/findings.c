#include "runtime/diagnostics/findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED = 4 };

void findings_add(Findings *findings, Cure cure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *problem = arena_vformat(findings->arena, format, arguments);
    va_end(arguments);
    LIST_PUSH(findings->arena, findings->problems, problem);
    findings->needs_more_than_draws |= cure != CURE_MORE_DRAWS;
    findings->caution_helps |= cure == CURE_CAUTION;
}

void findings_want_length(Findings *findings, double factor) {
    findings->length_factor = fmax(findings->length_factor, factor);
}

void findings_no_memory(const Findings *findings) {
    longjmp(*findings->arena->on_failure, 1);
}

const char *findings_advice(const Findings *findings, const char *for_program, const char *for_default) {
    return findings->input->written_program ? for_program : for_default;
}

funnel_draws draws_column(const funnel_draws *draws, size_t column, Arena *arena) {
    const double **chains = ARENA_NEW(arena, const double *, draws->chain_count);
    for (size_t chain = 0; chain < draws->chain_count; chain++)
        chains[chain] = draws->chains[chain] + column * draws->column_stride;
    return (funnel_draws){.chains = chains,
                          .chain_count = draws->chain_count,
                          .draw_count = draws->draw_count,
                          .column_count = 1,
                          .draw_stride = draws->draw_stride};
}

funnel_draws findings_statistic(const Findings *findings, const char *name) {
    const funnel_draws *statistics = &findings->input->statistics;
    for (size_t column = 0; column < statistics->column_count; column++)
        if (strcmp(statistics->names[column], name) == 0)
            return draws_column(statistics, column, findings->arena);
    return (funnel_draws){0};
}

funnel_summary findings_summarise(const Findings *findings, const funnel_draws *column) {
    funnel_summary summary;
    if (funnel_summarise(column, 1, &summary, NULL)) findings_no_memory(findings);
    return summary;
}

static int worse_first(const void *left, const void *right) {
    const Suspect *a = left, *b = right;
    if (a->badness != b->badness) return a->badness > b->badness ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

const char *suspects_name(Suspects *suspects, Arena *arena) {
    qsort(suspects->items, suspects->count, sizeof *suspects->items, worse_first);
    size_t named = suspects->count > MOST_NAMED + 1 ? MOST_NAMED : suspects->count;
    const char *names = suspects->items[0].name;
    for (size_t i = 1; i < named; i++)
        names = arena_format(arena, "%s%s%s", names, i + 1 == suspects->count ? " and " : ", ",
                             suspects->items[i].name);
    return named < suspects->count ? arena_format(arena, "%s and %zu more", names, suspects->count - named)
                                   : names;
}
