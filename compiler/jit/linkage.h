/* What compiled code needs from outside: a table of addresses, so that the code itself holds none. The
 * table depends on the kernel alone. Nothing here uses LLVM. */
#pragma once

#include "compiler/ir/kernel.h"

typedef double KernelFunction(const double *input, double *output, double *work, double *state,
                              const void *const *table);

/* Clang's UBSan looks for a function's type in the bytes before it. Generated code has none, and may start a
 * page. */
#ifdef __clang__
#define CALLS_GENERATED_CODE __attribute__((no_sanitize("function")))
#else
#define CALLS_GENERATED_CODE
#endif

/* A part takes at least this long, by kernel_nanoseconds. */
enum { PART_NANOSECONDS = 40000, MAX_PARTS = 64 };

typedef void PartFunction(const double *input, double *output, double *work, double *state,
                          const void *const *table, double *own, const double *invariants, size_t first,
                          size_t end);

/* A loop that threads may share. Part i has `size` doubles from own[i * size], and sums in the first
 * `summed`. */
typedef struct {
    PartFunction *function;
    const double *input;
    double *output, *work, *state;
    const void *const *table;
    double *own;
    size_t total, passes, size, summed;
    double invariants[];
} Parts;

typedef struct {
    LIST(const void *) table;
    Map slots;
} Linkage;

/* The first entries of every table. */
enum {
    LINK_APPLY_LANES,
    LINK_SUM_LOGS,
    LINK_SUM_LOG1PS,
    LINK_FOLD_LANES,
    LINK_ADD_LANES,
    LINK_STORE_LANES,
    LINK_RUN_PARTS,
    LINK_FIXED
};

Linkage linkage_new(Arena *arena, const Kernel *kernel);
size_t linkage_slot(const Linkage *linkage, const void *address);

/* The C function of a step's operands, for an operation that is not expanded inline; otherwise null. */
const void *linkage_function(Expr node);

static inline const void *linkage_data(const Buffer *buffer) {
    return buffer->integers ? (const void *)buffer->integers : (const void *)buffer->values;
}
