/* A selection of a run file's draws and columns. */
#pragma once

#include "runtime/store/store.h"

typedef struct {
    funnel_run_shape shape; /* of what is selected */
    size_t first, step;     /* among the stored draws */
    const size_t *sources;  /* of each column, among those stored; null if all are selected */
} View;

/* The selection may be null. The view points into the arena and the run. */
funnel_status view_init(View *view, const funnel_run *run, const funnel_selection *selection, Arena *arena,
                        funnel_error *error);

/* Rows `first` to `first + count - 1` of the view. */
funnel_status view_read(const View *view, funnel_run *run, size_t chain, size_t first, size_t count,
                        double *rows, funnel_error *error);
