/* What the parts of the lowering share. An array is one expression for its general element, so whole-array
 * arithmetic and loops give the same IR. */
#pragma once

#include "compiler/distributions/distribution.h"
#include "compiler/interp/interp.h"
#include "compiler/lower/graph.h"

typedef struct {
    int rank;
    Expr dims[FUNNEL_MAX_RANK];
} Shape;

/* `body` is in terms of the shape's axes. */
typedef struct {
    Shape shape;
    Expr body;
    const Labels *labels;
    Expr simplex;   /* while this is the body, the elements are known to sum to 1 */
    double lengths; /* what lowering it added to Lower.lengths */
} Value;

typedef enum { SYMBOL_DATA, SYMBOL_PARAMETER, SYMBOL_DEFINED, SYMBOL_FUNCTION } SymbolKind;

/* What one pass over the model finds out about a name, and the next assumes. */
typedef struct {
    bool known;
    int rank;
    size_t dims[FUNNEL_MAX_RANK];
    unsigned reads;
} Extent;

/* A `~` statement's elements. */
typedef struct {
    const Scope *scope;
    Expr index, is_free;
    Span span;
    unsigned flags;
} Cover;

typedef struct Symbol {
    const char *name;
    SymbolKind kind;
    Span span;
    const AstStatement *declaration, *last_definer; /* the second is a top-level statement */
    int definition_count;
    bool indexed, discrete, left_of_tilde, reported, implicit, suspect;
    Extent assumed;
    Value data; /* as it was read */
    Buffer *column;
    Buffer *imputed; /* 1 in each missing cell that is an unknown */

    /* The rest starts afresh in each pass. */
    struct {
        Extent found, used;
        bool has_value;
        Value value;
        Variable *variable;
        const Labels *labels[FUNNEL_MAX_RANK];
        Buffer *buffer; /* of a definition that is not written out where it is used */
        bool *defined;
        LIST(Cover) covers;
        Range prior_bounds;
        Value declared_bounds[2];
        double lengths; /* of the values that define it */
    };
} Symbol;

typedef struct Binding {
    const char *name;
    Value value;
    Expr loop_end;       /* of a loop's counter */
    const AstExpr *lazy; /* lowered on first use, in `home` and `scope` */
    struct Binding **home;
    const Scope *scope;
    struct Binding *next;
} Binding;

/* The condition of an arm of `If`. */
typedef struct Arm {
    Value condition;
    const struct Arm *outer;
} Arm;

/* Where an expression stands. */
typedef struct {
    const Scope *scope;
    Binding *bindings;
    const Arm *arm;
    bool in_loop, in_library, unchecked;
    const char *range_hint; /* for an index that is out of range */
    Span site;              /* the call that a library formula stands for */
    int depth;
} Context;

/* A condition on the data. Each `$` in the message is the next of `values`. */
typedef struct {
    const Scope *scope;
    Expr condition, subject; /* the subject's data cell is named */
    Span span;
    const char *message, *hint;
    Expr values[FUNNEL_MAX_RANK + 2];
} Check;

typedef struct {
    Ir *ir;
    Arena *arena;
    const Source *source;
    const funnel_data *data;
    bool fbm, simulates, has_data_statement;
    const AstStatement *suspect;
    LIST(Symbol *) symbols;
    Map names, axes, formulas, functions, columns, loop_names;
    size_t work;
    Context at;
    jmp_buf *recover;

    /* The rest starts afresh in each pass. */
    Graph *graph;
    Map temporaries;
    ActionList data_actions, events;
    LIST(Check) checks;
    LIST(Symbol *) open_definitions;
    double lengths; /* adds up each length that is taken or summed over, at each use: see lower_note_rule */
    funnel_error mistake;
    bool guessed, mistake_after_guess; /* a shape that was not yet known */
} Lower;

/* lower.c */
_Noreturn void lower_fail(Lower *l, Span span, const char *hint, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
const char *lower_text(Lower *l, Span span);
void lower_emit(Lower *l, Action action, Role role, const Variable *owner, Span span);
void lower_term(Lower *l, Term term);
NamedValues lower_loop_values(Lower *l, const Scope *scope);

/* value.c */
Value value_scalar(Expr body);
Expr shape_axis(Lower *l, Shape shape, int axis);
void shape_axes(Lower *l, Shape shape, Expr *axes);
Shape shape_of_sizes(Lower *l, int rank, const size_t *dims);
Shape shape_slice(Shape shape, int first, int count);
Shape shape_join(Lower *l, Shape a, Shape b, Span span);
Expr shape_size(Lower *l, Shape shape);
size_t shape_room(Lower *l, Shape shape); /* the most elements it ever has */
const char *shape_text(Lower *l, Shape shape);
bool shape_agrees(Lower *l, Shape a, Shape b, Span span);
Expr shape_position(Lower *l, Shape shape);   /* of the general element, row-major */
Value shape_positions(Lower *l, Shape shape); /* the array of them */
const Scope *shape_loops(Lower *l, Shape shape, const Scope *parent, Expr *indices);
Value value_of_buffer(Lower *l, Buffer *buffer, Shape shape, Expr start);
Expr value_at(Lower *l, Value value, const Expr *indices);
Value value_row(Lower *l, Value value, const Expr *indices, int count);
Value value_over(Lower *l, Shape shape, const Expr *vars, Expr body);
Shape values_align(Lower *l, Value *values, size_t count, Span span);
Expr value_reduce(Lower *l, Op op, Value value);
Expr value_all(Lower *l, Value condition);
Value value_stack(Lower *l, const Value *items, size_t count, Span span);
Value value_concat(Lower *l, const Value *items, size_t count, Span span);

/* temporary.c */
typedef struct {
    const Scope *scope;
    Expr inner_slot, outer_slot; /* which pass: within the scope, and as seen from the use */
    unsigned reads;
    ActionList actions;
    BufferList buffers;
} Temporary;

typedef Expr ScanStep(Lower *l, const Value *inputs, Expr k, Value earlier);

Temporary temporary_begin(Lower *l, Value *inputs, size_t count);
Buffer *temporary_buffer(Lower *l, Temporary *t, const char *name, Shape shape);
void temporary_store(Lower *l, Temporary *t, Buffer *buffer, Value value);
Value temporary_end(Lower *l, Temporary *t, Buffer *result, Shape shape);
Value value_stored(Lower *l, Value value);
Value value_reused(Lower *l, Value value, double uses); /* stored if that saves work */
Value lower_scan(Lower *l, Value *inputs, size_t count, Expr length, ScanStep *step);

/* symbols.c */
void symbols_collect(Lower *l, const AstStatement *first);
Symbol *symbol_find(Lower *l, const char *name);
Symbol *symbol_resolve(Lower *l, const char *name, Span span);
const AstExpr *target_name(const AstExpr *target);
Shape symbol_shape(Lower *l, Symbol *symbol, int least_rank);
Variable *symbol_variable(Lower *l, Symbol *symbol);
Value symbol_value(Lower *l, Symbol *symbol, int least_rank, Span span);
void symbol_grow(Lower *l, Symbol *symbol, Extent extent, Span span);

/* bind_data.c */
void bind_data(Lower *l, Symbol *symbol);
void bind_derived(Lower *l, Symbol *symbol, Value value); /* makes a definition data, to be simulated */
const char *data_cell_text(Lower *l, const DataArray *array, size_t element);
void check_data_is_used(Lower *l);
void require_numbers(Lower *l, Value value, Span span);

/* expression.c */
Value lower_any(Lower *l, const AstExpr *e); /* may be codes of text */
Value lower_expression(Lower *l, const AstExpr *e);
Expr lower_data_scalar(Lower *l, const AstExpr *e, const char *what);
Expr lower_count(Lower *l, const AstExpr *e, const char *what);
Expr lower_whole(Lower *l, Expr e, Span span, const char *what);

/* The lengths met since Lower.lengths was `before` have gone into more than arithmetic. So a rule may set in
 * at some number of rows, and funnel_model_place_sum must change with that number. */
void lower_note_rule(Lower *l, double before);
size_t label_code(const Labels *labels, const char *text); /* 0 if there is none */
Binding *binding_new(Lower *l, Binding *next, const char *name, Value value);
Binding *binding_find(Binding *bindings, const char *name);

/* library.c */
typedef Binding *Names;
Names *library_names(Lower *l, const Names *outer);
void library_bind(Lower *l, Names *names, const char *name, Value value);
void library_define(Lower *l, Names *names, const char *definitions);
Value library_formula(Lower *l, const Names *names, const char *formula, Span site);
const Function *library_native(Lower *l, const NativeFunction *native);
NameClass library_classify(const char *name, bool internal);

/* call.c */
Value lower_call(Lower *l, const AstExpr *call);
int builtin_arity(const char *name, bool internal); /* -1 if it varies; 0 if there is none */
void builtin_names(Lower *l, void (*add)(Lower *, void *, const char *), void *context);

/* primitives.c */
typedef Value Builtin(Lower *l, Value *arguments, size_t count, Span span);
typedef Value SpecialForm(Lower *l, const AstExpr *call);

/* One of `op`, `function` and `form` is set. A form lowers its own arguments. */
typedef struct {
    const char *name;
    int arity; /* -1 for one or more */
    Op op;
    Builtin *function;
    SpecialForm *form;
    bool internal, takes_text;
} Primitive;

extern const Primitive primitives[];
extern const size_t primitive_count;

Value primitive_elementwise(Lower *l, Op op, Value *arguments, size_t count, Span span);
void require_rank(Lower *l, Value value, int least, int most, const char *wanted, Span span);

/* matrix.c */
Builtin matrix_product, matrix_transpose, matrix_diag, matrix_identity, matrix_cholesky, matrix_solve,
    matrix_solve_lower, matrix_log_det, matrix_columns;
Expr matrix_row_below(Lower *l, Value matrix, Expr row, Value vector); /* the sum left of the diagonal */

/* indexing.c */
typedef struct {
    int count;
    Expr at[FUNNEL_MAX_RANK]; /* from 0, in terms of the shape's axes */
    Span spans[FUNNEL_MAX_RANK];
    const Labels *labels[FUNNEL_MAX_RANK];
    Shape shape;
} Selection;

int target_index_count(const AstExpr *target);
Selection selection_read(Lower *l, const AstExpr *target, const Shape *within);
void selection_extend(Lower *l, Selection *selection, Shape trailing, Span span);
void selection_check(Lower *l, const Selection *selection, Shape within, const char *name);
Value selection_apply(Lower *l, const Selection *selection, Value base);
Extent selection_extent(Lower *l, const Selection *selection);
Value lower_index(Lower *l, const AstExpr *e);

/* checks.c */
void check_require(Lower *l, Shape over, Check check);
void check_no_missing(Lower *l, const Scope *scope, Expr e, Span span);
void check_event(Lower *l, Symbol *symbol, Value positions, bool defines, Span span);
void checks_run(Lower *l);

/* distribution_use.c */
enum { LOWER_BOUND = DISTRIBUTION_MAX_ARGUMENTS, UPPER_BOUND, ARGUMENT_SLOTS };

typedef struct {
    const Distribution *distribution;
    const Spelling *spellings[DISTRIBUTION_MAX_ARGUMENTS];
    Value arguments[ARGUMENT_SLOTS]; /* the last two truncate */
    Span span, spans[ARGUMENT_SLOTS];
    int count;
    bool truncated;
    const char *subject; /* the name left of `~` */
    Shape batch;         /* the arguments' shape, less what one term takes */
} Use;

int distribution_arity(const Distribution *distribution);
Use use_read(Lower *l, const AstExpr *call, const AstExpr *first, const AstExpr *bounds);
Shape use_core(Lower *l, const Use *use);              /* of one x; rank -1 if x must tell */
Shape use_fit(Lower *l, Use *use, Shape x, Span span); /* the batch, with x's */

/* Names the arguments of one term, and gives their values in `rows`. */
Names *use_bind(Lower *l, const Use *use, const Expr *indices, Value *rows);

/* instance.c */

typedef struct {
    const Use *use;
    Names *names;
    Expr cuts[2];      /* of the truncation */
    Expr lower, upper; /* of the support, truncated */
    NamedValues shown;
} Instance;

Instance instance_at(Lower *l, const Use *use, const Expr *indices);
Value instance_formula(Lower *l, const Instance *instance, const char *formula, const Value *x);
Expr instance_valid(Lower *l, const Instance *instance);
Expr instance_supports(Lower *l, const Instance *instance, Value x, const Span *checked);
Expr instance_log_density(Lower *l, const Instance *instance, Value x);

typedef enum { QUANTITY_DENSITY, QUANTITY_CDF, QUANTITY_CCDF } Quantity;
#define IS_SIMPLEX "x >= 0 and Abs(Sum(x) - 1) < 1e-6"
const char *support_words(Support support);
Value lower_outcome(Lower *l, Value x, Span span,
                    const Distribution *distribution); /* refuses text, mostly */
Value lower_quantity(Lower *l, Quantity quantity, const AstExpr *x, Use use);

/* tilde.c */
void lower_tilde(Lower *l, const AstExpr *tilde);
void lower_observation(Lower *l, Value x, Span span, Use use);

/* transform.c */
typedef struct {
    Symbol *symbol;
    Value positions; /* of one term's elements in the variable */
    Span span;
    Role role;
    unsigned flags; /* ELEMENT_ flags, beyond those of any transform */
} Piece;

Value piece_load(Lower *l, const Piece *piece, Buffer *buffer);
void piece_store(Lower *l, const Piece *piece, Buffer *buffer, Value value, Role role);
void piece_cover(Lower *l, const Piece *piece, Value is_free, unsigned flags);
Expr transform_interval(Lower *l, const Piece *piece, Expr lower, Expr upper);
void transform_structure(Lower *l, const Piece *piece, Support support);
void transform_declared(Lower *l, Symbol *symbol, Range prior); /* within the bounds of its priors */

/* site.c */
bool site_applies(const Instance *instance);
void site_lower(Lower *l, const Piece *piece, const Instance *instance, Expr valid);

/* draw.c */
void draw_lower(Lower *l, const Piece *piece, const Instance *instance, Expr valid);

/* coverage.c */
bool coverage_settle(Lower *l, Symbol *symbol); /* false if the model must be lowered again */

/* statement.c */
void lower_statements(Lower *l, const AstStatement *first);

/* suspect.c */
void suspect_collect(Lower *l, const AstStatement *block, bool is_nested);
bool suspect_holds(const Lower *l, Span span);
void suspect_check_use(Lower *l, const Symbol *symbol, Span span);
void suspect_lower(Lower *l, const AstStatement *block);

/* definition.c */
void lower_definition(Lower *l, const AstStatement *statement);
void definitions_close(Lower *l, const AstStatement *top);
void definition_report(Lower *l, Symbol *symbol);
Value definition_value(Lower *l, Symbol *symbol, int least_rank, Span span);
