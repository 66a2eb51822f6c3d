/* What the two halves of pass_expand share. */
#pragma once

#include "compiler/ir/program.h"

Expr expand_decay(Ir *ir, Expr x); /* Exp(-|x|) */

/* Gives the x and the `top` of top + Log1p(Exp(-|x|)), or null. */
Expr expand_soft_parts(Ir *ir, Expr e, Expr *top);

void expand_logs(Ir *ir, Program *program);
