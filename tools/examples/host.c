/* Samples the funnel from C:  cc host.c $(pkg-config --cflags --libs funnel) */
#include <funnel.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    const char *text = "v ~ Normal(0, 3^2); x[1:9] ~ Normal(0, Exp(v))";
    funnel_sample_options options = {.seed = 1};
    funnel_error error;

    funnel_model *model = funnel_model_new(text, strlen(text), NULL, NULL, &error);
    funnel_fit *fit = model ? funnel_model_sample(model, &options, &error) : NULL;
    funnel_model_free(model);
    if (!fit) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    for (size_t i = 0; i < fit->value_count; i++)
        printf("%-5s mean %8.3f  sd %8.3f\n", fit->names[i], fit->summaries[i].mean, fit->summaries[i].sd);
    for (size_t i = 0; i < fit->verdict.problem_count; i++) puts(fit->verdict.problems[i]);

    int status = fit->verdict.trusted ? 0 : 3;
    funnel_fit_free(fit);
    return status;
}
