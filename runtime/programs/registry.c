#include "runtime/programs/program.h"

const Operation *const operations[] = {
#define OPERATION(name) &name##_operation,
#include "runtime/programs/operations.def"
#undef OPERATION
};

const size_t operation_count = sizeof operations / sizeof *operations;
