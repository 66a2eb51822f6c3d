/* A simulation as a data set, which the model can be fitted to. */
#pragma once

#include "tools/predict/simulator.h"

/* The model's data, with the simulator's last values in place of the cells left of `~`. A simulated variable
 * that is computed from data becomes an array of its own. Returns null on failure. */
funnel_data *fake_data_new(const Simulator *simulator, const funnel_data *data, bool keeps_missing,
                           funnel_error *error);

/* The `index`th simulated variable that no `data` statement declares, or null. */
const char *fake_derived_name(const Simulator *simulator, size_t index);

/* The simulator's text, in which those variables are declared as data. The caller frees it. Null on failure.
 */
char *fake_model_text(const Simulator *simulator, funnel_error *error);

/* As JSON if the name ends in .json, and else as CSV. It replaces a file only with `overwrite`. */
funnel_status fake_data_write(const funnel_data *data, const char *path, bool overwrite, funnel_error *error);
