/* Whether the model with new rows is still the one that was fitted. */
#pragma once

#include "tools/predict/new_rows.h"
#include "tools/predict/simulator.h"

/* After a simulation from a fit: whether adding the rows has changed the likelihood of a fitted one, as
 * `Sum(x) / Length(x)` does. False if that cannot be told, because new rows join the terms of old ones. */
bool fitted_rows_changed(const Simulator *simulator, const ModelText *source, const NewRows *rows);
