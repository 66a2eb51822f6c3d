#include "tools/common/stored_run.h"

#define FIELD(name) offsetof(funnel_selection, name)

const Option selection_options[] = {
    {"from", 0, OPTION_COUNT, FIELD(from), "N", "start at draw N of each chain (default 1)"},
    {"to", 0, OPTION_COUNT, FIELD(to), "N", "end at draw N (default: the last)"},
    {"thin", 0, OPTION_COUNT, FIELD(every), "N", "take one draw in N"},
    {"keep", 0, OPTION_TEXT, FIELD(keep), "NAMES", "take only these, as in \"mu tau theta[2]\""},
    {0},
};

funnel_run *stored_run_open(TextList operands) {
    if (operands.count != 1) command_misused("give one run file, as mcmc-run --output writes");
    funnel_error error;
    funnel_run *run = funnel_run_open(operands.items[0], FUNNEL_RUN_READ, &error);
    if (!run) command_report(&error);
    return run;
}
