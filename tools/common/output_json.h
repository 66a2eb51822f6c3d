/* What --json prints, built with Jansson. Each function hands over a new reference. */
#pragma once

#include "funnel/sample.h"

#include <jansson.h>

/* "NaN", "Inf" or "-Inf" if it is not finite. */
json_t *output_json_number(double number);

/* Nested arrays of row-major values; one number if the rank is 0. */
json_t *output_json_array(int rank, const size_t *dims, const double *values);

/* "variables", "trusted", "problems", "seed", "gradients", the run's size, and "seconds" with "warmup" and
 * "sample". */
json_t *output_json_fit(const funnel_fit *fit);

/* Prints the object as one line of standard output, and releases it. Exits if it is null. */
void output_json_print(json_t *object);
