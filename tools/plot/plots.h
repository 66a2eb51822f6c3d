/* The plots of a fit. Columns count from 0, and each plot takes a fit that has at least one draw. */
#pragma once

#include "funnel/sample.h"
#include "tools/plot/picture.h"

enum { PAGE_WIDTH = 960 };

/* Which panels plot_chains gives each column. */
enum { SHOW_DENSITY = 1, SHOW_TRACE = 2, SHOW_RANKS = 4, SHOW_ALL = 7 };
enum { MOST_CHAIN_ROWS = 40, MOST_PAIRED = 10 };

Picture plot_chains(PictureFormat format, const funnel_fit *fit, const size_t *columns, size_t count,
                    unsigned panels);

/* Two columns give one large panel, with the first across. */
Picture plot_pairs(PictureFormat format, const funnel_fit *fit, const size_t *columns, size_t count);

/* A labelled row for each column or, if they are many, an overview and the rows of the extremes. */
Picture plot_intervals(PictureFormat format, const funnel_fit *fit, const size_t *columns, size_t count,
                       const char *title);

/* `column` holds the energy. */
Picture plot_energy(PictureFormat format, const funnel_fit *fit, size_t column);

/* Observed values beside data sets that were simulated from the fit. NaN marks a missing observation. */
typedef struct {
    const char *name;
    size_t size, replicate_count;
    const double *observed;
    double *replicates; /* one after the other */
} Replicates;

Picture plot_predictive(PictureFormat format, const Replicates *replicates);

/* `edges` has lines of "parent<TAB>child". Draws nothing, and prints nothing, if the graph is too large. */
typedef enum { NODE_UNKNOWN, NODE_OBSERVED, NODE_DERIVED } NodeKind;
typedef NodeKind NodeClassifier(const void *context, const char *name);

Picture plot_graph(PictureFormat format, const char *edges, NodeClassifier *classify, const void *context);

/* For each quantity, the share of fits whose rank was at most 0, 1, .. steps - 1, and a band for those. */
typedef struct {
    size_t count, steps;
    const char *const *names;
    const double *const *shares;
    const bool *failed;
    const double *band_low, *band_high;
} RankCurves;

Picture plot_calibration(PictureFormat format, const RankCurves *curves);
