/* Any bytes, as a model, are refused or can be evaluated. The interpreter runs it, so that the sanitizers see
 * every access. One model in four is compiled too, and runs between fences. */
#include "funnel/evaluate.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/fenced.h"

#include <string.h>

enum { MOST_VALUES = 10000, ROWS = 403 };

static funnel_data *make_data(void) {
    static const char *const assignments[] = {"N=4",
                                              "K=2",
                                              "y=[0.5,-1,2,3]",
                                              "x=[1,2,3,4]",
                                              "k=[0,1,1,0]",
                                              "g=[\"b\",\"a\",\"b\",\"c\"]",
                                              "m=[1,null,2,3]",
                                              "X=[[1,2],[3,4],[5,6],[7,9]]",
                                              "S=[[2,1],[1,2]]",
                                              "e=[]"};
    funnel_data *data = funnel_data_new();
    for (size_t i = 0; i < sizeof assignments / sizeof *assignments; i++)
        funnel_data_set(data, assignments[i], NULL);
    /* Columns long enough for the passes on rows: reals, counts and groups. */
    static const char *const columns[] = {"r", "c", "j"};
    for (int column = 0; column < 3; column++) {
        double values[ROWS];
        for (int i = 0; i < ROWS; i++)
            values[i] = column == 0 ? i * 37 % 401 / 200.0 - 1 : column == 1 ? i * i % 3 : 1 + i * 7 % 19;
        funnel_data_add(data, columns[column], 1, &(size_t){ROWS}, values, NULL);
    }
    return data;
}

static void evaluate(const funnel_model *model, funnel_scale scale) {
    funnel_error error;
    funnel_evaluator *evaluator = funnel_evaluator_new(model, scale, &error);
    size_t size =
        scale == FUNNEL_MODEL_SCALE ? funnel_model_parameter_count(model) : funnel_model_position_size(model);
    Fenced point = fenced_new(size, true),
           grad = fenced_new(evaluator ? funnel_evaluator_gradient_size(evaluator) : 0, true);
    for (int level = -1; evaluator && level <= 1; level++) {
        for (size_t i = 0; i < size; i++) point.numbers[i] = level * (double)(i + 1);
        funnel_log_density_gradient(evaluator, point.numbers, grad.numbers);
    }
    fenced_free(point);
    fenced_free(grad);
    funnel_evaluator_free(evaluator);
}

static void try_model(const uint8_t *bytes, size_t size, funnel_engine engine) {
    static funnel_data *data;
    if (!data) data = make_data();
    funnel_error error;
    funnel_model_options options = {
        .engine = engine, .vector_width = size % 8 ? 4 : 0, .fbm = size && bytes[0] == ' '};
    funnel_model *model = funnel_model_new((const char *)bytes, size,
                                           memmem(bytes, size, "data", 4) ? data : NULL, &options, &error);
    if (model && funnel_model_value_count(model) <= MOST_VALUES) {
        evaluate(model, FUNNEL_MODEL_SCALE);
        evaluate(model, FUNNEL_NON_CENTRED);
    }
    funnel_model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    try_model(bytes, size, FUNNEL_ENGINE_INTERP);
    if (size % 4 == 0) try_model(bytes, size, FUNNEL_ENGINE_JIT);
    return 0;
}
