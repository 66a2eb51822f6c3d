#include "tools/common/output_table.h"

#include "tools/common/columns.h"
#include "tools/common/command.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_WHOLE_ARRAY = 12, ROWS_BEFORE_GAP = 5, ROWS_AFTER_GAP = 2 };
enum { BINS = 12, NUMBER_WIDTH = 9, WIDEST_LABEL = 40, TEXT_WIDTH = 100 };

static int characters(const char *text) {
    int count = 0;
    for (; *text; text++) count += (*text & 0xC0) != 0x80;
    return count;
}

NumberText output_number(double number, const funnel_summary *summary) {
    double spread = summary->q95 > summary->q5 ? fmin(summary->sd, summary->q95 - summary->q5) : summary->sd;
    NumberText shown;
    int magnitude = number != 0 && isfinite(number) ? (int)floor(log10(fabs(number))) : 0;
    int decimals = spread > 0 && isfinite(spread) ? 2 - (int)floor(log10(spread)) : 0;
    if (isnan(number))
        snprintf(shown.text, sizeof shown.text, "-");
    else if (!(spread > 0) || isinf(spread) || (number == 0 && decimals > 6))
        snprintf(shown.text, sizeof shown.text, "%.6g", number);
    else if (decimals <= 6 && magnitude < 8)
        snprintf(shown.text, sizeof shown.text, "%.*f", decimals > 0 ? decimals : 0, number);
    else
        snprintf(shown.text, sizeof shown.text, "%.*e", (int)fmin(fmax(magnitude + decimals, 1), 16), number);
    return shown;
}

static void print_diagnostics(const funnel_summary *summary) {
    if (isnan(summary->rhat))
        printf(" %8s %8s %5s", "-", "-", "-");
    else
        printf(" %8.0f %8.0f %5.2f", summary->ess_bulk, summary->ess_tail, summary->rhat);
}

/* Covers the draws, but for tails beyond half the 90% interval's width on either side. */
static void print_histogram(const funnel_fit *fit, size_t column) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const funnel_summary *summary = &fit->summaries[column];
    double low = INFINITY, high = -INFINITY, margin = (summary->q95 - summary->q5) / 2;
    for (size_t chain = 0; chain < fit->chains; chain++)
        for (size_t draw = 0; draw < fit->draws; draw++) {
            double value = fit->rows[chain][draw * fit->column_count + column];
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
    if (margin > 0) {
        low = fmax(low, summary->q5 - margin);
        high = fmin(high, summary->q95 + margin);
    }
    size_t counts[BINS] = {0}, tallest = 1;
    double bins_per_unit = BINS / (high - low);
    for (size_t chain = 0; chain < fit->chains; chain++)
        for (size_t draw = 0; draw < fit->draws; draw++) {
            double place = (fit->rows[chain][draw * fit->column_count + column] - low) * bins_per_unit;
            if (place >= 0 && place < BINS + 1e-9) counts[place < BINS ? (size_t)place : BINS - 1]++;
        }
    for (int bin = 0; bin < BINS; bin++) tallest = counts[bin] > tallest ? counts[bin] : tallest;
    for (int bin = 0; bin < BINS; bin++) fputs(bars[(counts[bin] * 8 + tallest - 1) / tallest], stdout);
}

static void print_row(const funnel_fit *fit, size_t column, int label_width) {
    const funnel_summary *summary = &fit->summaries[column];
    const char *label = fit->labels[column];
    command_print_plainly(stdout, label, strlen(label), "");
    printf("%*s", label_width > characters(label) ? label_width - characters(label) : 0, "");
    const double figures[] = {summary->mean, summary->mcse, summary->sd,
                              summary->q5,   summary->q50,  summary->q95};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        printf(" %*s", NUMBER_WIDTH, output_number(figures[i], summary).text);
    print_diagnostics(summary);
    printf("  %s", summary->undefined ? summary->undefined : "");
    if (!summary->undefined) print_histogram(fit, column);
    putchar('\n');
}

static void print_gap(const funnel_fit *fit, size_t first, size_t end, int label_width) {
    funnel_summary worst = {.rhat = NAN, .ess_bulk = NAN, .ess_tail = NAN};
    for (size_t i = first; i < end; i++) {
        worst.rhat = fmax(worst.rhat, fit->summaries[i].rhat);
        worst.ess_bulk = fmin(worst.ess_bulk, fit->summaries[i].ess_bulk);
        worst.ess_tail = fmin(worst.ess_tail, fit->summaries[i].ess_tail);
    }
    int used = printf("  ... %zu more, which --all shows", end - first);
    printf("%*s", label_width + 6 * (NUMBER_WIDTH + 1) - used, "at worst");
    print_diagnostics(&worst);
    putchar('\n');
}

void output_table(const funnel_fit *fit, bool every_row) {
    if (!fit->draws) return;
    int label_width = 0, width = NUMBER_WIDTH;
    for (size_t i = 0; i < fit->value_count; i++) {
        int length = characters(fit->labels[i]);
        if (length > label_width && length <= WIDEST_LABEL) label_width = length;
    }
    printf("%*s %*s %*s %*s %*s %*s %*s ess_bulk ess_tail  rhat\n", label_width, "", width, "mean", width,
           "mcse", width, "sd", width, "5%", width, "50%", width, "95%");
    for (size_t first = 0, end; first < fit->value_count; first = end) {
        end = columns_of_array(fit, first).end;
        bool whole = every_row || end - first <= LONGEST_WHOLE_ARRAY;
        size_t gap_start = whole ? end : first + ROWS_BEFORE_GAP,
               gap_end = whole ? end : end - ROWS_AFTER_GAP;
        for (size_t i = first; i < gap_start; i++) print_row(fit, i, label_width);
        if (!whole) print_gap(fit, gap_start, gap_end, label_width);
        for (size_t i = gap_end; i < end; i++) print_row(fit, i, label_width);
    }
    putchar('\n');
}

void output_paragraph(const char *bullet, const char *text) {
    int indent = printf("%s", bullet), used = indent;
    while (*(text += strspn(text, " \n"))) {
        int length = (int)strcspn(text, " \n");
        if (used > indent && used + 1 + length > TEXT_WIDTH) used = printf("\n%*s", indent, "") - 1;
        if (used > indent) used += printf(" ");
        command_print_plainly(stdout, text, length, "");
        used += length;
        text += length;
    }
    putchar('\n');
}

void output_verdict(const funnel_fit *fit) {
    printf("%zu chain%s of %zu draws", fit->chains, fit->chains == 1 ? "" : "s", fit->draws);
    if (fit->stride > 1) printf(" (one in %zu of those saved, to fit in memory)", fit->stride);
    if (fit->gradients) /* unknown for draws that a caller stored */
        printf(" after %zu of warm-up; seed %" PRIu64 "; %" PRIu64 " gradients in %.3g s", fit->warmup,
               fit->seed, fit->gradients, fit->seconds.warmup + fit->seconds.sample);
    puts(".");
    puts(fit->verdict.trusted ? "Trusted: the diagnostics found no problem." : "NOT TO BE TRUSTED:");
    for (size_t i = 0; i < fit->verdict.problem_count; i++)
        output_paragraph("  - ", fit->verdict.problems[i]);
}
