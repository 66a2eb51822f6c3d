/* Any bytes, between the braces of `mh`, are refused or can move a chain. */
#include "funnel/program.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum { ITERATIONS = 3 };

static const char MODEL[] =
    "m ~ Normal(0, 1); s ~ Gamma(2, 2); x[1:3] ~ Normal(m, s); p ~ Dirichlet(Vector(1, 2, 3))";

static const funnel_density *make_target(void) {
    funnel_model *model = funnel_model_new(MODEL, strlen(MODEL), NULL,
                                           &(funnel_model_options){.engine = FUNNEL_ENGINE_INTERP}, NULL);
    unsigned needs;
    if (!model || funnel_program_needs("met mh { m_new ~ Normal(m, 1) }", &needs, NULL)) abort();
    return funnel_model_density(model, FUNNEL_UNCONSTRAINED, needs, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const funnel_density *target;
    if (!target) target = make_target();
    char *text;
    /* With a brace, the bytes could add operations that take for ever. */
    if (memchr(bytes, '}', size) || asprintf(&text, "met mh { %.*s }", (int)size, bytes) < 0) return -1;
    funnel_error error;
    funnel_program *program = funnel_program_new(target, text, &error);
    for (int i = 0; program && i < ITERATIONS; i++) funnel_program_iterate(program, &error);
    funnel_program_free(program);
    free(text);
    return 0;
}
