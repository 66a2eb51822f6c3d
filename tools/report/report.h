/* A fit as one HTML file, or as one plot. Each call returns an exit status, having printed any failure. */
#pragma once

#include "tools/predict/model_text.h"

typedef struct {
    const funnel_fit *fit;
    ModelText source;    /* the text may be null */
    const char *no_data; /* why the model cannot be compiled, or null */
} Subject;

/* `cause` backs `no_data`. */
Subject subject_of_run(funnel_run *run, const funnel_fit *fit, funnel_error *cause);

/* Before any work: loads the libraries, and checks the name. A file is replaced only if it is an earlier
 * report, or with `overwrite`. */
int report_prepare(const char *path, bool overwrite);
int report_write(const Subject *subject, const char *path, bool overwrite);

#define PLOT_KINDS "auto|chains|density|trace|ranks|intervals|pairs|energy|predictive|graph"

typedef enum {
    PLOT_AUTO,
    PLOT_CHAINS,
    PLOT_DENSITY,
    PLOT_TRACE,
    PLOT_RANKS,
    PLOT_INTERVALS,
    PLOT_PAIRS,
    PLOT_ENERGY,
    PLOT_PREDICTIVE,
    PLOT_GRAPH,
} PlotKind;

/* After picture_prepare. With no names, it takes the variables that the report would. */
int report_plot(const Subject *subject, PlotKind kind, const char *names, const char *path, bool overwrite);
