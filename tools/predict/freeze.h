/* What the data decide belongs to the model as it was fitted, and must not change when rows are added or the
 * data are simulated. These calls write it into the model's text. The caller frees each result. */
#pragma once

#include "tools/predict/model_text.h"

/* A call such as Mean(x) that the data alone decide. */
typedef struct {
    size_t start, end;
    double value;
    bool may_be_size; /* a Max that is a whole number */
    bool is_reported;
    bool is_free; /* the caller's choice: leave it as it is written */
} DataSummary;

DataSummary *freeze_find_summaries(const ModelText *source, size_t *count);
char *freeze_summaries(const char *text, const DataSummary *summaries, size_t count);

/* Gives `levels` to each text column whose codes would change, so that new labels come after the fitted ones.
 */
char *freeze_codes(const char *text, const funnel_data *fitted, const funnel_data *more);
