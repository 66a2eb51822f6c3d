/* A model behind the public interface: its graph, where its unknowns lie in a position and among the values,
 * and the entry points that have been built from it. */
#pragma once

#include "compiler/jit/jit.h"
#include "compiler/passes/eliminate.h"
#include "compiler/passes/passes.h"
#include "runtime/density.h"

#include <pthread.h>

/* Where a variable's elements lie. A table is null where every element has a place, in order. */
typedef struct {
    Variable *variable;
    funnel_variable shown;
    bool is_shown, uses_sites;
    size_t coordinate, coordinate_count;
    Buffer *coordinates, *cells; /* by element: its coordinate, and its place among the values */
    Buffer *elements;            /* by value */
} Placement;

/* The state memory, after its header. */
typedef struct {
    size_t precision, shift, nudge, score, value, start, size;
} StateLayout;

/* How an entry point gets the values of the unknowns from its input. */
typedef enum {
    FORM_PLAIN = FUNNEL_UNCONSTRAINED,
    FORM_GIVEN = FUNNEL_MODEL_SCALE,
    FORM_SITES = FUNNEL_NON_CENTRED,
    FORM_COUNT,
} Form;

typedef enum {
    ENTRY_GRADIENT,
    ENTRY_VALUE,
    ENTRY_TOUCHING,
    ENTRY_TEMPERED_GRADIENT,
    ENTRY_TEMPERED_VALUE,
    ENTRY_POINTWISE,
    ENTRY_VALUES,
    ENTRY_PLACE,    /* the position, with the given starting values in it; returns how many are outside */
    ENTRY_TO_PLAIN, /* these two give positions */
    ENTRY_FROM_PLAIN,
    ENTRY_DRAW,
    ENTRY_DRAW_DENSITY,
    ENTRY_SIMULATE, /* the values; returns how many are outside their supports */
    ENTRY_COUNT,
} EntryKind;

enum { NEEDS_COMBINATIONS = 2 * FUNNEL_NEEDS_SIMULATION };

struct funnel_model {
    Arena arena, scratch;
    Ir ir;
    pthread_mutex_t lock;
    funnel_error error;
    funnel_model_options options;
    const funnel_data *data;
    Source source;
    AstStatement *ast;
    Graph *graph;
    PlanList plans;
    Jit *jit;
    funnel_model_seconds seconds;

    LIST(Placement) placements; /* the shown ones first, in the order of the values */
    size_t shown_count, dimension, discrete_count, value_count, parameter_count, continuous_count,
        observation_count;
    const char **value_names, **value_labels, **coordinate_names;
    double *discrete_lower, *discrete_upper;
    LIST(size_t) sites;
    StateLayout state;

    Code *codes[FORM_COUNT][ENTRY_COUNT];
    const Density *densities[FORM_COUNT][NEEDS_COMBINATIONS];
};

/* model.c. Runs `task` under the model's lock, and catches its jump. */
funnel_status model_try(const funnel_model *model, void (*task)(funnel_model *model, void *context),
                        void *context, funnel_error *error);
double model_clock(void);

/* layout.c */
void layout_place(funnel_model *model);
void layout_sites(funnel_model *model);

/* assemble.c */
typedef struct {
    Form form;
    bool with_start, with_draws, with_reports;
    bool interleaves; /* see pass_interleave */
    bool observes;    /* keeps each site's value and score */
    bool inverts;     /* the output is the position in the form `inverse` */
    Form inverse;
} Recipe;

/* The actions that compute from the unknowns, and the terms, with nothing summed out yet. */
typedef struct {
    funnel_model *model;
    Program program;
    TermList terms;
    Map aliases;
    bool interleaves;
    Buffer *input, *output;
    Action last; /* if it has a buffer, it follows the terms and may read their totals */
} Assembly;

Assembly assemble(funnel_model *model, Recipe recipe);
void assembly_output(Assembly *assembly, const Placement *placement, size_t offset); /* of its values */
Buffer *state_buffer(funnel_model *model, const char *name, size_t offset, size_t size, Range range);

/* Whether the recipe's recurrences read only what they have already written. */
bool assembly_is_causal(funnel_model *model, Recipe recipe);

/* entry.c */
Code *entry_code(funnel_model *model, Form form,
                 EntryKind kind); /* not compiled yet; null if there is none */

/* pipeline.c */
void pipeline_settle(Assembly *assembly, bool optimise); /* the first steps alone */
Kernel *pipeline_run(Assembly *assembly, bool optimise, bool differentiate);

/* Runs a kernel once, in scratch memory whose work starts as `fill`. */
double pipeline_interpret(funnel_model *model, const Kernel *kernel, const double *input, double *output,
                          double *state, double fill);

/* Each density keeps copies, so that later compiling changes nothing under a running chain. */
typedef struct {
    Density density;
    funnel_model *model;
    Form form;
    Code codes[ENTRY_COUNT];
    size_t work_size, register_count;
} ModelDensity;

/* calls.c. Needs the rest of the density. */
void density_set_calls(ModelDensity *own);

/* density.c */
const Density *density_build(funnel_model *model, Form form, unsigned needs);

/* explain.c */
void explain_failure(funnel_model *model, Form form, bool with_start, const double *position,
                     const double *state, funnel_error *error);

/* describe.c */
void describe_model(const funnel_model *model, Text *out);
void describe_graph(funnel_model *model, Text *out);
