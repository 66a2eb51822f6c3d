/* The public interface to one chain under a sampler program. */
#include "funnel/program.h"
#include "runtime/diagnostics/diagnose.h"
#include "runtime/programs/walker.h"
#include "runtime/support/error.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SEED = 1, BURN_IN_PARTS = 10 };

struct funnel_program {
    Chain chain;
    Walker walker;
    Program program;
    Arena arena;
};

static funnel_status prepare(funnel_program *self, const Density *density, const char *text,
                             funnel_error *error) {
    jmp_buf no_memory;
    if (setjmp(no_memory)) return error_no_memory(error);
    self->arena.on_failure = &no_memory;
    funnel_status status = program_parse(text, &self->arena, &self->program, error);
    if (!status) status = program_bind(&self->program, density, &self->arena, error);
    if (!status && !chain_init(&self->chain, density, DEFAULT_SEED, 0, &self->arena))
        status = error_no_memory(error);
    if (!status) walker_init(&self->walker, &self->chain, &self->program, &self->arena);
    self->arena.on_failure = NULL;
    return status;
}

funnel_program *funnel_program_new(const funnel_density *density, const char *text, funnel_error *error) {
    funnel_program *self = aligned_alloc(_Alignof(funnel_program), sizeof *self);
    if (!self) {
        error_no_memory(error);
        return NULL;
    }
    *self = (funnel_program){0};
    if (prepare(self, density, text, error)) {
        funnel_program_free(self);
        return NULL;
    }
    self->walker.adapting = self->walker.logp_is_stale = true;
    return self;
}

void funnel_program_free(funnel_program *self) {
    if (!self) return;
    walker_clear(&self->walker);
    chain_clear(&self->chain);
    program_unbind(&self->program);
    arena_clear(&self->arena);
    free(self);
}

void funnel_program_seed(funnel_program *self, uint64_t seed) {
    rng_init(&self->chain.rng, seed, 0, RNG_TRANSITIONS);
}

void funnel_program_place(funnel_program *self, const double *position) {
    memcpy(self->chain.position, position, self->walker.size * sizeof *position);
    walker_moved_blindly(&self->walker);
}

funnel_status funnel_program_draw_prior(funnel_program *self, funnel_error *error) {
    const DensityParts *parts = &self->chain.density->parts;
    if (!parts->draw_prior || parts->flat_parameter || !parts->prior_is_exact)
        return error_set(error, FUNNEL_BAD_INPUT,
                         "cannot draw from the prior: it is not one `~` term for each parameter");
    parts->draw_prior(self->chain.workspace, &self->chain.rng, self->chain.position);
    walker_moved_blindly(&self->walker);
    return FUNNEL_OK;
}

funnel_status funnel_program_iterate(funnel_program *self, funnel_error *error) {
    Walker *walker = &self->walker;
    if (!isfinite(walker_logp(walker)) && !program_uses(&self->program, &annealing_operation))
        return error_set(error, FUNNEL_BAD_INPUT, "the log density at the starting point is %g",
                         self->chain.logp);
    walker_start_iteration(walker);
    walker_run(walker, self->program.body);
    return FUNNEL_OK;
}

static double ratio(uint64_t count, uint64_t of) {
    return of ? (double)count / (double)of : NAN;
}

void funnel_program_observe(funnel_program *self, double *position, double *momentum,
                            funnel_iteration *iteration) {
    Walker *walker = &self->walker;
    const Tally *tally = &walker->tally;
    memcpy(position, self->chain.position, walker->size * sizeof *position);
    memcpy(momentum, walker->momentum, walker->dim * sizeof *momentum);
    double squares = 0;
    for (size_t j = 0; j < walker->dim; j++) squares += momentum[j] * momentum[j];
    *iteration = (funnel_iteration){
        .lp = walker_tempered(walker, 1, NULL),
        .base_lp = walker_tempered(walker, 0, NULL),
        .kinetic_energy = squares / 2,
        .rejection = ratio(tally->rejections, tally->proposals),
        .slice_evaluations = ratio(tally->slice_evaluations, tally->slice_updates),
        .energy_change = tally->energy_change,
        .moved = tally->moved,
        .accepted_run = (double)walker->accepted_run,
        .ended_run = (double)walker->ended_run,
        .step_factor = tally->step_factor,
        .inverse_temperature = walker->beta,
        .temperature_index = (double)walker->level,
        .direction = walker->direction,
        .annealing_weight = walker->log_weight,
        .heating_ratio = tally->heating_ratio,
        .round_trip_ratio = tally->round_trip_ratio,
    };
}

size_t funnel_program_temperature(const funnel_program *self, size_t index, double *inverse_temperature,
                                  double *bias) {
    if (index < self->program.schedule.count) {
        *inverse_temperature = self->program.schedule.items[index].beta;
        *bias = self->program.schedule.items[index].bias;
    }
    return self->program.schedule.count;
}

/* The program's text stands between the chain's state and its steps'. */
void *funnel_program_save(funnel_program *self, size_t *size) {
    Archive archive = {0};
    chain_transfer(&self->chain, &archive);
    walker_transfer(&self->walker, &archive);
    archive_bytes(&archive, (char *)self->program.text, strlen(self->program.text) + 1);
    walker_transfer_steps(&self->walker, &archive);
    *size = archive.at;
    if (!archive.failed) return archive.saved;
    free(archive.saved);
    return NULL;
}

funnel_status funnel_program_restore(funnel_program *self, const void *state, size_t size,
                                     funnel_error *error) {
    Archive archive = {.source = state, .size = size};
    chain_transfer(&self->chain, &archive);
    walker_transfer(&self->walker, &archive);
    size_t length = strlen(self->program.text) + 1;
    if (!archive.failed && size - archive.at >= length &&
        !memcmp(archive.source + archive.at, self->program.text, length)) {
        archive.at += length;
        walker_transfer_steps(&self->walker, &archive);
    } else {
        walker_moved_blindly(&self->walker);
    }
    return archive.failed
               ? error_set(error, FUNNEL_BAD_INPUT, "the saved state does not fit this model and schedule")
               : FUNNEL_OK;
}

/* Packs the positions at temperature 1, each with the one statistic that is judged. Returns their number. */
static size_t select_rows(const funnel_program *self, const double *rows, size_t count, size_t stride,
                          bool anneals, double *kept) {
    size_t size = self->walker.size, kept_count = 0;
    for (size_t i = anneals ? 0 : count / BURN_IN_PARTS; i < count; i++) {
        funnel_iteration iteration;
        memcpy(&iteration, rows + i * stride + size, sizeof iteration);
        if (iteration.inverse_temperature != 1) continue;
        double *row = memcpy(kept + kept_count++ * (size + 1), rows + i * stride, size * sizeof *kept);
        row[size] = anneals ? iteration.annealing_weight : fmax(iteration.rejection, 0);
    }
    return kept_count;
}

funnel_status funnel_program_judge(const funnel_program *self, const double *rows, size_t count,
                                   size_t stride, funnel_verdict *verdict, funnel_error *error) {
    const Density *density = self->chain.density;
    size_t size = self->walker.size;
    double *kept = calloc(count + 1, (size + 1) * sizeof *kept);
    if (!kept) return error_no_memory(error);
    bool anneals = program_uses(&self->program, &annealing_operation);
    count = select_rows(self, rows, count, stride, anneals, kept);
    const double *positions = kept, *statistic = kept + size;
    const char *statistic_name = anneals ? "log_weight__" : "rejection__";
    DiagnosisInput input = {
        .values = {&positions, 1, count, anneals ? 0 : size, size + 1, 1, density->coordinate_names},
        .statistics = {&statistic, 1, count, 1, size + 1, 1, &statistic_name},
        .written_program = true};
    if (!anneals && !program_uses(&self->program, &binary_gibbs_operation)) {
        input.continuous_count = density->dim;
        input.positions = input.values;
        input.density = density;
    }
    Diagnosis diagnosis;
    funnel_status status = diagnose(&input, &diagnosis, error);
    *verdict = diagnosis.verdict;
    diagnosis.verdict = (funnel_verdict){0};
    diagnosis_clear(&diagnosis);
    free(kept);
    return status;
}
