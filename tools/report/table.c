#include "tools/report/table.h"

#include "tools/common/columns.h"
#include "tools/common/output_table.h"
#include "tools/report/choose.h"
#include "tools/report/html.h"

#include <math.h>

enum { LONGEST_WHOLE_ARRAY = 12, FIRST_ROWS = 3, MOST_OPEN_ROWS = 80, MOST_FOLDED_ROWS = 20000 };
enum { WANTED_ESS_PER_CHAIN = 100 };
static const double WANTED_RHAT = 1.01;

static const char HEAD[] = "<table>\n<tr><th>variable<th>mean<th>mcse<th>sd<th>5%<th>50%<th>95%"
                           "<th>bulk ESS<th>tail ESS<th>R-hat\n";

static void add_figure(FILE *page, double figure, int decimals, bool is_bad) {
    fprintf(page, isnan(figure) ? "<td%s>-" : "<td%s>%.*f", is_bad ? " class=bad" : "", decimals, figure);
}

static void add_row(FILE *page, const funnel_fit *fit, size_t column) {
    const funnel_summary *summary = &fit->summaries[column];
    fputs("<tr><td>", page);
    html_text(page, fit->labels[column]);
    const double figures[] = {summary->mean, summary->mcse, summary->sd,
                              summary->q5,   summary->q50,  summary->q95};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        fprintf(page, "<td>%s", output_number(figures[i], summary).text);
    if (summary->undefined) {
        fprintf(page, "<td colspan=3 class=gap>%s\n", summary->undefined);
        return;
    }
    double wanted = fit->verdict.trusted ? 0 : WANTED_ESS_PER_CHAIN * (double)fit->chains;
    add_figure(page, summary->ess_bulk, 0, summary->ess_bulk < wanted);
    add_figure(page, summary->ess_tail, 0, summary->ess_tail < wanted);
    add_figure(page, summary->rhat, 3, !fit->verdict.trusted && summary->rhat > WANTED_RHAT);
    putc('\n', page);
}

static size_t worst_in(const funnel_fit *fit, size_t first, size_t end) {
    size_t worst = first;
    for (size_t i = first; i < end; i++)
        worst = trouble_of(&fit->summaries[i]) > trouble_of(&fit->summaries[worst]) ? i : worst;
    return worst;
}

/* Returns the number of rows that it shows. */
static size_t add_range(FILE *page, const funnel_fit *fit, ColumnRange range) {
    size_t size = range.end - range.first, shown = size <= LONGEST_WHOLE_ARRAY ? size : FIRST_ROWS;
    for (size_t i = 0; i < shown; i++) add_row(page, fit, range.first + i);
    if (shown == size) return size;
    fprintf(page, "<tr><td colspan=10 class=gap>… and %zu more, of which this mixes worst:\n", size - shown);
    add_row(page, fit, worst_in(fit, range.first + shown, range.end));
    return shown + 1;
}

void report_table(FILE *page, const funnel_fit *fit) {
    size_t shown = 0;
    fputs(HEAD, page);
    for (ColumnRange range = {0, 0}; range.end < fit->value_count;) {
        range = shown < MOST_OPEN_ROWS ? columns_of_array(fit, range.end)
                                       : (ColumnRange){range.end, fit->value_count};
        shown += add_range(page, fit, range);
    }
    fputs("</table>\n", page);
    if (shown == fit->value_count) return;
    if (fit->value_count > MOST_FOLDED_ROWS) {
        fprintf(page, "<p class=note>mcmc-summary --all lists all %zu values.</p>\n", fit->value_count);
        return;
    }
    fprintf(page, "<details><summary>All %zu values</summary>\n%s", fit->value_count, HEAD);
    for (size_t i = 0; i < fit->value_count; i++) add_row(page, fit, i);
    fputs("</table></details>\n", page);
}
