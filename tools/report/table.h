/* The summary of a fit as HTML. */
#pragma once

#include "funnel/sample.h"

#include <stdio.h>

/* A long array shows its first elements and its worst, and the rest when the reader asks. */
void report_table(FILE *page, const funnel_fit *fit);
