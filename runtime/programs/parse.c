/* Text to steps. The syntax is that of FBM's mc-spec, with declarations for what FBM sets by other commands.
 */
#include "runtime/programs/words.h"
#include "runtime/support/error.h"
#include "runtime/support/text.h"

#include <string.h>

enum { MOST_DEPTH = 32 };

static const char *const left_out[] = {
    "plot",
    "slevel",
    "multiply-stepsizes",
    "radial-heatbath",
    "mix-momentum",
    "permuted-dynamic",
    "tempered-hybrid",
    "spiral",
    "double-spiral",
    "set-temp",
    "set-value",
    "set-momentum",
    "multiply-momentum",
};

funnel_status program_error(funnel_error *error, const char *operation, const char *format, ...) {
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(message, sizeof message, format, arguments);
    va_end(arguments);
    return error_set(error, FUNNEL_BAD_USAGE, "sampler program: %s: %s", operation, message);
}

bool program_uses(const Program *program, const Operation *operation) {
    for (size_t i = 0; i < program->steps.count; i++)
        if (program->steps.items[i]->operation == operation) return true;
    return false;
}

static const Operation *take_operation(Words *words) {
    for (size_t i = 0; i < operation_count; i++)
        if (words_take(words, operations[i]->name) ||
            (operations[i]->alias && words_take(words, operations[i]->alias)))
            return operations[i];
    return NULL;
}

static funnel_status refuse_word(const Words *words) {
    for (size_t i = 0; i < sizeof left_out / sizeof *left_out; i++)
        if (!strcmp(words->word, left_out[i]))
            return program_error(words->error, words->word, "this operation of FBM's is not supported");
    const char *known = operations[0]->name;
    for (size_t i = 1; i < operation_count; i++)
        known = arena_format(words->arena, "%s, %s", known, operations[i]->name);
    return program_error(words->error, words->word, "there is no such operation. There are: %s", known);
}

static funnel_status parse_sizes(Words *words, Program *program) {
    do {
        const char *equals = words->word ? strrchr(words->word, '=') : NULL, *at = equals ? equals + 1 : "";
        SizeSetting setting;
        if (!equals || !scan_number(&at, &setting.size) || *at || setting.size <= 0)
            return program_error(words->error, "stepsizes",
                                 "expected NAME=SIZE with a positive size, but found %s",
                                 words->word ? words->word : "the end");
        setting.selection = arena_format(words->arena, "%.*s", (int)(equals - words->word), words->word);
        LIST_PUSH(words->arena, program->sizes, setting);
        words_advance(words);
    } while (words->word && strchr(words->word, '='));
    return FUNNEL_OK;
}

static funnel_status parse_base(Words *words, Program *program) {
    program->base = words_take(words, "prior")    ? BASE_PRIOR
                    : words_take(words, "normal") ? BASE_NORMAL
                    : words_take(words, "flat")   ? BASE_FLAT
                                                  : BASE_AUTOMATIC;
    return program->base ? FUNNEL_OK
                         : program_error(words->error, "temp-base", "expected prior, normal or flat");
}

static funnel_status parse_declarations(Words *words, Program *program) {
    funnel_status status = FUNNEL_OK;
    while (!status) {
        if (words_take(words, "stepsizes"))
            status = parse_sizes(words, program);
        else if (words_take(words, "temp-sched"))
            status = parse_schedule(words, program);
        else if (words_take(words, "temp-base"))
            status = parse_base(words, program);
        else
            break;
    }
    return status;
}

static Step *add_step(Program *program, Body *body, const Operation *operation, Arena *arena) {
    Step *step = ARENA_NEW(arena, Step, 1);
    *step = (Step){.operation = operation,
                   .previous = body->last,
                   .index = program->steps.count,
                   .window = 1,
                   .jump = 1,
                   .inside = SIZE_MAX,
                   .size = 1};
    if (body->last)
        program->steps.items[body->last->index]->next = step;
    else
        body->first = step;
    body->last = step;
    LIST_PUSH(arena, program->steps, step);
    program->traits |= operation->traits;
    return step;
}

static funnel_status parse_body(Words *words, Program *program, Body *body, int depth) {
    for (;;) {
        funnel_status status = parse_declarations(words, program);
        if (status || !words->word || !strcmp(words->word, "/")) return status;
        if (words_take(words, "end"))
            return depth ? FUNNEL_OK : program_error(words->error, "end", "no group is open");
        const Operation *operation = take_operation(words);
        if (!operation) return refuse_word(words);
        Step *step = add_step(program, body, operation, words->arena);
        status = parse_arguments(words, step);
        if (status) return status;
        program->needs |= operation->needs;
        if (!(operation->traits & OPERATION_GROUP)) continue;
        if (depth == MOST_DEPTH)
            return program_error(words->error, operation->name, "groups nest more than %d deep", MOST_DEPTH);
        status = parse_body(words, program, &step->body, depth + 1);
        if (status) return status;
        if (!step->body.first) return program_error(words->error, operation->name, "the group is empty");
    }
}

static funnel_status parse_trajectory(Words *words) {
    if (!words_take(words, "/")) return FUNNEL_OK;
    if (words_take(words, "leapfrog")) words_take(words, "halfp");
    if (!words->word) return FUNNEL_OK;
    return program_error(words->error, words->word, "only the trajectory `leapfrog halfp` is supported");
}

static funnel_status check_tempering(const Program *program, funnel_error *error) {
    for (size_t i = 0; i < program->steps.count; i++) {
        const Operation *operation = program->steps.items[i]->operation;
        if (operation->traits & OPERATION_TEMPERS && !program->has_schedule)
            return program_error(error, operation->name,
                                 "there is no tempering schedule; give one, as in `temp-sched 0.01:20`");
        if (operation->traits & OPERATION_UNTEMPERED && program->traits & OPERATION_TEMPERS)
            return program_error(error, operation->name, "it cannot be used with tempering");
    }
    return FUNNEL_OK;
}

funnel_status program_parse(const char *text, Arena *arena, Program *program, funnel_error *error) {
    /* The verdict needs the gradient even if no operation does. */
    *program = (Program){.text = arena_format(arena, "%s", text),
                         .needs = FUNNEL_NEEDS_VALUE | FUNNEL_NEEDS_GRADIENT};
    Words words = {.rest = text, .arena = arena, .error = error};
    words_advance(&words);
    funnel_status status = parse_body(&words, program, &program->body, 0);
    if (!status) status = parse_trajectory(&words);
    if (!status) status = check_tempering(program, error);
    LIST_PUSH(arena, program->schedule, (Temperature){.beta = 1});
    if (program->traits & OPERATION_TEMPERS || program->base == BASE_PRIOR)
        program->needs |= FUNNEL_NEEDS_PARTS;
    return status;
}
