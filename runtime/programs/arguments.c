/* The arguments of operations, and tempering schedules. */
#include "runtime/programs/words.h"

#include <math.h>
#include <string.h>

enum { MOST_TEMPERATURES = 1000000, MOST_REFINEMENTS = 60, MOST_SPREAD = 100 };

static const struct {
    const char *form;
    bool required;
} forms[] = {
    [ARGUMENT_COUNT] = {"a positive whole number", true},
    [ARGUMENT_TRAJECTORY] = {"STEPS[:WINDOW[:JUMP]], with STEPS a multiple of JUMP and a window that fits",
                             true},
    [ARGUMENT_COUNT_INSIDE] = {"STEPS[/INSIDE-STEPS]", true},
    [ARGUMENT_TEXT] = {"a proposal in braces, as in { x_new ~ Normal(x, 1) }", true},
    [ARGUMENT_SIZE] = {"a step size, SIZE[:SPREAD], that is not zero", false},
    [ARGUMENT_LIMIT] = {"a whole number of steps", false},
    [ARGUMENT_REFINEMENTS] = {"a number of refinements from 0 to 60", false},
    [ARGUMENT_FRACTION] = {"a number from 0 to 1", false},
    [ARGUMENT_RANGE] = {"FIRST[:LAST]", false},
};

static bool scan_trajectory(const char **at, Step *step) {
    if (!scan_whole(at, 1, &step->count)) return false;
    if (scan_mark(at, ':') && !scan_whole(at, 1, &step->window)) return false;
    if (scan_mark(at, ':') && !scan_whole(at, 1, &step->jump)) return false;
    return step->count % step->jump == 0 && step->window <= step->count / step->jump + 1;
}

static bool scan_size(const char **at, Step *step) {
    if (!scan_number(at, &step->size) || step->size == 0) return false;
    step->uniform_size = step->size < 0;
    step->size = fabs(step->size);
    return !scan_mark(at, ':') || (scan_number(at, &step->spread) && step->spread >= -MOST_SPREAD);
}

static bool scan_limit(const char **at, Step *step) {
    size_t limit = 0;
    bool doubling = scan_mark(at, '-'), found = scan_whole(at, 0, &limit);
    step->limit = doubling ? -(long)limit : (long)limit;
    return found;
}

static bool read_argument(Argument argument, const char *at, Step *step, Arena *arena) {
    size_t length = strlen(at);
    switch (argument) {
    case ARGUMENT_NONE: break;
    case ARGUMENT_COUNT: return scan_whole(&at, 1, &step->count) && !*at;
    case ARGUMENT_TRAJECTORY: return scan_trajectory(&at, step) && !*at;
    case ARGUMENT_COUNT_INSIDE:
        return scan_whole(&at, 1, &step->count) &&
               (!scan_mark(&at, '/') || scan_whole(&at, 1, &step->inside)) && !*at;
    case ARGUMENT_TEXT:
        if (*at != '{' || at[length - 1] != '}') return false;
        step->text = arena_format(arena, "%.*s", (int)length - 2, at + 1);
        return true;
    case ARGUMENT_SIZE: return scan_size(&at, step) && !*at;
    case ARGUMENT_LIMIT: return scan_limit(&at, step) && !*at;
    case ARGUMENT_REFINEMENTS:
        return scan_whole(&at, 0, &step->refinements) && step->refinements <= MOST_REFINEMENTS && !*at;
    case ARGUMENT_FRACTION:
        return scan_number(&at, &step->fraction) && step->fraction >= 0 && step->fraction <= 1 && !*at;
    case ARGUMENT_RANGE: step->selection = at; return true;
    }
    return false;
}

static funnel_status parse_flags(Words *words, Step *step) {
    const Operation *operation = step->operation;
    for (; words->word && words->word[0] == '-' && !word_is_numeric(words->word); words_advance(words)) {
        char letter = words->word[1];
        if (!letter || words->word[2] || !operation->flags || !strchr(operation->flags, letter))
            return program_error(words->error, operation->name, "the option %s is not supported",
                                 words->word);
        step->flags |= 1ull << (letter - 'A');
    }
    return FUNNEL_OK;
}

funnel_status parse_arguments(Words *words, Step *step) {
    const Operation *operation = step->operation;
    funnel_status status = parse_flags(words, step);
    if (status) return status;
    for (size_t i = 0; i < sizeof operation->arguments / sizeof(Argument) && operation->arguments[i]; i++) {
        Argument argument = operation->arguments[i];
        if (!forms[argument].required && !word_is_numeric(words->word)) break;
        if (argument == ARGUMENT_TRAJECTORY && words->word && strchr(words->word, '/'))
            return program_error(words->error, operation->name, "the form MAX-STEPS/MAX-OK is not supported");
        if (!words->word || !read_argument(argument, words->word, step, words->arena))
            return program_error(words->error, operation->name, "expected %s, but found %s",
                                 forms[argument].form, words->word ? words->word : "the end");
        words_advance(words);
    }
    if (word_is_numeric(words->word))
        return program_error(words->error, operation->name, "%s is one argument too many", words->word);
    if (!words_take(words, "on")) return FUNNEL_OK;
    if (!(operation->traits & OPERATION_MOVES))
        return program_error(words->error, operation->name, "`on` does not apply");
    if (!words->word || step->selection)
        return program_error(words->error, operation->name,
                             "give one range, or `on` and names joined by commas");
    step->selection = words->word;
    words_advance(words);
    return FUNNEL_OK;
}

/* `count` temperatures from `first` towards the next one given. */
typedef struct {
    Temperature first;
    size_t count;
    bool arithmetic;
} Ladder;

static bool read_ladder(const char *at, Ladder *ladder) {
    *ladder = (Ladder){.count = 1};
    bool inverted = scan_mark(&at, '/');
    if (!scan_number(&at, &ladder->first.beta)) return false;
    if (inverted) ladder->first.beta = 1 / ladder->first.beta;
    if (scan_mark(&at, '@') && !scan_number(&at, &ladder->first.bias)) return false;
    if (scan_mark(&at, ':')) {
        ladder->arithmetic = scan_mark(&at, '+');
        if (!scan_whole(&at, 1, &ladder->count)) return false;
    }
    bool can_start = ladder->first.beta > 0 || ladder->arithmetic || ladder->count == 1;
    return !*at && ladder->first.beta >= 0 && ladder->first.beta < 1 && can_start;
}

static void add_ladder(Program *program, const Ladder *ladder, Temperature next, Arena *arena) {
    Temperature first = ladder->first;
    for (size_t i = 0; i < ladder->count; i++) {
        double share = (double)i / (double)ladder->count;
        double beta = ladder->arithmetic || !i ? first.beta + share * (next.beta - first.beta)
                                               : first.beta * pow(next.beta / first.beta, share);
        LIST_PUSH(arena, program->schedule,
                  (Temperature){beta, first.bias + share * (next.bias - first.bias)});
    }
}

funnel_status parse_schedule(Words *words, Program *program) {
    if (program->has_schedule)
        return program_error(words->error, "temp-sched", "a program has only one schedule");
    program->has_schedule = true;
    if (words_take(words, "-")) return FUNNEL_OK;
    Ladder last = {0}, ladder;
    do {
        if (!words->word || !read_ladder(words->word, &ladder))
            return program_error(
                words->error, "temp-sched",
                "expected BETA[@BIAS][:[+]COUNT] with BETA from 0 up to but not 1 (above 0 for a "
                "geometric series), but found %s",
                words->word ? words->word : "the end");
        add_ladder(program, &last, ladder.first, words->arena);
        if (program->schedule.count + ladder.count > MOST_TEMPERATURES)
            return program_error(words->error, "temp-sched", "more than %d temperatures", MOST_TEMPERATURES);
        last = ladder;
        words_advance(words);
    } while (words->word && word_is_numeric(words->word + (words->word[0] == '/')));
    add_ladder(program, &last, (Temperature){.beta = 1}, words->arena);
    return FUNNEL_OK;
}
