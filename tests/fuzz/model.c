/* Any bytes, as a model, are refused or can be evaluated. The interpreter runs it, so that the sanitizers see
 * every access. */
#include "funnel/model.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { MOST_VALUES = 10000 };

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
    return data;
}

static void evaluate(const funnel_model *model, funnel_scale scale) {
    funnel_error error;
    funnel_evaluator *evaluator = funnel_evaluator_new(model, scale, &error);
    size_t size =
        scale == FUNNEL_MODEL_SCALE ? funnel_model_parameter_count(model) : funnel_model_position_size(model);
    double *point = calloc(size + 1, sizeof *point), *grad = calloc(size + 1, sizeof *grad);
    for (int level = -1; evaluator && point && grad && level <= 1; level++) {
        for (size_t i = 0; i < size; i++) point[i] = level * (double)(i + 1);
        funnel_log_density_gradient(evaluator, point, grad);
    }
    free(point);
    free(grad);
    funnel_evaluator_free(evaluator);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static funnel_data *data;
    if (!data) data = make_data();
    funnel_error error;
    funnel_model_options options = {.engine = FUNNEL_ENGINE_INTERP, .fbm = size && bytes[0] == ' '};
    funnel_model *model = funnel_model_new((const char *)bytes, size,
                                           memmem(bytes, size, "data", 4) ? data : NULL, &options, &error);
    if (model && funnel_model_value_count(model) <= MOST_VALUES) {
        evaluate(model, FUNNEL_MODEL_SCALE);
        evaluate(model, FUNNEL_NON_CENTRED);
    }
    funnel_model_free(model);
    return 0;
}
