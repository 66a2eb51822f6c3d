/* What the commands that read a run file share. */
#pragma once

#include "funnel/run.h"
#include "tools/common/options.h"

/* Set in a run whose ranks each read a share of the data, which the file therefore lacks. */
#define SHARDED_SETTING "shard.file"

/* Fills a funnel_selection. */
extern const Option selection_options[];

/* Opens the one operand for reading. Returns null, having printed the failure. */
funnel_run *stored_run_open(TextList operands);
