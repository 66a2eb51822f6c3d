#include "runtime/sampling/options.h"

#include "runtime/cut/cut_kernel.h"
#include "runtime/evidence/smc_kernel.h"
#include "runtime/support/error.h"
#include "runtime/support/parallel.h"

#include <string.h>

static const size_t MOST_ITERATIONS = 1000000000;

funnel_status options_fill(const funnel_sample_options *options, funnel_sample_options *filled,
                           funnel_error *error) {
    *filled = options ? *options : (funnel_sample_options){0};
    if (filled->chains > FUNNEL_MAX_CHAINS)
        return error_set(error, FUNNEL_BAD_USAGE, "a run may have at most %d chains, not %zu",
                         FUNNEL_MAX_CHAINS, filled->chains);
    if (filled->draws > MOST_ITERATIONS || filled->thin > MOST_ITERATIONS ||
        (filled->warmup > MOST_ITERATIONS && filled->warmup != FUNNEL_NO_WARMUP))
        return error_set(error, FUNNEL_BAD_USAGE, "draws, warm-up and thinning may each be at most %zu",
                         MOST_ITERATIONS);
    if (!(filled->ess >= 0 && filled->ess <= (double)MOST_ITERATIONS))
        return error_set(error, FUNNEL_BAD_USAGE, "the wanted ESS must be between 0 and %zu, not %g",
                         MOST_ITERATIONS, filled->ess);
    if (filled->ess > 0 && filled->draws > 0)
        return error_set(error, FUNNEL_BAD_USAGE, "give a number of draws or a wanted ESS, not both");
    if (filled->team && !options_kernel(filled)->transfer_chain)
        return error_set(error, FUNNEL_BAD_USAGE, "the chains of this sampler cannot be spread over ranks");
    if (!filled->chains) filled->chains = FUNNEL_DEFAULT_CHAINS;
    if (!filled->thin) filled->thin = 1;
    if (!filled->threads) filled->threads = parallel_core_count();
    return FUNNEL_OK;
}

const Kernel *options_kernel(const funnel_sample_options *options) {
    if (!options->sampler) return &default_kernel;
    if (cut_is_named(options->sampler)) return &cut_kernel;
    return strcmp(options->sampler, "smc") == 0 ? &smc_kernel : &program_kernel;
}

funnel_status funnel_sample_needs(const funnel_sample_options *options, funnel_scale *scale, unsigned *needs,
                                  funnel_error *error) {
    funnel_sample_options filled;
    funnel_status status = options_fill(options, &filled, error);
    return status != FUNNEL_OK ? status : options_kernel(&filled)->needs(&filled, scale, needs, error);
}
