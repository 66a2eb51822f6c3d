/* What the parts of the LLVM emitter share. It builds SSA form and explicit vectors itself, so LLVM runs no
 * pass but its code generator. A vector loop has one body, whose last pass is masked. */
#pragma once

#include "compiler/jit/linkage.h"

#include <llvm-c/Core.h>

typedef LLVMValueRef Llvm;

typedef enum { TYPE_REAL, TYPE_BOOL, TYPE_INT } Type;

/* A register. An integer that varies by lane is `value` plus `stride` per lane, or else `indices`. */
typedef struct {
    Type type;
    bool varies;
    Llvm value, indices;
    int64_t stride;
    Llvm table; /* where the indices were loaded from, if they are those entries plus `offset` */
    int64_t offset;
    Expr node;
    const Step *step;
} Operand;

enum { PART_SCALAR, PART_VECTOR, PART_PRODUCT, PART_COUNT };

/* An accumulator: a scalar, plus the lanes of a vector, plus the logs of those of a product. */
typedef struct {
    Llvm parts[PART_COUNT];
    bool live, per_lane, is_largest, of_excesses, used[PART_COUNT];
    double growth; /* bits that the product may have gained unchecked */
    LIST(Llvm) lone_logs;
} Cell;

/* Lane-wide sums for elements that every lane adds to. */
typedef struct {
    const Buffer *buffer;
    size_t first, count, offset;
} Shadow;

typedef struct {
    Arena *arena;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    int width;
    bool has_avx512; /* which takes doubles apart and scales them in one instruction */

    const Linkage *linkage;
    Llvm function, spill, entry_end, *linked;
    LLVMTypeRef real, integer, pointer, vector, index, index_vector;
    Operand *registers;
    LIST(Llvm) handovers; /* stack arrays, which pass values between the stages of a loop */
    Cell *cells;
    Map windows;       /* by buffer */
    Memory own_memory; /* where the emitter puts arrays of its own */
    size_t work_size;
    int register_count, depth;
    double passes; /* of the code being emitted, per call */

    /* Within a vector loop. */
    struct {
        const Step *step;
        Llvm mask, remaining, preheader_end; /* no mask if the count is a multiple of the width */
        double inner_passes;
        LIST(Shadow) shadows;
    } loop;
} Emitter;

/* A part of a cell that was reset outside a loop or guard, and is updated within it. */
typedef struct {
    Llvm *part, before, phi;
} Carried;

typedef LIST(Carried) CarriedList;

/* emit.c. Returns the size of the work memory that the function needs. */
size_t emit_kernel(Emitter *e, const char *name, const Kernel *kernel, const Linkage *linkage);
void begin_function(Emitter *e, const char *name, LLVMTypeRef type);
LLVMBasicBlockRef emit_block(Emitter *e, const char *name);
Llvm continue_in(Emitter *e, LLVMBasicBlockRef block); /* gives the branch */
Llvm phi_from(Emitter *e, Llvm value, LLVMBasicBlockRef block);
bool updates_cell(const Step *step);
CarriedList carried_by(Emitter *e, StepList steps, bool in_vector);
LLVMBasicBlockRef begin_if(Emitter *e, Llvm condition, LLVMBasicBlockRef *after);
void end_if(Emitter *e, CarriedList carried, LLVMBasicBlockRef from, LLVMBasicBlockRef after);
void set_register(Emitter *e, const Step *step, Operand operand);
void emit_step(Emitter *e, const Step *step);
void emit_steps(Emitter *e, StepList steps);

/* loop.c. A circuit is the control flow of a loop that runs at least once. */
typedef struct {
    LLVMBasicBlockRef body;
    Llvm entering, counter;
    CarriedList carried;
} Circuit;

Circuit circuit_open(Emitter *e, Llvm first, CarriedList carried);

/* With no `end`, it runs once. Gives the first instruction after the body. */
Llvm circuit_close(Emitter *e, Circuit circuit, int64_t step, Llvm end);
bool is_vector_loop(const Emitter *e, const Step *step);
void begin_lanes(Emitter *e, Llvm counter, Llvm end);
void emit_passes(Emitter *e, const Step *step, Llvm first, Llvm end); /* at least one */
void emit_loop(Emitter *e, const Step *step);

/* window.c. The elements of a buffer from the counter plus `lowest` on, where they are in registers. */
enum { MAX_WINDOW = 6 };

typedef struct {
    const Buffer *buffer;
    int64_t lowest;
    int width, step;
    Llvm values[MAX_WINDOW], phis[MAX_WINDOW];
} Window;

typedef LIST(Window) WindowList;

WindowList windows_find(Emitter *e, const Step *loop, Llvm first); /* before the loop */
void windows_open(Emitter *e, WindowList windows, LLVMBasicBlockRef before);
void windows_close(Emitter *e, WindowList windows, Llvm counter);
Llvm *window_element(Emitter *e, const Step *step); /* null if the buffer has no window */

/* stages.c. Of the open vector loop. False, with nothing emitted, if it would not pay. */
bool emit_in_stages(Emitter *e, Llvm first, Llvm end);

/* parts.c. Likewise, of a loop that is not open yet. */
bool emit_in_parts(Emitter *e, const Step *loop);

/* operand.c */
Llvm emit_int(Emitter *e, int64_t number);
Llvm emit_number(Emitter *e, double number, Llvm like);
Llvm emit_splat(Emitter *e, Llvm scalar);
Llvm emit_iota(Emitter *e, LLVMTypeRef element, int64_t stride);
Llvm emit_intrinsic(Emitter *e, const char *name, LLVMTypeRef *overloads, int overload_count, Llvm *arguments,
                    int count);
Llvm emit_math(Emitter *e, const char *name, Llvm a, Llvm b, Llvm c);
Llvm emit_linked(Emitter *e, size_t slot);
Llvm emit_call(Emitter *e, size_t slot, LLVMTypeRef result, Llvm *arguments, int count);
Llvm emit_masked(Emitter *e, Llvm value, double otherwise);
Llvm operand_real(Emitter *e, const Operand *operand, bool as_vector);
Llvm operand_bool(Emitter *e, const Operand *operand, bool as_vector);
Llvm operand_int(Emitter *e, const Operand *operand); /* the first lane, if it is affine */
Llvm operand_indices(Emitter *e, const Operand *operand);
Llvm emit_stack_array(Emitter *e, LLVMTypeRef element, size_t count);
Llvm emit_spill(Emitter *e, Llvm value, int64_t place);
Llvm emit_active_lanes(Emitter *e);

/* compute.c */
Operand emit_compute(Emitter *e, const Step *step);

/* memory.c */
Llvm emit_address(Emitter *e, const Buffer *buffer, Llvm index);
void emit_zero(Emitter *e, Llvm address, size_t count);
Operand emit_load(Emitter *e, const Step *step);
void emit_write(Emitter *e, const Step *step);
void emit_fold_shadows(Emitter *e);

/* cell.c */
void cell_reset(Emitter *e, const Step *step);
void cell_update(Emitter *e, const Step *step);
Operand cell_total(Emitter *e, const Step *step);
Llvm emit_lane_sum(Emitter *e, Llvm vector);

/* vector_math.c. Each is within an ulp or two. */
Llvm vector_exp(Emitter *e, Llvm x, Range range, bool minus_one);
Llvm vector_mantissa(Emitter *e, Llvm x, bool is_normal, Llvm *exponent);
Llvm vector_log(Emitter *e, Llvm x);
Llvm vector_extreme(Emitter *e, Op op, Llvm a, Llvm b); /* b, if either is NaN */
Llvm vector_log1p(Emitter *e, Llvm x, Range range);

/* Needs AVX-512. Chooses among 16 doubles by the last four bits of each 64-bit place. */
Llvm vector_pick(Emitter *e, Llvm low, Llvm high, Llvm places);
