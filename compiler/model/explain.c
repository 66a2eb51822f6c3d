/* Finds the first term that is not finite at a position, and says which statement and values it has. */
#include "compiler/model/model.h"
#include "runtime/support/error.h"

#include <string.h>

enum { MAX_SHOWN = 24 };

typedef struct {
    Form form;
    bool with_start, found;
    const double *position, *state;
    funnel_model *model;
    funnel_error message;
} Inquiry;

typedef struct {
    Inquiry *inquiry;
    Term term;
} Suspect;

/* The values are the term, whether it is valid, and those that it shows. */
static bool examine(void *context, const double *values) {
    const Suspect *suspect = context;
    Inquiry *inquiry = suspect->inquiry;
    Arena *arena = &inquiry->model->scratch;
    if (isfinite(values[0]) && values[1] != 0) return true;
    const char *message = values[1] != 0 ? isnan(values[0]) ? "this term is not a number"
                                           : values[0] < 0  ? "this term has zero density"
                                                            : "this term has infinite density"
                          : suspect->term.role == ROLE_SUPPORT
                              ? arena_format(arena, "`%s` is outside its support", suspect->term.owner->name)
                              : "an argument, an index or the value is outside its range here";
    NamedValues shown = suspect->term.shown;
    for (size_t i = 0; i < shown.count; i++)
        message =
            arena_format(arena, "%s, %s%s %g", message, i ? "" : "with ", shown.items[i].name, values[i + 2]);
    const char *hint = inquiry->with_start ? NULL
                                           : "constrain the parameters that it uses, with a prior or `param "
                                             ".. in (a, b)`, or give starting values with --init";
    source_error(&inquiry->model->source, suspect->term.span, message, hint, &inquiry->message);
    inquiry->found = true;
    return false;
}

static void inquire(funnel_model *model, void *context) {
    Inquiry *inquiry = context;
    Ir *ir = &model->ir;
    Assembly a = assemble(model, (Recipe){inquiry->form, .with_start = inquiry->with_start});
    TermList terms = inquiry->with_start ? a.terms
                                         : eliminate(ir, model->graph, a.terms, ELIMINATE_BY_ROWS,
                                                     TERM_LIKELIHOOD, &a.program.actions, &model->plans);
    LIST_EACH (term, terms) {
        if (inquiry->with_start && term->role != ROLE_SUPPORT) continue;
        Suspect *suspect = arena_copy(ir->arena, &(Suspect){inquiry, *term}, 1, sizeof *suspect);
        ExprList values = {0};
        LIST_PUSH(ir->arena, values, term->value);
        LIST_PUSH(ir->arena, values, term->valid);
        suspect->term.shown = (NamedValues){0};
        LIST_EACH (shown, term->shown) {
            if (shown->value->reads & READS_LABEL || values.count == MAX_SHOWN) continue;
            LIST_PUSH(ir->arena, values, shown->value);
            LIST_PUSH(ir->arena, suspect->term.shown, *shown);
        }
        Visit *visit =
            arena_copy(ir->arena, &(Visit){examine, suspect, values.items, values.count}, 1, sizeof *visit);
        LIST_PUSH(ir->arena, a.program.actions,
                  (Action){.kind = ACTION_VISIT, .scope = term->scope, .visit = visit});
    }
    pipeline_interpret(model, pipeline_run(&a, false, false), inquiry->position, NULL,
                       (double *)inquiry->state, 0);
}

void explain_failure(funnel_model *model, Form form, bool with_start, const double *position,
                     const double *state, funnel_error *error) {
    Inquiry inquiry = {form, with_start, false, position, state, model, {0}};
    if (model_try(model, inquire, &inquiry, error) == FUNNEL_OK)
        error_set(error, FUNNEL_BAD_INPUT, "%s",
                  inquiry.found ? inquiry.message.message
                                : "each term is finite, but their sum or its gradient is not");
}
