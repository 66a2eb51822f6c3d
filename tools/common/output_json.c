#include "tools/common/output_json.h"

#include "tools/common/command.h"

#include <math.h>
#include <string.h>

json_t *output_json_number(double number) {
    if (isfinite(number)) return command_need(json_real(number));
    return command_need(json_string(isnan(number) ? "NaN" : number > 0 ? "Inf" : "-Inf"));
}

json_t *output_json_array(int rank, const size_t *dims, const double *values) {
    if (rank == 0) return output_json_number(*values);
    size_t stride = 1;
    for (int axis = 1; axis < rank; axis++) stride *= dims[axis];
    json_t *array = command_need(json_array());
    for (size_t i = 0; i < dims[0]; i++)
        json_array_append_new(array, output_json_array(rank - 1, dims + 1, values + i * stride));
    return array;
}

static json_t *summary_object(const funnel_summary *summary, const char *label) {
    json_t *(*number)(double) = output_json_number;
    return command_need(json_pack(
        "{so so so so so so so so so ss* ss*}", "mean", number(summary->mean), "sd", number(summary->sd),
        "mcse", number(summary->mcse), "q5", number(summary->q5), "q50", number(summary->q50), "q95",
        number(summary->q95), "rhat", number(summary->rhat), "ess_bulk", number(summary->ess_bulk),
        "ess_tail", number(summary->ess_tail), "undefined", summary->undefined, "label", label));
}

json_t *output_json_fit(const funnel_fit *fit) {
    json_t *variables = command_need(json_object()), *problems = command_need(json_array());
    for (size_t i = 0; i < fit->value_count; i++) {
        const char *label = strcmp(fit->labels[i], fit->names[i]) != 0 ? fit->labels[i] : NULL;
        json_object_set_new(variables, fit->names[i], summary_object(&fit->summaries[i], label));
    }
    for (size_t i = 0; i < fit->verdict.problem_count; i++)
        json_array_append_new(problems, json_string(fit->verdict.problems[i]));
    return command_need(json_pack(
        "{so sb so sb sI sI sI sI sI sI s{sf sf}}", "variables", variables, "trusted", fit->verdict.trusted,
        "problems", problems, "complete", fit->complete, "chains", (json_int_t)fit->chains, "draws",
        (json_int_t)fit->draws, "stride", (json_int_t)(fit->stride ?: 1), "warmup", (json_int_t)fit->warmup,
        "seed", (json_int_t)fit->seed, "gradients", (json_int_t)fit->gradients, "seconds", "warmup",
        fit->seconds.warmup, "sample", fit->seconds.sample));
}

void output_json_print(json_t *object) {
    json_dumpf(command_need(object), stdout, 0);
    putchar('\n');
    json_decref(object);
}
