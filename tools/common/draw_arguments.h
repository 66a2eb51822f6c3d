/* The options and the output of every command that makes one table of independent draws. */
#pragma once

#include "funnel/export.h"
#include "tools/common/run_arguments.h"

typedef struct {
    size_t draws, seed, threads;
    funnel_export_options csv;
    bool json, all;
} DrawArguments;

#define DRAW_ARGUMENTS_DEFAULT ((DrawArguments){.seed = RUN_NOT_GIVEN})

extern const Option draw_options[];

/* Chooses a seed if none was given, and checks that the CSV file could be written. Returns an exit status. */
int draws_prepare(DrawArguments *arguments);

/* Ends the output: prints the verdict unless the output is JSON, and writes the CSV file. Returns the exit
 * status. `trusted` is what to say of a fit that is. */
int draws_conclude(const DrawArguments *arguments, const funnel_fit *fit, const char *trusted);
