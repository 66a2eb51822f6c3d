/* The run file: a model, its data, named settings, the draws, and all that is needed to go on sampling.
 * Changes are stored together, or not at all, by funnel_run_commit. One thread uses a funnel_run at a time.
 */
#pragma once

#include "funnel/sample.h"

typedef struct funnel_run funnel_run;

typedef enum {
    FUNNEL_RUN_READ,    /* sees the last commit, even while another process writes */
    FUNNEL_RUN_UPDATE,  /* this and the modes below refuse a file that has another writer */
    FUNNEL_RUN_CREATE,  /* refuses a file that exists */
    FUNNEL_RUN_REPLACE, /* as CREATE, but an earlier run file is replaced at the first commit */
} funnel_run_mode;

FUNNEL_API funnel_run *funnel_run_open(const char *path, funnel_run_mode mode, funnel_error *error);

/* Also fails, storing nothing, if any change since the last commit failed. Those calls therefore return
 * nothing. */
FUNNEL_API funnel_status funnel_run_commit(funnel_run *run, funnel_error *error);

/* Drops changes that were not committed, and a new file that never was. */
FUNNEL_API void funnel_run_close(funnel_run *run);

/* Named settings, of text or any bytes; null removes one. Names that start with "funnel." are the library's.
 */
FUNNEL_API void funnel_run_set(funnel_run *run, const char *name, const void *value, size_t size);
FUNNEL_API void funnel_run_set_text(funnel_run *run, const char *name, const char *text);

/* Null if there is none. The value has a zero byte after it, is aligned for any type, and is borrowed until
 * the run is closed or the name is set. `size` may be null. */
FUNNEL_API const void *funnel_run_get(const funnel_run *run, const char *name, size_t *size);

/* Stores the named arrays in place of any stored before; all of them if `names` is null. */
FUNNEL_API void funnel_run_set_data(funnel_run *run, const funnel_data *data, const char *const *names,
                                    size_t count);

/* The stored arrays, which the run owns. */
FUNNEL_API const funnel_data *funnel_run_data(funnel_run *run, funnel_error *error);

/* Stores a model's text and options, and those arrays of the data that it reads. */
FUNNEL_API void funnel_run_set_model(funnel_run *run, const funnel_model *model, const char *text,
                                     size_t length, const funnel_data *data,
                                     const funnel_model_options *options);

/* Compiles the stored model, with `more_text` (which may be null) after it. Free it before closing the run.
 */
FUNNEL_API funnel_model *funnel_run_model(funnel_run *run, const char *more_text, funnel_error *error);

/* As funnel_sample, committing about once a second. If the file holds a run already, that run goes on, under
 * its stored options; then only `threads`, `team`, `progress`, and `draws` or `ess` for a new end, are read.
 */
FUNNEL_API funnel_fit *funnel_run_sample(funnel_run *run, const funnel_density *density,
                                         const funnel_sample_options *options, funnel_error *error);

/* The options that funnel_run_sample stored, with borrowed text. False if it has stored none. */
FUNNEL_API bool funnel_run_options(const funnel_run *run, funnel_sample_options *options);

/* A row of draws holds the values and then the statistics, as in a funnel_fit. */
typedef struct {
    size_t chains, draws; /* draws per chain */
    size_t value_count, column_count;
    const char *const *names, *const *labels; /* null labels: the names */
    size_t continuous_count;                  /* so many values, from the first, are continuous parameters */
    const bool *is_fixed;                     /* of each value: constant by construction; may be null */
} funnel_run_shape;

/* Borrowed from the run. All zero until columns are set. */
FUNNEL_API const funnel_run_shape *funnel_run_get_shape(const funnel_run *run);

/* Drops any draws; `shape->draws` is not read. */
FUNNEL_API void funnel_run_set_shape(funnel_run *run, const funnel_run_shape *shape);

/* Makes rows[chain] the `count` draws from `first`, counting from 0, and drops any later ones. To append,
 * `first` is the shape's `draws`. */
FUNNEL_API void funnel_run_write(funnel_run *run, size_t first, size_t count, const double *const *rows);

/* Fills `count` whole rows. */
FUNNEL_API funnel_status funnel_run_read(funnel_run *run, size_t chain, size_t first, size_t count,
                                         double *rows, funnel_error *error);

/* Some of each chain's draws, counting from 1. All zero is everything. */
typedef struct {
    size_t from, to, every;
    const char *keep; /* as in funnel_sample_options; statistics are always kept */
} funnel_selection;

/* Reads the selected draws, summarises and judges them. The run owns the fit until the next such call. Its
 * `stride` is above 1 if the selection had to be thinned further to fit in a gigabyte. */
FUNNEL_API const funnel_fit *funnel_run_fit(funnel_run *run, const funnel_selection *selection,
                                            size_t threads, funnel_error *error);
