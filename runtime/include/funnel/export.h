/* Draws as files for other programs. Every number reads back exactly. */
#pragma once

#include "funnel/run.h"

typedef enum {
    FUNNEL_EXPORT_CSV,     /* .chain,.iteration,.draw, the values, the statistics */
    FUNNEL_EXPORT_CMDSTAN, /* a file per chain: "fit.csv" gives fit_1.csv, fit_2.csv, ... */
    FUNNEL_EXPORT_NPY,     /* chains x draws x columns; "fit.npy" also gives fit.columns.txt */
} funnel_export_format;

/* A file appears whole or not at all. It replaces an earlier export of its kind, but no other file. */
typedef struct {
    funnel_export_format format;
    const char *path;
    int descriptor; /* written, and left open, if there is no path */
    bool labels;    /* name columns as a[Aitkin], not a[1] */
    bool overwrite; /* replace any file but a run file */
    size_t threads; /* 0: one per available core */
} funnel_export_options;

/* Tells, before a long run, whether its CSV file could be written. */
FUNNEL_API funnel_status funnel_export_check(const funnel_export_options *options, funnel_error *error);

/* The same, and whether its disk has this many bytes free. */
FUNNEL_API funnel_status funnel_export_check_room(const funnel_export_options *options, size_t bytes,
                                                  funnel_error *error);

FUNNEL_API funnel_status funnel_export_fit(const funnel_fit *fit, const funnel_export_options *options,
                                           funnel_error *error);

/* Streams, in constant memory. The selection may be null. */
FUNNEL_API funnel_status funnel_export_run(funnel_run *run, const funnel_selection *selection,
                                           const funnel_export_options *options, funnel_error *error);
