#include "runtime/diagnostics/findings.h"
#include "runtime/diagnostics/series.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A run is extended by at least a quarter. An ESS that asks for more than four times is too rough to follow.
 */
static const double LEAST_EXTENSION = 1.25, MOST_EXTENSION = 4;

static void run_checks(Findings *findings) {
    size_t draws = findings->input->values.draw_count;
    if (draws < SERIES_MIN_DRAWS) {
        findings_add(findings, CURE_MORE_DRAWS,
                     "With %zu draw%s a chain, R-hat and effective sample sizes are undefined. Run longer.",
                     draws, draws == 1 ? "" : "s");
        findings_want_length(findings, MOST_EXTENSION);
        return;
    }
    check_mixing(findings);
    check_transitions(findings);
    check_scores(findings);
    if (findings->problems.count) explain_runaways(findings);
}

static bool conclude(const Findings *findings, Diagnosis *diagnosis) {
    funnel_verdict *verdict = &diagnosis->verdict;
    verdict->trusted = !findings->problems.count;
    verdict->problems = calloc(findings->problems.count + 1, sizeof *verdict->problems);
    if (!verdict->problems) return false;
    for (size_t i = 0; i < findings->problems.count; i++) {
        verdict->problems[i] = strdup(findings->problems.items[i]);
        if (!verdict->problems[i]) return false;
        verdict->problem_count++;
    }
    diagnosis->caution_helps = findings->caution_helps;
    diagnosis->more_draws_help = findings->length_factor > 1 && !findings->needs_more_than_draws;
    if (diagnosis->more_draws_help)
        diagnosis->length_factor = fmin(fmax(findings->length_factor, LEAST_EXTENSION), MOST_EXTENSION);
    return true;
}

static bool judge(const DiagnosisInput *input, Arena *arena, Diagnosis *diagnosis) {
    jmp_buf no_memory;
    if (setjmp(no_memory)) return false;
    arena->on_failure = &no_memory;
    Findings findings = {.input = input, .summaries = diagnosis->summaries, .arena = arena};
    run_checks(&findings);
    arena->on_failure = NULL;
    return conclude(&findings, diagnosis);
}

funnel_status diagnose(const DiagnosisInput *input, Diagnosis *diagnosis, funnel_error *error) {
    *diagnosis = (Diagnosis){.summaries = calloc(input->values.column_count + 1, sizeof(funnel_summary))};
    if (!diagnosis->summaries) return error_no_memory(error);
    Arena arena = {0};
    funnel_status status = funnel_summarise(&input->values, input->threads, diagnosis->summaries, error);
    if (!status && !judge(input, &arena, diagnosis)) status = error_no_memory(error);
    arena_clear(&arena);
    if (status) diagnosis_clear(diagnosis);
    return status;
}

funnel_status diagnosis_add_missed_mode(Diagnosis *diagnosis, const char *coordinate, funnel_error *error) {
    funnel_verdict *verdict = &diagnosis->verdict;
    Text text = {0};
    text_add(
        &text,
        "The posterior has separate modes of %s: a search from fresh starts found one with real mass that "
        "no chain visited, so the draws are of only a part of it. %s",
        coordinate, MODES_ADVICE);
    char **problems = reallocarray(verdict->problems, verdict->problem_count + 1, sizeof *problems);
    if (problems) verdict->problems = problems;
    char *problem = text_release(&text);
    if (!problems || !problem) {
        free(problem);
        return error_no_memory(error);
    }
    problems[verdict->problem_count++] = problem;
    verdict->trusted = false;
    return FUNNEL_OK;
}

void diagnosis_clear(Diagnosis *diagnosis) {
    free(diagnosis->summaries);
    funnel_verdict_clear(&diagnosis->verdict);
    *diagnosis = (Diagnosis){0};
}

void funnel_verdict_clear(funnel_verdict *verdict) {
    for (size_t i = 0; i < verdict->problem_count; i++) free(verdict->problems[i]);
    free(verdict->problems);
    *verdict = (funnel_verdict){0};
}
