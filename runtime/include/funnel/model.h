/* A compiled model and its log density. A model is read-only and serves many threads; an evaluator serves
 * one. A "position" is a point in unconstrained coordinates. "Values" are variables on the model's own
 * scale, each row-major, laid end to end in the order of funnel_model_variable. */
#pragma once

#include "funnel/data.h"

typedef enum { FUNNEL_ENGINE_JIT, FUNNEL_ENGINE_INTERP } funnel_engine;

/* All zero gives the defaults. */
typedef struct {
    const char *file_name; /* shown in messages */
    bool fbm;              /* scan the text exactly as FBM does */
    funnel_engine engine;
    bool unoptimised;      /* skip every optimising pass: the reference that the passes are tested against */
    int vector_width;      /* doubles per vector: 1, 2, 4 or 8; 0 is the host's */
    bool simulates;        /* each data cell left of `~` is an unknown, and no label is summed out: see
                              funnel_simulate */
    bool without_jacobian; /* leave it out of the FUNNEL_UNCONSTRAINED density, as optimisers want */
} funnel_model_options;

typedef struct funnel_model funnel_model;

/* Borrows the data, which may be null, until the model is freed. Returns null on failure. */
FUNNEL_API funnel_model *funnel_model_new(const char *text, size_t length, const funnel_data *data,
                                          const funnel_model_options *options, funnel_error *error);
FUNNEL_API void funnel_model_free(funnel_model *model);

typedef enum {
    FUNNEL_PARAMETER, /* continuous */
    FUNNEL_IMPUTED,   /* missing data that is sampled, as a vector of the missing cells */
    FUNNEL_DISCRETE,  /* a discrete parameter that is sampled */
    FUNNEL_REPORTED,  /* computed or drawn from the variables of the kinds above, which come first */
} funnel_variable_kind;

typedef struct {
    const char *name;
    funnel_variable_kind kind;
    int rank;
    size_t dims[FUNNEL_MAX_RANK];
    size_t offset, size; /* its place among the values */

    /* Of data that is imputed or simulated: each value as it was read, and what its codes stand for if it is
     * text. */
    const double *observed;
    const char *const *levels;
    size_t level_count;
} funnel_variable;

FUNNEL_API size_t funnel_model_variable_count(const funnel_model *model);
FUNNEL_API const funnel_variable *funnel_model_variable(const funnel_model *model, size_t index);

/* The number of continuous coordinates. A position holds these, then the sampled discrete values. */
FUNNEL_API size_t funnel_model_dimension(const funnel_model *model);
FUNNEL_API size_t funnel_model_position_size(const funnel_model *model);

/* The number of values in all, and of those that are not FUNNEL_REPORTED. */
FUNNEL_API size_t funnel_model_value_count(const funnel_model *model);
FUNNEL_API size_t funnel_model_parameter_count(const funnel_model *model);

/* "L[2,1]". The label has factor levels in place of indices where the data has them: "a[Aitkin]". */
FUNNEL_API const char *funnel_model_value_name(const funnel_model *model, size_t index);
FUNNEL_API const char *funnel_model_value_label(const funnel_model *model, size_t index);

/* The arrays that the model reads, by their names in the data. */
FUNNEL_API size_t funnel_model_data_count(const funnel_model *model);
FUNNEL_API const char *funnel_model_data_name(const funnel_model *model, size_t index);

/* The sum of the ends of the loops and slices in which a place matters: those that do not start at 1, and
 * loops whose counter serves as more than an index; and of the lengths, taken or summed over, that go into
 * more than arithmetic. If it changes with the number of rows, rows are not interchangeable. */
FUNNEL_API double funnel_model_place_sum(const funnel_model *model);

/* Fills funnel_model_parameter_count values from the arrays of `point`, with NaN for those that it does not
 * give. A name may be a whole variable or one element ("theta[2]"). Unknown names are errors. */
FUNNEL_API funnel_status funnel_model_read_point(const funnel_model *model, const funnel_data *point,
                                                 double *values, funnel_error *error);

typedef enum {
    FUNNEL_DUMP_SUMMARY, /* the model read back: parameters, data used, what is summed out or imputed */
    FUNNEL_DUMP_AST,
    FUNNEL_DUMP_IR,
    FUNNEL_DUMP_LLVM,
    FUNNEL_DUMP_ASM,
    FUNNEL_DUMP_GRAPH, /* a line "parent<TAB>child" for each variable that another depends on */
} funnel_dump;

/* The caller frees the text with free(). */
FUNNEL_API char *funnel_model_dump(const funnel_model *model, funnel_dump what, funnel_error *error);

/* Seconds spent so far on this model. Code is compiled when an evaluator or a run first needs it. */
typedef struct {
    double bind;    /* work that grows with the data */
    double compile; /* work that grows with the text */
} funnel_model_seconds;

FUNNEL_API funnel_model_seconds funnel_model_timing(const funnel_model *model);

typedef enum {
    FUNNEL_UNCONSTRAINED, /* a function of a position, with the Jacobian */
    FUNNEL_MODEL_SCALE,   /* a function of the parameter values, with no Jacobian */
    FUNNEL_NON_CENTRED,   /* as FUNNEL_UNCONSTRAINED, in the coordinates that default sampling starts in */
} funnel_scale;

/* What a density will be asked for. Only those entry points are compiled. */
typedef enum {
    FUNNEL_NEEDS_GRADIENT = 1,
    FUNNEL_NEEDS_VALUE = 2,       /* the log density alone */
    FUNNEL_NEEDS_COORDINATES = 4, /* the terms that one coordinate touches */
    FUNNEL_NEEDS_PARTS = 8,       /* prior and likelihood apart, and draws from the prior */
    FUNNEL_NEEDS_POINTWISE = 16,
    FUNNEL_NEEDS_SIMULATION = 32, /* on FUNNEL_MODEL_SCALE */
} funnel_needs;

typedef struct funnel_density funnel_density;

/* What the samplers take. `needs` is a union of funnel_needs. The model owns the result. */
FUNNEL_API const funnel_density *funnel_model_density(const funnel_model *model, funnel_scale scale,
                                                      unsigned needs, funnel_error *error);

typedef struct funnel_evaluator funnel_evaluator;

FUNNEL_API funnel_evaluator *funnel_evaluator_new(const funnel_model *model, funnel_scale scale,
                                                  funnel_error *error);
FUNNEL_API void funnel_evaluator_free(funnel_evaluator *evaluator);

/* The normalised log density and its gradient, which is as long as the point. Allocates nothing. */
FUNNEL_API double funnel_log_density_gradient(funnel_evaluator *evaluator, const double *point, double *grad);
