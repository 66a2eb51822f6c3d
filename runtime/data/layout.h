/* Finds a table's separator and header from its first rows. A wrong header cannot pass unseen, since the
 * model asks for columns by name. */
#pragma once

#include "runtime/data/rows.h"

typedef struct {
    RowFormat format;   /* its first line is the header */
    bool has_row_names; /* each row starts with a cell that the header lacks, as R's write.table leaves it */
} Layout;

funnel_status layout_find(const DataFile *file, Layout *layout, funnel_error *error);
