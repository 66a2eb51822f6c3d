/* Ties a program's names and ranges to the coordinates of a density. */
#include "runtime/hamiltonian/lanes.h"
#include "runtime/programs/words.h"

#include <string.h>

typedef struct {
    const Density *density;
    size_t size;
    bool *chosen;
    Arena *arena;
    funnel_error *error;
} Chooser;

/* A name stands for itself and for all its elements. */
static bool choose_name(const Chooser *chooser, const char *name, size_t length) {
    bool found = false;
    for (size_t j = 0; j < chooser->size; j++) {
        const char *own = chooser->density->coordinate_names[j];
        if (strncmp(own, name, length) == 0 && (!own[length] || own[length] == '['))
            found = chooser->chosen[j] = true;
    }
    return found;
}

static bool choose_range(const Chooser *chooser, const char *at, const char *end) {
    size_t first, last;
    if (!scan_whole(&at, 0, &first)) return false;
    last = first;
    if (scan_mark(&at, ':') && !scan_whole(&at, first, &last)) return false;
    if (at != end || last >= chooser->size) return false;
    for (size_t j = first; j <= last; j++) chooser->chosen[j] = true;
    return true;
}

static funnel_status choose(const Chooser *chooser, const char *operation, const char *selection) {
    memset(chooser->chosen, 0, chooser->size * sizeof(bool));
    for (const char *start = selection, *end;; start = end + 1) {
        bool in_index = false;
        for (end = start; *end && (in_index || *end != ','); end++)
            in_index = *end == '[' || (in_index && *end != ']');
        int length = (int)(end - start);
        if (word_is_numeric(start)) {
            if (!choose_range(chooser, start, end))
                return program_error(chooser->error, operation,
                                     "%.*s is no range within the %zu coordinates, which count from 0",
                                     length, start, chooser->size);
        } else if (!length || !choose_name(chooser, start, (size_t)length)) {
            return program_error(chooser->error, operation, "the model samples no variable named \"%.*s\"",
                                 length, start);
        }
        if (!*end) return FUNNEL_OK;
    }
}

static funnel_status bind_coordinates(const Chooser *chooser, const double *sizes, Step *step) {
    const Operation *operation = step->operation;
    size_t usable = operation->traits & OPERATION_DISCRETE ? chooser->size : chooser->density->dim, count = 0;
    for (size_t j = 0; j < chooser->size; j++) chooser->chosen[j] = j < usable;
    funnel_status status = step->selection ? choose(chooser, operation->name, step->selection) : FUNNEL_OK;
    if (status) return status;
    for (size_t j = 0; j < chooser->size; j++) count += chooser->chosen[j];
    if (!count)
        return program_error(chooser->error, operation->name, "the model has nothing that it can update");
    step->coordinates = ARENA_NEW(chooser->arena, size_t, count);
    step->all_sizes = (double *)lanes_new(chooser->arena, chooser->size);
    step->sizes = ARENA_NEW(chooser->arena, double, count);
    for (size_t j = 0; j < chooser->size; j++) {
        if (!chooser->chosen[j]) continue;
        if (j >= usable)
            return program_error(chooser->error, operation->name,
                                 "%s is discrete; update it with gibbs, slice-1 or met-1",
                                 chooser->density->coordinate_names[j]);
        step->all_sizes[j] = step->sizes[step->coordinate_count] =
            step->size * (step->uniform_size ? 1 : sizes[j]);
        step->coordinates[step->coordinate_count++] = j;
    }
    return FUNNEL_OK;
}

static funnel_status bind_sizes(const Chooser *chooser, const Program *program, double *sizes) {
    for (size_t j = 0; j < chooser->size; j++) sizes[j] = 1;
    for (size_t i = 0; i < program->sizes.count; i++) {
        const SizeSetting *setting = &program->sizes.items[i];
        funnel_status status = choose(chooser, "stepsizes", setting->selection);
        if (status) return status;
        for (size_t j = 0; j < chooser->size; j++)
            if (chooser->chosen[j]) sizes[j] = setting->size;
    }
    return FUNNEL_OK;
}

static funnel_status bind_base(Program *program, funnel_error *error) {
    const Density *density = program->density;
    if (!program->base)
        program->base = density->parts.has_likelihood && density->parts.tempered ? BASE_PRIOR : BASE_NORMAL;
    if (program->base == BASE_PRIOR && !density->parts.tempered)
        return program_error(error, "temp-base", "the density has no separate prior");
    if (program->base != BASE_PRIOR && program->traits & OPERATION_TEMPERS && density->discrete_count)
        return program_error(error, "temp-base", "a model with discrete parameters needs `temp-base prior`");
    return FUNNEL_OK;
}

funnel_status program_bind(Program *program, const Density *density, Arena *arena, funnel_error *error) {
    program->density = density;
    size_t size = density->dim + density->discrete_count;
    Chooser chooser = {density, size, ARENA_NEW(arena, bool, size), arena, error};
    double *sizes = ARENA_NEW(arena, double, size);
    funnel_status status = bind_base(program, error);
    if (!status) status = bind_sizes(&chooser, program, sizes);
    for (size_t i = 0; !status && i < program->steps.count; i++) {
        Step *step = program->steps.items[i];
        if (step->operation->traits & OPERATION_MOVES) status = bind_coordinates(&chooser, sizes, step);
        if (!status && step->operation->bind) status = step->operation->bind(step, program, arena, error);
    }
    return status;
}

void program_unbind(Program *program) {
    for (size_t i = 0; i < program->steps.count; i++) {
        Step *step = program->steps.items[i];
        if (step->shared) step->operation->unbind(step);
        step->shared = NULL;
    }
}
