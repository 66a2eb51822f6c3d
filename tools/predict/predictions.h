/* Many simulations, as a fit that can be summarised and exported. */
#pragma once

#include "tools/predict/new_rows.h"
#include "tools/predict/simulator.h"

/* All zero is empty. */
typedef struct {
    funnel_fit fit;
    size_t *sources; /* by column: the simulator's value */
    char **names, **labels;
    double **rows;
    funnel_summary *summaries;
} Predictions;

/* Chooses the columns: what is drawn, and the reported values that are new. If rows were added, this also
 * fixes the simulator's fitted cells and those that the new rows give. `keep` may be null. */
funnel_status predictions_init(Predictions *predictions, Simulator *simulator, const ModelText *source,
                               const NewRows *rows, const char *keep, funnel_error *error);

/* `draws` counts all chains; 0 is one for each draw of the fit, as far as memory allows. */
funnel_status predictions_draw(Predictions *predictions, Simulator *simulator, size_t draws, uint64_t seed,
                               funnel_error *error);
void predictions_clear(Predictions *predictions);
