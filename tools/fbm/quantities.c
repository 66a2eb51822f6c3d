#include "tools/fbm/quantities.h"

#include "tools/fbm/arguments.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NONE = -1, MOST_ELEMENTS = 10000000 };

#define FIGURE(name) (offsetof(RowFigures, name) / sizeof(double))

/* Those that a row holds as they are. */
static const struct {
    char letter;
    long modifier;
    size_t figure;
} stored[] = {
    {'t', NONE, FIGURE(index)},
    {'k', NONE, FIGURE(minutes)},
    {'r', NONE, FIGURE(iteration.rejection)},
    {'e', NONE, FIGURE(iteration.slice_evaluations)},
    {'f', NONE, FIGURE(iteration.step_factor)},
    {'m', NONE, FIGURE(iteration.moved)},
    {'D', NONE, FIGURE(iteration.energy_change)},
    {'K', NONE, FIGURE(iteration.kinetic_energy)},
    {'C', 0, FIGURE(iteration.accepted_run)},
    {'C', 1, FIGURE(iteration.ended_run)},
    {'i', NONE, FIGURE(iteration.inverse_temperature)},
    {'I', NONE, FIGURE(iteration.temperature_index)},
    {'j', NONE, FIGURE(iteration.direction)},
    {'Q', 0, FIGURE(iteration.annealing_weight)},
};

static size_t stored_column(const Log *log, char letter, long modifier) {
    for (size_t i = 0; i < sizeof stored / sizeof *stored; i++)
        if (stored[i].letter == letter && stored[i].modifier == modifier) return log->dim + stored[i].figure;
    size_t j = (size_t)modifier;
    if (letter == 'q' && j < log->dim) return j;
    if (letter == 'p' && j < log->dim) return log->width - log->dim + j;
    j = modifier > 9 ? log->dim
                     : log_variable(log, (char[]){letter, (char)('0' + modifier)}, modifier == NONE ? 1 : 2);
    return j < log->dim ? j : SIZE_MAX;
}

static const double *case_column(const Log *log, char letter, long modifier) {
    if (modifier > 9 || !log_case_count(log)) return NULL;
    return funnel_data_values(log_data(log),
                              (char[]){letter, (char)(modifier == NONE ? 0 : '0' + modifier), 0}, NULL);
}

static bool is_computed(const Log *log, char letter, long modifier) {
    switch (letter) {
    case 'T':
    case 'H':
    case 'J':
    case 'd': return modifier == NONE;
    case 'P': return modifier == NONE && log_text(log, LOG_LIKELIHOOD);
    case 'l': return modifier == NONE && log_case_count(log);
    case 'E': return modifier <= 1;
    case 'K': return modifier == 0;
    case 'C': return modifier > 1;
    case 'F': return modifier == 1 || modifier == 2;
    case 's': return modifier != NONE && (size_t)modifier < log->dim;
    case 'i':
    case 't': return case_column(log, letter, modifier);
    case '#': return modifier != 0;
    default: return letter == 'D' || letter == 'Q';
    }
}

/* Gives the elements that follow an "@", if one does. */
static void scan_elements(const char **at, const Log *log, const Quantity *quantity, long *low, long *high) {
    bool of_cases = quantity->column == SIZE_MAX && strchr("lit", quantity->letter),
         is_counter = quantity->letter == '#';
    long last = of_cases ? (long)log_case_count(log) - 1 : MOST_ELEMENTS;
    *low = *high = NONE;
    if (**at == '@') {
        if (!of_cases && !is_counter) command_misused("the quantity %c is no array", quantity->letter);
        ++*at;
        bool open = **at < '0' || **at > '9';
        *high = *low = fbm_scan_digits(at, 0);
        if (**at == ':') ++*at, open = true;
        if (open) *high = fbm_scan_digits(at, is_counter ? *low : last);
    } else if (is_counter || (of_cases && quantity->letter != 'l')) {
        *low = 0;
        *high = is_counter ? 0 : last;
    }
    if (*low > *high || *high > last)
        command_misused("the elements of %c run from 0 to %ld", quantity->letter, last);
}

Quantities quantities_parse(Log *log, const char *text) {
    Quantities all = {.log = log};
    if (!*text) command_misused("no quantity is given");
    for (const char *at = text; *at;) {
        const char *start = at++;
        Quantity quantity = {.letter = *start, .modifier = fbm_scan_digits(&at, NONE)};
        quantity.column = stored_column(log, quantity.letter, quantity.modifier);
        if (quantity.column == SIZE_MAX && !is_computed(log, quantity.letter, quantity.modifier))
            fbm_fail("%s has no quantity %.*s; its state variables are %s", log->path, (int)(at - start),
                     start, log_text(log, LOG_VARIABLES));
        long low, high;
        scan_elements(&at, log, &quantity, &low, &high);
        all.items =
            command_need(reallocarray(all.items, all.count + (size_t)(high - low) + 1, sizeof *all.items));
        for (quantity.element = low; quantity.element <= high; quantity.element++)
            all.items[all.count++] = quantity;
        if (quantity.letter == 'l' && low != NONE && !all.likelihood.model)
            all.likelihood = formula_new(log, log_text(log, LOG_COLUMNS), log_text(log, LOG_LIKELIHOOD));
    }
    return all;
}

void quantities_free(Quantities *quantities) {
    if (quantities->likelihood.model) formula_free(&quantities->likelihood);
    free(quantities->items);
}

static double case_energy(const Quantities *quantities, const double *row, long element) {
    const Log *log = quantities->log;
    double point[2 * MOST_VARIABLES];
    memcpy(point, row, log->dim * sizeof *row);
    for (size_t j = log->dim; j < funnel_model_dimension(quantities->likelihood.model); j++) {
        const char *name = funnel_model_value_name(quantities->likelihood.model, j);
        const double *column = case_column(log, name[0], name[1] ? name[1] - '0' : NONE);
        point[j] = column ? column[element] : NAN;
    }
    return formula_value(&quantities->likelihood, point);
}

static double step_size(const Log *log, size_t j, double index) {
    char *sizes = log_recall(log, LOG_STEPSIZES, (long)index - 1), *rest = NULL;
    double values[MOST_VARIABLES];
    values[j] = 1;
    for (char *word = sizes ? strtok_r(sizes, " ", &rest) : NULL; word; word = strtok_r(NULL, " ", &rest))
        fbm_assign(log, &word, 1, values);
    free(sizes);
    return values[j];
}

double quantity_value(const Quantities *quantities, size_t index, const double *row) {
    const Quantity *quantity = &quantities->items[index];
    if (quantity->column != SIZE_MAX) return row[quantity->column];
    const Log *log = quantities->log;
    const funnel_iteration *it = &row_figures(log, row)->iteration;
    long modifier = quantity->modifier, element = quantity->element;
    double n = (double)modifier, run = it->ended_run / n;
    switch (quantity->letter) {
    case 'T': return 1;
    case 'd': return -1; /* FBM's mark for a decay that dist-mc did not override */
    case 'E': return modifier == NONE ? 0 - it->lp : modifier == 0 ? 0 - it->base_lp : it->base_lp - it->lp;
    case 'K': return (double)log->dim / 2;
    case 'H': return it->kinetic_energy - it->lp;
    case 'D': return fmin(it->energy_change, n);
    case 'J': return it->temperature_index + (it->direction > 0);
    case 'Q': return modifier == NONE ? exp(it->annealing_weight) : fmax(it->annealing_weight, -n);
    case 'F': return exp(modifier == 1 ? it->heating_ratio : it->round_trip_ratio);
    case 'C': return n * n * run * -expm1(-0.6 * run - run * run);
    case 'P': return it->base_lp;
    case 's': return step_size(log, (size_t)modifier, row_figures(log, row)->index);
    case 'l':
        return element == NONE ? (it->base_lp - it->lp) / (double)log_case_count(log)
                               : case_energy(quantities, row, element);
    case '#': return (double)(modifier == NONE ? element : element % modifier);
    default: return case_column(log, quantity->letter, modifier)[element];
    }
}

void quantity_name(const Quantity *quantity, char *name, size_t size) {
    int length = snprintf(name, size, "%c", quantity->letter);
    if (quantity->modifier != NONE)
        length += snprintf(name + length, size - (size_t)length, "%ld", quantity->modifier);
    if (quantity->element != NONE) snprintf(name + length, size - (size_t)length, "@%ld", quantity->element);
}
