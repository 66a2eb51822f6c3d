/* For commands that take a model or a run file. */
#pragma once

#include "tools/common/options.h"

/* Whether the one operand starts as a run file does, or has a name that ends in .run. */
bool names_run_file(TextList operands);
