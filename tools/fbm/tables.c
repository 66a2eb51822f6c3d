/* The commands that print quantities, in FBM's columns: dist-plt, dist-tbl and dist-hist. */
#include "tools/fbm/arguments.h"
#include "tools/fbm/quantities.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMN_WIDTH = 16, MOST_BINS = 10000000 };

static void plot_traces(Selection *selection, const Quantities *x, const Quantities *y, bool *is_first) {
    if (x->count != y->count && x->count != 1 && y->count != 1)
        command_misused("the axes have %zu and %zu values; they must match, or one must have a single value",
                        x->count, y->count);
    for (size_t trace = 0; trace < x->count || trace < y->count; trace++) {
        if (!*is_first) putchar('\n');
        *is_first = false;
        selection->row = 0;
        for (const double *row; (row = selection_next_row(selection));)
            printf("%20.8e %20.8e\n", quantity_value(x, x->count > 1 ? trace : 0, row),
                   quantity_value(y, y->count > 1 ? trace : 0, row));
    }
}

static int dist_plt(int argc, char **argv) {
    fbm_begin(argc, argv, 3, INT_MAX);
    bool is_first = true;
    Selection selection = {0};
    for (char **logs = argv + 3; selection_open_next(&selection, &logs);) {
        Quantities x = quantities_parse(selection.log, argv[1]), y = quantities_parse(selection.log, argv[2]);
        plot_traces(&selection, &x, &y, &is_first);
        quantities_free(&x);
        quantities_free(&y);
    }
    return EXIT_TRUSTED;
}

static void print_header(const Quantities *quantities) {
    for (size_t i = 0; i < quantities->count; i++) {
        char name[64];
        quantity_name(&quantities->items[i], name, sizeof name);
        printf("%*s     ", COLUMN_WIDTH - 5, name);
    }
    putchar('\n');
}

static int dist_tbl(int argc, char **argv) {
    bool header = argc > 1 && !strcmp(argv[1], "-h");
    fbm_begin(argc, argv, 2 + header, INT_MAX);
    size_t columns = 0;
    Selection selection = {0};
    for (char **logs = argv + 2 + header; selection_open_next(&selection, &logs);) {
        Quantities quantities = quantities_parse(selection.log, argv[1 + header]);
        if (columns && quantities.count != columns)
            fbm_fail("%s has %zu columns, not %zu", selection.log->path, quantities.count, columns);
        if (header && !columns) print_header(&quantities);
        columns = quantities.count;
        for (const double *row; (row = selection_next_row(&selection)); putchar('\n'))
            for (size_t i = 0; i < columns; i++)
                printf("%*.8e ", COLUMN_WIDTH - 1, quantity_value(&quantities, i, row));
        quantities_free(&quantities);
    }
    return EXIT_TRUSTED;
}

static int dist_hist(int argc, char **argv) {
    fbm_begin(argc, argv, 5, INT_MAX);
    double low = fbm_number(argv[2], "LOW"), high = fbm_number(argv[3], "HIGH"), total = 0;
    bool fractions = argv[4][0] == '-';
    long bins = fbm_whole(argv[4] + fractions, 1, "the number of bins");
    if (high <= low || bins > MOST_BINS)
        command_misused("HIGH must be above LOW, with at most %d bins", MOST_BINS);
    double *counts = command_need(calloc((size_t)bins, sizeof *counts)), width = (high - low) / (double)bins;
    Selection selection = {0};
    for (char **logs = argv + 5; selection_open_next(&selection, &logs);) {
        Quantities quantities = quantities_parse(selection.log, argv[1]);
        for (const double *row; (row = selection_next_row(&selection));)
            for (size_t i = 0; i < quantities.count; i++, total++) {
                double place = (quantity_value(&quantities, i, row) - low) / width;
                if (place >= 0 && place < (double)bins) counts[(size_t)place]++;
            }
        quantities_free(&quantities);
    }
    for (long bin = 0; bin < bins; bin++)
        printf(fractions ? "%+.6e %.6f\n" : "%+.6e %6.0f\n", low + ((double)bin + 0.5) * width,
               fractions && total ? counts[bin] / total : counts[bin]);
    free(counts);
    return EXIT_TRUSTED;
}

const Command dist_plt_command = {
    .name = "dist-plt",
    .usage = "X-QUANTITIES Y-QUANTITIES {LOG [RANGE]}...",
    .summary = "FBM: print traces of quantities, for a plotting program.",
    .run = dist_plt,
};

const Command dist_tbl_command = {
    .name = "dist-tbl",
    .usage = "[-h] QUANTITIES {LOG [RANGE]}...",
    .summary = "FBM: print a table of quantities.",
    .run = dist_tbl,
};

const Command dist_hist_command = {
    .name = "dist-hist",
    .usage = "QUANTITIES LOW HIGH [-]BINS {LOG [RANGE]}...",
    .summary = "FBM: print a histogram of quantities.",
    .run = dist_hist,
};
