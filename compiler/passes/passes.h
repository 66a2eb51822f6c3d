/* The passes from a model's actions to a kernel. Each leaves what the program computes unchanged, to
 * rounding. */
#pragma once

#include "compiler/ir/program.h"

/* Element i of a buffer stands for target[offset + table[i]], or target[offset + i] with no table. */
typedef struct {
    Buffer *target, *table;
    size_t offset;
    double otherwise; /* every element, if there is no target */
} Alias;

/* Needs an ordered program. Applies the aliases, which are keyed by buffer; gives each work buffer a copy
 * with the range of what is stored in it; and decides every KNOWN. If `unroll`, short loops are written out
 * and elements at fixed places become values. */
void pass_settle(Ir *ir, Program *program, const Map *aliases, bool unroll);

/* Turns terms and outputs that are alike, and in no loop, into loops. */
void pass_roll(Ir *ir, Program *program);

/* Needs an ordered program, and leaves one. Runs the recurrences of separate subjects side by side. */
void pass_panels(Ir *ir, Program *program);

/* Puts innermost the loop of a nest that suits vectors best. The program must then be ordered again. */
void pass_interchange(Ir *ir, Program *program);

/* Divides by multiplying, and gathers a product's data factors, and its loop-invariant ones. */
void pass_regroup(Ir *ir, Program *program);

/* Rewrites each term over a table of the data it reads, with as few rows as will do. */
void pass_rows(Ir *ir, Program *program);

/* Needs an ordered program. Shortens the steps of linear recurrences, and runs long ones in vectors. */
void pass_recurrence(Ir *ir, Program *program);

/* Needs an ordered program. Computes data once, and moves dear work out of the loops that would repeat it and
 * out of recurrences. */
void pass_hoist(Ir *ir, Program *program);

/* Runs a nest of short rows as one loop, where only positions tell its passes apart. */
void pass_flatten(Ir *ir, Program *program);

/* Needs an ordered program. Puts stored values in place of the loads that follow them pass for pass. */
void pass_forward(Ir *ir, Program *program);

/* Needs an ordered program. Joins independent loops of one length. */
void pass_fuse(Ir *ir, Program *program);

/* Needs an ordered program. Adds the actions that take the derivative of the terms, each times its cell's
 * seed, by every active buffer with an adjoint. */
void pass_differentiate(Ir *ir, Program *program);

/* Turns sums of logarithms into logarithms of products, and lets the logistic functions share an exponential.
 * It follows differentiation. */
void pass_expand(Ir *ir, Program *program);

/* Moves dear work that needs no adjoint out of the reverse sweep of each recurrence. */
void pass_partials(Ir *ir, Program *program);

/* Keeps the dear values that a later loop would compute again.  */
void pass_reuse(Ir *ir, Program *program);

/* Needs an ordered program. Keeps, of each term, the passes that read the input's element `coordinate`, and
 * perhaps more. `coordinate` is known only at run time. */
void pass_touching(Ir *ir, Program *program, Expr coordinate);

/* Needs an ordered program. Runs the separate loops of a recurrence as one, element by element, as drawing a
 * series needs when its `~` follows the loop that reads it. Unlike the others, this pass changes what is
 * computed. */
void pass_interleave(Ir *ir, Program *program);
