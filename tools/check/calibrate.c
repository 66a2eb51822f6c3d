#include "tools/check/calibrate.h"

#include "tools/check/ranks.h"
#include "tools/common/memory.h"
#include "tools/common/output_json.h"
#include "tools/common/output_table.h"
#include "tools/plot/plots.h"

#include <math.h>
#include <string.h>

enum { USUAL_REPEATS = 200, MOST_REPEATS = 100000, MOST_SHOWN = 16, MOST_NAMED = 10 };

/* The chance that a sound model and sampler fail, for all quantities together. */
static const double FALSE_ALARM = 0.01;

#define FIELD(name) offsetof(CalibrateArguments, name)

const Option calibrate_options[] = {
    {"calibrate", 0, OPTION_FLAG, FIELD(wanted), NULL,
     "fit data simulated from the prior, and rank the true values"},
    {"repeats", 0, OPTION_COUNT, FIELD(repeats), "N", "simulate and fit N data sets (default 200)"},
    {"sampler", 0, OPTION_TEXT, FIELD(sample.sampler), "PROGRAM", "fit with a sampler program"},
    {"draws", 0, OPTION_COUNT, FIELD(sample.draws), "N", "fit with N draws per chain"},
    {"warmup", 0, OPTION_COUNT, FIELD(sample.warmup), "N", "fit with N iterations of warm-up"},
    {"threads", 0, OPTION_COUNT, FIELD(sample.threads), "N",
     "use at most N threads; the ranks do not depend on it"},
    {"plot", 0, OPTION_TEXT, FIELD(plot), "FILE", "draw the ranks to FILE.svg or FILE.png"},
    {"overwrite", 0, OPTION_FLAG, FIELD(overwrite), NULL, "let --plot replace a file that is no picture"},
    {0},
};

void calibrate_check_usage(const CalibrateArguments *arguments) {
    const funnel_sample_options *sample = &arguments->sample;
    if (!arguments->wanted && (arguments->repeats || arguments->plot || sample->sampler || sample->draws ||
                               sample->warmup || sample->threads))
        command_misused("--repeats, --sampler, --draws, --warmup, --threads and --plot go with --calibrate");
    if (arguments->repeats > MOST_REPEATS) command_misused("--repeats takes at most %d", MOST_REPEATS);
    if (sample->draws && sample->draws * FUNNEL_DEFAULT_CHAINS < RANK_STEPS)
        command_misused("--draws takes at least %d here", RANK_STEPS / FUNNEL_DEFAULT_CHAINS);
}

typedef struct {
    const char *label, *fault; /* null if its ranks stay in the band */
    const size_t *counts;
    double shares[RANK_STEPS];
} Outcome;

typedef struct {
    Outcome *outcomes; /* of the quantities that every fit has */
    size_t count, failed;
    double low[RANK_STEPS], high[RANK_STEPS];
} Judgement;

/* By the first two Legendre moments of the ranks. A large bias raises the second as well as the first. */
static const char *name_fault(const size_t *counts) {
    double tilt = 0, bend = 0;
    for (size_t rank = 0; rank < RANK_STEPS; rank++) {
        double x = (2.0 * (double)rank + 1) / RANK_STEPS - 1;
        tilt += (double)counts[rank] * sqrt(3) * x;
        bend += (double)counts[rank] * sqrt(5) * (3 * x * x - 1) / 2;
    }
    if (fabs(tilt) > fabs(bend) / 2) return tilt > 0 ? "the draws are too low" : "the draws are too high";
    return bend > 0 ? "the draws are too narrow" : "the draws are too wide";
}

static Judgement judge(const Ranks *ranks) {
    Judgement judgement = {.outcomes = NEW_ARRAY(Outcome, ranks->count)};
    for (size_t q = 0; q < ranks->count; q++) {
        Outcome outcome = {.label = ranks->labels[q], .counts = ranks->counts[q]};
        size_t sum = 0;
        for (size_t rank = 0; rank < RANK_STEPS; rank++)
            outcome.shares[rank] = (double)(sum += outcome.counts[rank]) / (double)ranks->fits;
        if (sum == ranks->fits) judgement.outcomes[judgement.count++] = outcome;
    }
    uniformity_band(ranks->fits, FALSE_ALARM / (double)judgement.count, judgement.low, judgement.high);
    for (Outcome *outcome = judgement.outcomes; outcome < judgement.outcomes + judgement.count; outcome++) {
        for (size_t rank = 0; !outcome->fault && rank < RANK_STEPS; rank++)
            if (outcome->shares[rank] < judgement.low[rank] || outcome->shares[rank] > judgement.high[rank])
                outcome->fault = name_fault(outcome->counts);
        judgement.failed += outcome->fault != NULL;
    }
    return judgement;
}

static void add_json(const Ranks *ranks, const Judgement *judgement, json_t *result) {
    json_t *quantities = command_need(json_object());
    for (const Outcome *outcome = judgement->outcomes; outcome < judgement->outcomes + judgement->count;
         outcome++) {
        json_t *counts = command_need(json_array());
        for (size_t rank = 0; rank < RANK_STEPS; rank++)
            json_array_append_new(counts, json_integer((json_int_t)outcome->counts[rank]));
        json_object_set_new(quantities, outcome->label,
                            json_pack("{so ss?}", "ranks", counts, "fault", outcome->fault));
    }
    json_object_update_new(result,
                           json_pack("{so so so sI sI sI sb}", "quantities", quantities, "band_low",
                                     output_json_array(1, &(size_t){RANK_STEPS}, judgement->low), "band_high",
                                     output_json_array(1, &(size_t){RANK_STEPS}, judgement->high), "fits",
                                     (json_int_t)ranks->fits, "untrusted_fits", (json_int_t)ranks->untrusted,
                                     "failed_fits", (json_int_t)ranks->failures, "trusted",
                                     !judgement->failed && !ranks->failures));
}

static void print_outcome(const Ranks *ranks, const Judgement *judgement) {
    printf("Fitted %zu data sets that were simulated from the prior.\n", ranks->fits);
    if (ranks->untrusted)
        printf("%zu of the fits were not trusted. Their ranks are counted too.\n", ranks->untrusted);
    if (judgement->failed)
        printf("NOT CALIBRATED: the ranks of %zu of %zu quantities are not uniform.\n", judgement->failed,
               judgement->count);
    else if (ranks->failures)
        puts("NOT SHOWN TO BE CALIBRATED: some data sets could not be fitted.");
    else
        printf("Calibrated: the ranks of all %zu quantities are uniform, as far as %zu fits can tell.\n",
               judgement->count, ranks->fits);
    for (size_t i = 0, named = 0; i < judgement->count && named < MOST_NAMED; i++) {
        if (!judgement->outcomes[i].fault) continue;
        char *line = new_text("%s: %s", judgement->outcomes[i].label, judgement->outcomes[i].fault);
        output_paragraph("  - ", line);
        free(line);
        named++;
    }
}

/* The log density, then those that failed, then scalars, then the rest. */
static Picture draw(PictureFormat format, const Judgement *judgement) {
    const char *names[MOST_SHOWN];
    const double *shares[MOST_SHOWN];
    bool failed[MOST_SHOWN];
    RankCurves curves = {0, RANK_STEPS, names, shares, failed, judgement->low, judgement->high};
    for (int turn = 0; turn < 4; turn++)
        for (size_t i = 0; i < judgement->count && curves.count < MOST_SHOWN; i++) {
            const Outcome *outcome = &judgement->outcomes[i];
            if (turn != (i + 1 == judgement->count     ? 0
                         : outcome->fault              ? 1
                         : strchr(outcome->label, '[') ? 3
                                                       : 2))
                continue;
            names[curves.count] = outcome->label;
            shares[curves.count] = outcome->shares;
            failed[curves.count++] = outcome->fault;
        }
    return plot_calibration(format, &curves);
}

int calibrate(const CalibrateArguments *arguments, const LoadedModel *loaded, uint64_t seed, json_t *result) {
    PictureFormat format = PICTURE_SVG;
    if (arguments->plot && picture_prepare(arguments->plot, arguments->overwrite, &format))
        return EXIT_BAD_INPUT;
    funnel_sample_options options = arguments->sample;
    options.seed = seed;
    ModelText source = model_text_of_loaded(loaded);
    funnel_error error;
    Ranks ranks;
    if (ranks_init(&ranks, &source, &options, arguments->repeats ?: USUAL_REPEATS, &error)) {
        ranks_clear(&ranks);
        return command_report(&error);
    }
    Judgement judgement = judge(&ranks);
    if (result)
        add_json(&ranks, &judgement, result);
    else
        print_outcome(&ranks, &judgement);
    if (ranks.failures)
        command_fail(
            "%zu data sets could not be made or fitted, which a narrower prior may cure. The first:\n%s",
            ranks.failures, ranks.failure.message);
    int status =
        arguments->plot ? picture_save(draw(format, &judgement), arguments->plot, arguments->overwrite) : 0;
    if (!status && (judgement.failed || ranks.failures)) status = EXIT_NOT_TRUSTED;
    free(judgement.outcomes);
    ranks_clear(&ranks);
    return status;
}
