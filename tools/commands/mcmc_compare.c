/* mcmc-compare: Bayes factors and leave-one-out prediction for runs of different models on the same data. */
#include "funnel/run.h"
#include "tools/common/output_json.h"
#include "tools/common/output_table.h"
#include "tools/evidence/estimates.h"
#include "tools/predict/model_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    EvidenceArguments evidence;
    int only;
    bool json;
} Arguments;

enum { BOTH = -1, ONLY_EVIDENCE, ONLY_LOO };

static const Option output_options[] = {
    {"only", 0, OPTION_CHOICE, offsetof(Arguments, only), "evidence|loo", "compare in one way"},
    {"json", 0, OPTION_FLAG, offsetof(Arguments, json), NULL,
     "print one JSON object, with each observation's figures"},
    {0},
};

typedef struct {
    const char *path;
    funnel_run *file;
    funnel_model *model;
    const funnel_density *density;
    funnel_evidence *evidence;
    funnel_error refusal; /* why it has no evidence, if its status is set */
    funnel_loo *loo;

    /* Against the best of the runs. The first three are NaN unless all have evidence. */
    double log_bayes_factor, bayes_factor_se, probability, elpd_difference, difference_se;
} Entry;

static int open_entry(Entry *entry) {
    funnel_error error;
    entry->file = funnel_run_open(entry->path, FUNNEL_RUN_READ, &error);
    if (entry->file) entry->model = model_of_run(entry->file, &error);
    if (entry->model)
        entry->density = funnel_model_density(entry->model, FUNNEL_NON_CENTRED, FUNNEL_LOO_NEEDS, &error);
    return entry->density ? EXIT_TRUSTED : command_report(&error);
}

static int check_same_data(const Entry *a, const Entry *b) {
    static const char why[] =
        "Models can be compared only on the same values left of `~`, in the same order. "
        "For a transformed outcome, use a distribution such as LogNormal on the original.";
    size_t count, other_count;
    const double *x = funnel_density_observed(a->density, &count),
                 *y = funnel_density_observed(b->density, &other_count);
    if (count != other_count)
        return command_fail("%s has %zu observed values and %s has %zu.\n%s", a->path, count, b->path,
                            other_count, why);
    for (size_t i = 0; i < count; i++)
        if (x[i] != y[i] && !(isnan(x[i]) && isnan(y[i])))
            return command_fail("observed value %zu is %.15g in %s but %.15g in %s.\n%s", i + 1, x[i],
                                a->path, y[i], b->path, why);
    return EXIT_TRUSTED;
}

/* A model with an improper prior still predicts, so the lack of evidence is no failure unless it is all that
 * was asked for. */
static int measure(Entry *entry, Arguments *arguments) {
    funnel_error error;
    if (arguments->only != ONLY_EVIDENCE) {
        const funnel_fit *fit =
            funnel_run_fit(entry->file, &(funnel_selection){0}, arguments->evidence.threads, &error);
        entry->loo = fit ? funnel_loo_new(entry->density, fit, arguments->evidence.threads, &error) : NULL;
        if (!entry->loo) return command_fail("%s: %s", entry->path, error.message);
    }
    if (arguments->only == ONLY_LOO) return EXIT_TRUSTED;
    entry->evidence = evidence_of(entry->model, &arguments->evidence, NULL, &entry->refusal);
    if (entry->loo) entry->refusal.message[strcspn(entry->refusal.message, "\n")] = '\0'; /* drops the hint */
    if (entry->evidence || (entry->refusal.status == FUNNEL_BAD_INPUT && entry->loo)) return EXIT_TRUSTED;
    return command_fail("%s: %s", entry->path, entry->refusal.message);
}

static void rank_by_evidence(Entry *entries, size_t count) {
    const funnel_estimate *best = NULL;
    for (Entry *entry = entries; entry < entries + count; entry++)
        entry->log_bayes_factor = entry->bayes_factor_se = entry->probability = NAN;
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        if (!entry->evidence) return;
        if (!best || entry->evidence->result.log_evidence > best->log_evidence)
            best = &entry->evidence->result;
    }
    double total = 0;
    for (Entry *entry = entries; entry < entries + count; entry++) {
        const funnel_estimate *own = &entry->evidence->result;
        entry->log_bayes_factor = own->log_evidence - best->log_evidence;
        entry->bayes_factor_se = own == best ? 0 : hypot(own->se, best->se);
        total += exp(entry->log_bayes_factor);
    }
    for (Entry *entry = entries; entry < entries + count; entry++)
        entry->probability = exp(entry->log_bayes_factor) / total;
}

static int rank_by_loo(Entry *entries, size_t count) {
    const Entry *best = entries;
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        if (!entry->loo) return EXIT_TRUSTED;
        if (entry->loo->count != best->loo->count)
            return command_fail("%s has %zu terms in its likelihood and %s has %zu, so they leave out "
                                "different things; use --only evidence",
                                best->path, best->loo->count, entry->path, entry->loo->count);
        if (entry->loo->elpd > best->loo->elpd) best = entry;
    }
    for (Entry *entry = entries; entry < entries + count; entry++)
        entry->elpd_difference = funnel_loo_difference(entry->loo, best->loo, &entry->difference_se);
    return EXIT_TRUSTED;
}

static bool is_trusted(const Entry *entry) {
    return !(entry->evidence && entry->evidence->result.problem) && !(entry->loo && entry->loo->problem);
}

static json_t *loo_json(const Entry *entry) {
    const funnel_loo *loo = entry->loo;
    return json_pack("{so so so so so sI sb sb s[s*] so so}", "elpd", output_json_number(loo->elpd), "se",
                     output_json_number(loo->se), "p_loo", output_json_number(loo->p_loo), "elpd_difference",
                     output_json_number(entry->elpd_difference), "difference_se",
                     output_json_number(entry->difference_se), "high_k", (json_int_t)loo->high_k_count,
                     "by_mixture", loo->by_mixture, "trusted", !loo->problem, "problems", loo->problem,
                     "pointwise", output_json_array(1, &loo->count, loo->elpds), "k_hat",
                     output_json_array(1, &loo->count, loo->k_hats));
}

static json_t *evidence_json(const Entry *entry) {
    if (!entry->evidence)
        return entry->refusal.status ? json_pack("{ss}", "refused", entry->refusal.message) : NULL;
    json_t *result = estimate_json(&entry->evidence->result);
    json_object_update_new(
        result, json_pack("{so so so}", "log_bayes_factor", output_json_number(entry->log_bayes_factor),
                          "log_bayes_factor_se", output_json_number(entry->bayes_factor_se), "probability",
                          output_json_number(entry->probability)));
    return result;
}

static void print_json(const Entry *entries, size_t count, bool trusted) {
    json_t *runs = json_array();
    for (const Entry *entry = entries; entry < entries + count; entry++)
        json_array_append_new(
            runs, command_need(json_pack("{so* so* so*}", "file", json_string(entry->path), "evidence",
                                         evidence_json(entry), "loo", entry->loo ? loo_json(entry) : NULL)));
    output_json_print(json_pack("{so sb}", "runs", runs, "trusted", trusted));
}

static void print_cell(int width, int decimals, double x) {
    if (isnan(x))
        printf("%*s", width, "-");
    else
        printf("%*.*f", width, decimals, x);
}

static void print_evidence(const Entry *entries, size_t count, int width) {
    printf("%-*s%14s%9s%18s%9s%13s\n", width, "", "log evidence", "se", "log Bayes factor", "se",
           "probability");
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        printf("%-*s", width, entry->path);
        print_cell(14, 3, entry->evidence ? entry->evidence->result.log_evidence : NAN);
        print_cell(9, 3, entry->evidence ? entry->evidence->result.se : NAN);
        print_cell(18, 3, entry->log_bayes_factor);
        print_cell(9, 3, entry->bayes_factor_se);
        print_cell(13, 4, entry->probability);
        putchar('\n');
    }
    putchar('\n');
}

static void print_loo(const Entry *entries, size_t count, int width) {
    printf("%-*s%14s%9s%18s%9s%13s%8s\n", width, "", "LOO elpd", "se", "difference", "se", "p_loo", "high k");
    for (const Entry *entry = entries; entry < entries + count && entry->loo; entry++)
        printf("%-*s%14.1f%9.1f%18.1f%9.1f%13.1f%8zu\n", width, entry->path, entry->loo->elpd, entry->loo->se,
               entry->elpd_difference, entry->difference_se, entry->loo->p_loo, entry->loo->high_k_count);
    putchar('\n');
}

static void print_note(const Entry *entry, const char *subject, const char *note) {
    if (!note) return;
    printf("%s, %s:\n", entry->path, subject);
    output_paragraph("  ", note);
}

static void print_tables(const Entry *entries, size_t count, const Arguments *arguments, bool trusted) {
    int width = 0;
    for (size_t i = 0; i < count; i++) width = (int)fmax(width, (double)strlen(entries[i].path));
    if (arguments->only != ONLY_LOO) print_evidence(entries, count, width);
    if (arguments->only != ONLY_EVIDENCE) print_loo(entries, count, width);
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        if (entry->evidence)
            print_note(entry, "evidence", entry->evidence->result.problem);
        else if (entry->refusal.status)
            print_note(entry, "evidence", entry->refusal.message);
        if (!entry->loo) continue;
        const char *mended =
            "The observations with a high k were estimated by a further run, on a mixture of posteriors.";
        print_note(entry, "LOO", entry->loo->by_mixture ? mended : entry->loo->problem);
        size_t observed;
        funnel_density_observed(entry->density, &observed);
        if (observed > entry->loo->count && entry->loo->count > 1)
            printf("%s: the %zu observed values form %zu terms, and each term is left out whole.\n",
                   entry->path, observed, entry->loo->count);
    }
    fputs(trusted ? "Trusted." : "NOT TO BE TRUSTED.", stdout);
    if (arguments->only != ONLY_LOO) printf(" Seed %zu.", arguments->evidence.seed);
    putchar('\n');
}

static int compare(Entry *entries, size_t count, Arguments *arguments) {
    int status = EXIT_TRUSTED;
    for (size_t i = 0; i < count && !status; i++) status = open_entry(entries + i);
    for (size_t i = 1; i < count && !status; i++) status = check_same_data(entries, entries + i);
    for (size_t i = 0; i < count && !status; i++) status = measure(entries + i, arguments);
    if (!status) status = rank_by_loo(entries, count);
    if (status) return status;
    rank_by_evidence(entries, count);
    bool trusted = true;
    for (size_t i = 0; i < count; i++) trusted &= is_trusted(entries + i);
    if (arguments->json)
        print_json(entries, count, trusted);
    else
        print_tables(entries, count, arguments, trusted);
    return trusted ? EXIT_TRUSTED : EXIT_NOT_TRUSTED;
}

static int run(int argc, char **argv) {
    Arguments arguments = {EVIDENCE_ARGUMENTS_DEFAULT, BOTH, false};
    const OptionGroup groups[] = {
        {"Output", output_options, &arguments}, {"Evidence", evidence_options, &arguments.evidence}, {0}};
    TextList operands = options_parse(groups, argc, argv);
    if (!operands.count) command_misused("give the run files to compare");
    Entry *entries = command_need(calloc(operands.count, sizeof *entries));
    for (size_t i = 0; i < operands.count; i++) entries[i].path = operands.items[i];
    int status = compare(entries, operands.count, &arguments);
    for (Entry *entry = entries; entry < entries + operands.count; entry++) {
        funnel_loo_free(entry->loo);
        funnel_evidence_free(entry->evidence);
        funnel_model_free(entry->model);
        funnel_run_close(entry->file);
    }
    free(entries);
    return status;
}

const Command mcmc_compare_command = {
    .name = "mcmc-compare",
    .usage = "[OPTION]... FILE.run...",
    .summary = "Compare models of the same data, by evidence and by leave-one-out prediction.",
    .details =
        "Probabilities take the models to be equally likely beforehand.\n\n"
        "Exit status: 0 trusted; 1 bad file, or runs on different data; 2 bad usage; 3 not to be trusted.\n\n"
        "Example:\n"
        "  mcmc-run a.dsl --data data.csv --output a.run\n"
        "  mcmc-run b.dsl --data data.csv --output b.run\n"
        "  mcmc-compare a.run b.run",
    .run = run,
};
