/* Results for people, on standard output. */
#pragma once

#include "funnel/sample.h"

/* A row per saved value. Unless `every_row`, the middle of a long array is one line with its worst figures.
 */
void output_table(const funnel_fit *fit, bool every_row);

/* A figure of a summary, to the third digit of its spread, which is about all that a thousand draws can tell.
 */
typedef struct {
    char text[32];
} NumberText;

NumberText output_number(double number, const funnel_summary *summary);

/* The run's size and seed, then whether to trust it and why not. */
void output_verdict(const funnel_fit *fit);

/* Wraps a paragraph, with `bullet` before its first line. */
void output_paragraph(const char *bullet, const char *text);
