/* A model with its names and shapes resolved against the data: its unknowns, the actions that compute from
 * them, and the terms of its density. Every entry point is assembled from these. */
#pragma once

#include "compiler/ir/program.h"
#include "funnel/model.h"
#include "grammar/parse.h"
#include "runtime/data/dataset.h"

/* What the codes of a text column stand for. */
typedef struct {
    const char *name;
    const char *const *names;
    size_t count;
    const DataArray *column;
    bool ordered;
} Labels;

/* Buffers with an element for each of an unknown's. An entry point maps them to its own memory. */
typedef enum {
    SLOT_COORDINATE,
    SLOT_NEW_COORDINATE, /* written by the inverse transforms */
    SLOT_START,          /* a value that is given, or NaN */
    SLOT_PRECISION,      /* these four are a site's: see DensitySites */
    SLOT_SHIFT,
    SLOT_NUDGE, /* zeros added to the value, whose adjoint is the score */
    SLOT_SITE_VALUE,
    SLOT_COUNT,
} Slot;

enum { ELEMENT_UNKNOWN = 1, ELEMENT_FREE = 2, ELEMENT_SITE = 4, ELEMENT_PRIOR = 8 };

/* A parameter, the missing cells of an array, or a reported definition. */
typedef struct {
    const char *name, *support;
    Span span;
    int rank;
    size_t dims[FUNNEL_MAX_RANK], size;
    const Labels *labels[FUNNEL_MAX_RANK];
    bool is_unknown, imputed, discrete, reported, flat, cannot_be_drawn;
    Range range;            /* of a discrete unknown */
    const double *observed; /* if it is imputed */
    const Labels *levels;
    Buffer *buffer, *slots[SLOT_COUNT];
    unsigned char *elements; /* ELEMENT_ flags */
    bool has_sites, summed_out, suspect;
} Variable;

/* Which entry points take an action or a term. */
typedef enum {
    ROLE_ALWAYS,
    ROLE_TRANSFORM, /* from coordinates to values, in either form */
    ROLE_PLAIN,     /* the same, of a site that is left as written */
    ROLE_SITE,
    ROLE_INVERSE,
    ROLE_PLAIN_INVERSE,
    ROLE_SITE_INVERSE,
    ROLE_CENTRED, /* the prior of a site, unless its own form stands in */
    ROLE_SUPPORT, /* what the transform ensures, for values that are given */
    ROLE_DRAW,
    ROLE_REPORT,
} Role;

typedef struct {
    Action action;
    Role role;
    const Variable *owner;
} GraphAction;

typedef enum { TERM_PRIOR, TERM_ENERGY, TERM_LIKELIHOOD } TermKind;

typedef struct {
    const char *name; /* as it reads before the value: "i =", or "element" */
    Expr value;
} NamedValue;

typedef LIST(NamedValue) NamedValues;

/* Adds `value` to the log density at each pass of its scope. Where `valid` fails the density is zero. */
typedef struct {
    const Scope *scope;
    Expr value, valid;
    TermKind kind;
    Role role;
    const Variable *owner;
    const char *subject;      /* the data that a likelihood is of, if it has a name */
    Expr own_load, own_value; /* a prior's element, and its transform, which may cancel within the term */
    Span span;
    NamedValues shown; /* in messages */
    bool is_observation;
} Term;

typedef LIST(Term) TermList;

typedef struct {
    const Scope *scope;
    Expr value;
} Observed;

typedef struct {
    LIST(Variable *) variables;
    LIST(GraphAction) actions;
    TermList terms;
    LIST(Observed) observed;
    LIST(const DataArray *) data;
    Buffer *rng;
    double place_sum;     /* see funnel_model_place_sum */
    Buffer *distrust;     /* 1 less the influence of the `suspect` block; null if there is none */
    bool has_constraints; /* declared ones, which may cut a prior's mass */
} Graph;

/* Jumps to the arena's `on_failure`, with the IR's error set, if the model or its data has a mistake. */
Graph *lower_model(Ir *ir, const Source *source, const AstStatement *first, const funnel_data *data,
                   const funnel_model_options *options);

NameClass lower_classify(const char *name);

/* "a[2,1]", or with the labels of its indices. */
const char *variable_element_name(Arena *arena, const Variable *variable, size_t element, bool labelled);
