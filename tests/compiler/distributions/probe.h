/* A model compiled for one test. Any failure ends the test with the model's text and the message. */
#pragma once

#include "funnel/model.h"

typedef struct {
    funnel_model *model;
    funnel_evaluator *evaluator;
} Probe;

/* `data` may be null. */
Probe probe_new(const char *text, const funnel_data *data, funnel_engine engine, funnel_scale scale);
void probe_free(Probe probe);

/* Where a variable starts in a point on the model's scale. */
size_t probe_offset(Probe probe, const char *name);
