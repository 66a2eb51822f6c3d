#include "tools/mpi/jobs.h"

#include "funnel/evaluate.h"
#include "tools/common/memory.h"
#include "tools/mpi/separable.h"
#include "tools/mpi/world.h"

static ModelText copy_source(TeamJob *job, const ModelText *source) {
    ModelText copy = source ? *source : (ModelText){0};
    job->text = world_copy_text(copy.text);
    job->file_name = world_copy_text(copy.options.file_name);
    world.broadcast(&copy.options, sizeof copy.options);
    copy.text = job->text;
    copy.options.file_name = job->file_name;
    return copy;
}

static void copy_options(TeamJob *job, const funnel_sample_options *options, size_t parameter_count) {
    funnel_sample_options copy = options ? *options : (funnel_sample_options){0};
    job->sampler = world_copy_text(copy.sampler);
    job->keep = world_copy_text(copy.keep);
    job->init = world_copy(0, copy.init, &(size_t){parameter_count * sizeof(double)});
    world.broadcast(&copy, sizeof copy);
    job->options = (funnel_sample_options){.chains = copy.chains,
                                           .warmup = copy.warmup,
                                           .draws = copy.draws,
                                           .ess = copy.ess,
                                           .thin = copy.thin,
                                           .seed = copy.seed,
                                           .threads = copy.threads,
                                           .sampler = job->sampler,
                                           .keep = job->keep,
                                           .init = job->init,
                                           .team = &world};
}

funnel_status job_share_chains(TeamJob *job, const ModelText *source, const funnel_model *model,
                               const funnel_sample_options *options, funnel_error *error) {
    ModelText copy = copy_source(job, source);
    size_t count = model ? funnel_model_data_count(model) : 0;
    const char **names = NEW_ARRAY(const char *, count);
    for (size_t i = 0; i < count; i++) names[i] = funnel_model_data_name(model, i);
    copy.data = job->given = world_copy_data(0, source ? source->data : NULL, names, count);
    free(names);
    copy_options(job, options, model ? funnel_model_parameter_count(model) : 0);
    if (!model) model = job->own = model_text_compile(&copy, NULL, error);
    if (model) job->density = funnel_model_density_for(model, &job->options, error);
    return world_agree(job->density ? FUNNEL_OK : error->status, error);
}

static const funnel_density *compile_rows(const SharedTable *table, ModelText source, size_t count,
                                          funnel_data **data, funnel_model **model, funnel_error *error) {
    source.data = *data = shared_table_data(table, source.data, table->own_rows, count, false, error);
    if (*data) *model = model_text_compile(&source, NULL, error);
    return *model ? funnel_model_density(*model, FUNNEL_NON_CENTRED, FUNNEL_NEEDS_GRADIENT, error) : NULL;
}

funnel_status job_share_rows(TeamJob *job, const ModelText *rest, const char *path, funnel_error *error) {
    ModelText copy = copy_source(job, rest);
    copy.data = job->given = world_copy_data(0, rest ? rest->data : NULL, NULL, 0);
    job->path = world_copy_text(path);
    SharedTable table;
    funnel_status status = shared_table_init(&table, job->path, copy.text, error);
    if (!status) {
        const funnel_density *common = NULL, *own = NULL;
        if (!separable_check(&table, &copy, error))
            common = compile_rows(&table, copy, 0, &job->common_data, &job->common, error);
        if (common) own = compile_rows(&table, copy, table.own_count, &job->own_data, &job->own, error);
        if (own) job->shards = funnel_shards_new(&world, common, own, error);
        status = world_agree(job->shards ? FUNNEL_OK : error->status, error);
    }
    if (!status) job->density = funnel_shards_density(job->shards);
    job->fingerprint = table.fingerprint;
    shared_table_clear(&table);
    return status;
}

void job_clear(TeamJob *job) {
    funnel_shards_free(job->shards);
    funnel_model_free(job->own);
    funnel_model_free(job->common);
    funnel_data_free(job->own_data);
    funnel_data_free(job->common_data);
    funnel_data_free(job->given);
    void *blocks[] = {job->text, job->file_name, job->path, job->sampler, job->keep, job->init};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
    *job = (TeamJob){0};
}
