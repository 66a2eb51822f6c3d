/* A sampler program: a tree of steps, each an operation with its arguments. Once bound to a density it is
 * read-only, and serves all chains. */
#pragma once

#include "funnel/model.h"
#include "runtime/density.h"
#include "runtime/support/arena.h"

typedef struct Program Program;
typedef struct Step Step;
typedef struct Walker Walker;

/* Each fills the field of Step that has its name. Those marked * must be given. */
typedef enum {
    ARGUMENT_NONE,
    ARGUMENT_COUNT,        /* * a positive whole number */
    ARGUMENT_TRAJECTORY,   /* * count[:window[:jump]] */
    ARGUMENT_COUNT_INSIDE, /* * count[/inside] */
    ARGUMENT_TEXT,         /* * { text } */
    ARGUMENT_SIZE,         /* size[:spread] */
    ARGUMENT_LIMIT,
    ARGUMENT_REFINEMENTS,
    ARGUMENT_FRACTION,
    ARGUMENT_RANGE, /* first[:last], the same as `on first:last` */
} Argument;

typedef enum {
    OPERATION_MOVES = 1,       /* updates coordinates, so `on` applies */
    OPERATION_DISCRETE = 2,    /* can update whole numbers too */
    OPERATION_GROUP = 4,       /* has a body, up to `end` */
    OPERATION_TEMPERS = 8,     /* needs a schedule */
    OPERATION_UNTEMPERED = 16, /* works at temperature 1 only */
    OPERATION_ADAPTS = 64,     /* learns in warm-up */
    OPERATION_COMPILES = 128,  /* needs a density that came from a model */
    OPERATION_THINS = 256,     /* counts its flips, and the violations of its rate bounds */
} OperationTraits;

typedef struct {
    const char *name, *alias;
    const char *flags; /* the letters of its options */
    Argument arguments[5];
    unsigned traits, needs;  /* OperationTraits and funnel_needs */
    const char *examples[4]; /* programs that show it, and test it */
    void (*apply)(const Step *step, Walker *walker);

    /* The rest may be null. Checks the step against the density, and sets its `state_size` and `shared`. */
    funnel_status (*bind)(Step *step, const Program *program, Arena *arena, funnel_error *error);
    void (*unbind)(Step *step);

    /* Room for one chain, with nothing in it that a saved state needs. Null if out of memory. */
    void *(*workspace_new)(const Step *step, Walker *walker, Arena *arena);
    void (*workspace_free)(const Step *step, void *workspace);
} Operation;

#define OPERATION(name) extern const Operation name##_operation;
#include "runtime/programs/operations.def"
#undef OPERATION

extern const Operation *const operations[];
extern const size_t operation_count;

typedef struct {
    const Step *first, *last;
} Body;

struct Step {
    const Operation *operation;
    const Step *next, *previous;
    Body body;
    size_t index; /* among all of the program's steps */

    uint64_t flags; /* see step_has */
    size_t count, window, jump, inside, refinements;
    long limit;      /* of a slice's interval, in steps: 0 is none, and a negative one means doubling */
    double fraction; /* a probability, or the share of the momentum that is kept */
    double size, spread;
    bool uniform_size; /* `size` was negative: the coordinates' own step sizes are ignored */
    const char *text, *selection;

    /* Set by binding. */
    size_t *coordinates, coordinate_count;
    double *sizes;     /* of each of those, with `size` multiplied in */
    double *all_sizes; /* the same for the whole position, padded, and zero where the step does not move */
    size_t state_size; /* numbers that each chain keeps for the step, starting at zero */
    void *shared;
};

static inline bool step_has(const Step *step, char flag) {
    return step->flags >> (flag - 'A') & 1;
}

/* The distribution at inverse temperature 0. */
typedef enum { BASE_AUTOMATIC, BASE_PRIOR, BASE_NORMAL, BASE_FLAT } Base;

typedef struct {
    double beta, bias;
} Temperature;

typedef struct {
    const char *selection;
    double size;
} SizeSetting;

struct Program {
    const char *text;
    Body body;
    LIST(Step *) steps;
    LIST(Temperature) schedule; /* ends with beta = 1 */
    LIST(SizeSetting) sizes;
    bool has_schedule;
    Base base;
    unsigned traits, needs; /* of all steps together */
    const Density *density;
};

/* The arena must jump on failure, for these and for `bind`. */
funnel_status program_parse(const char *text, Arena *arena, Program *program, funnel_error *error);
funnel_status program_bind(Program *program, const Density *density, Arena *arena, funnel_error *error);
void program_unbind(Program *program);

bool program_uses(const Program *program, const Operation *operation);

/* Sets "sampler program: OPERATION: ...", and returns FUNNEL_BAD_USAGE. */
funnel_status program_error(funnel_error *error, const char *operation, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
