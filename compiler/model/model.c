/* The public calls on a model. Everything that builds on it runs under one lock, in one arena, and fails by a
 * jump: the stages between the parser and LLVM hold nothing else that would need releasing. */
#include "compiler/model/model.h"

#include "runtime/support/error.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

double model_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static funnel_status run_task(funnel_model *model, void (*task)(funnel_model *, void *), void *context) {
    jmp_buf on_failure;
    model->arena.on_failure = model->scratch.on_failure = &on_failure;
    error_no_memory(&model->error);
    funnel_status status;
    if (setjmp(on_failure)) {
        status = model->error.status;
    } else {
        task(model, context);
        status = FUNNEL_OK;
    }
    model->arena.on_failure = model->scratch.on_failure = NULL;
    return status;
}

funnel_status model_try(const funnel_model *shared, void (*task)(funnel_model *, void *), void *context,
                        funnel_error *error) {
    funnel_model *model = (funnel_model *)shared;
    pthread_mutex_lock(&model->lock);
    double start = model_clock(), compiling = model->seconds.compile;
    funnel_status status = run_task(model, task, context);
    arena_clear(&model->scratch);
    model->seconds.bind += model_clock() - start - (model->seconds.compile - compiling);
    if (status != FUNNEL_OK && error) *error = model->error;
    pthread_mutex_unlock(&model->lock);
    return status;
}

static void build(funnel_model *model, void *context) {
    (void)context;
    Arena *arena = &model->arena;
    double start = model_clock();
    char *text = ARENA_NEW(arena, char, model->source.length + 1);
    model->source.text = model->source.length ? memcpy(text, model->source.text, model->source.length) : text;
    if (model->options.file_name)
        model->source.file_name = model->options.file_name =
            arena_format(arena, "%s", model->options.file_name);
    if (parse_source(arena, &model->source, (ParseOptions){model->options.fbm, lower_classify}, &model->ast,
                     &model->error) != FUNNEL_OK)
        longjmp(*arena->on_failure, 1);
    model->seconds.compile += model_clock() - start;
    ir_init(&model->ir, arena, &model->scratch, &model->error);
    model->graph = lower_model(&model->ir, &model->source, model->ast, model->data, &model->options);
    if (!model->options.simulates) eliminate_choose(&model->ir, model->graph, &model->plans);
    layout_place(model);
    if (!assembly_is_causal(model, (Recipe){.form = FORM_PLAIN}))
        ir_fail(&model->ir,
                "%s: error: the bounds of a parameter depend on the parameter itself, or on elements that "
                "come after it\n"
                "hint: a bound may use earlier parameters only",
                source_name(&model->source));
    if (!model->options.without_jacobian) layout_sites(model);
}

funnel_model *funnel_model_new(const char *text, size_t length, const funnel_data *data,
                               const funnel_model_options *options, funnel_error *error) {
    int width = options ? options->vector_width : 0;
    if (width < 0 || width > TILE_ROWS || width & (width - 1)) {
        error_set(error, FUNNEL_BAD_USAGE, "the vector width must be 1, 2, 4 or 8, not %d", width);
        return NULL;
    }
    funnel_model *model = calloc(1, sizeof *model);
    if (!model) {
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&model->lock, NULL);
    model->options = options ? *options : (funnel_model_options){0};
    model->source = (Source){NULL, text, length};
    model->data = data;
    if (model_try(model, build, NULL, error) == FUNNEL_OK) return model;
    funnel_model_free(model);
    return NULL;
}

void funnel_model_free(funnel_model *model) {
    if (!model) return;
    jit_free(model->jit);
    LIST_EACH (plan, model->plans) {
        elimination_plan_free(*plan);
    }
    arena_clear(&model->arena);
    pthread_mutex_destroy(&model->lock);
    free(model);
}

size_t funnel_model_variable_count(const funnel_model *model) {
    return model->shown_count;
}

const funnel_variable *funnel_model_variable(const funnel_model *model, size_t index) {
    return index < model->shown_count ? &model->placements.items[index].shown : NULL;
}

size_t funnel_model_dimension(const funnel_model *model) {
    return model->dimension;
}

size_t funnel_model_position_size(const funnel_model *model) {
    return model->dimension + model->discrete_count;
}

size_t funnel_model_value_count(const funnel_model *model) {
    return model->value_count;
}

size_t funnel_model_parameter_count(const funnel_model *model) {
    return model->parameter_count;
}

const char *funnel_model_value_name(const funnel_model *model, size_t index) {
    return index < model->value_count ? model->value_names[index] : NULL;
}

const char *funnel_model_value_label(const funnel_model *model, size_t index) {
    return index < model->value_count ? model->value_labels[index] : NULL;
}

size_t funnel_model_data_count(const funnel_model *model) {
    return model->graph->data.count;
}

const char *funnel_model_data_name(const funnel_model *model, size_t index) {
    return index < model->graph->data.count ? model->graph->data.items[index]->name : NULL;
}

double funnel_model_place_sum(const funnel_model *model) {
    return model->graph->place_sum;
}

funnel_model_seconds funnel_model_timing(const funnel_model *model) {
    return model->seconds;
}

typedef struct {
    Form form;
    unsigned needs;
    const Density *density;
} Request;

static void find_density(funnel_model *model, void *context) {
    Request *request = context;
    const Density **known = &model->densities[request->form][request->needs];
    if (!*known) *known = density_build(model, request->form, request->needs);
    request->density = *known;
}

const funnel_density *funnel_model_density(const funnel_model *model, funnel_scale scale, unsigned needs,
                                           funnel_error *error) {
    if ((unsigned)scale >= FORM_COUNT || needs >= NEEDS_COMBINATIONS) {
        error_set(error, FUNNEL_BAD_USAGE, "there is no such scale or need");
        return NULL;
    }
    Request request = {scale == FUNNEL_NON_CENTRED && !model->sites.count ? FORM_PLAIN : (Form)scale, needs,
                       NULL};
    model_try(model, find_density, &request, error);
    return request.density;
}

typedef struct {
    funnel_dump what;
    Text text;
} Dump;

static void write_dump(funnel_model *model, void *context) {
    Dump *dump = context;
    if (dump->what == FUNNEL_DUMP_SUMMARY) {
        describe_model(model, &dump->text);
        return;
    }
    if (dump->what == FUNNEL_DUMP_GRAPH) {
        describe_graph(model, &dump->text);
        return;
    }
    if (dump->what == FUNNEL_DUMP_AST) {
        ast_print(model->ast, &dump->text);
        return;
    }
    Code code = *entry_code(model, model->sites.count ? FORM_SITES : FORM_PLAIN, ENTRY_GRADIENT);
    if (dump->what == FUNNEL_DUMP_IR) {
        kernel_print(code.kernel, &dump->text);
        return;
    }
    model->jit = model->jit ? model->jit : jit_new(model->options.vector_width, &model->error);
    if (!model->jit || jit_list(model->jit, &code, dump->what == FUNNEL_DUMP_LLVM ? JIT_LLVM : JIT_ASSEMBLY,
                                &dump->text, &model->error) != FUNNEL_OK)
        longjmp(*model->arena.on_failure, 1);
}

char *funnel_model_dump(const funnel_model *model, funnel_dump what, funnel_error *error) {
    Dump dump = {.what = what};
    text_add(&dump.text, "%s", "");
    if (model_try(model, write_dump, &dump, error) != FUNNEL_OK) {
        text_clear(&dump.text);
        return NULL;
    }
    char *text = text_release(&dump.text);
    if (!text) error_no_memory(error);
    return text;
}
