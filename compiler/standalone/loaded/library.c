/* Loading the model, and its names. */
#include "compiler/standalone/loaded/library.h"

#include "runtime/data/source.h"
#include "runtime/support/error.h"

#include <stdlib.h>
#include <string.h>

const int bs_major_version = 2, bs_minor_version = 9, bs_patch_version = 0;

static Loan *loan_new(bs_model *model, Jacobian jacobian, funnel_error *error) {
    if (!model->models[jacobian])
        model->models[jacobian] = image_model(precompiled_image, model->data, jacobian, error);
    funnel_evaluator *evaluator =
        model->models[jacobian] ? funnel_evaluator_new(model->models[jacobian], FUNNEL_UNCONSTRAINED, error)
                                : NULL;
    if (!evaluator) return NULL;
    Loan *loan = calloc(1, sizeof *loan + (model->value_count + model->dimension) * sizeof *loan->scratch);
    if (loan) {
        *loan = (Loan){.jacobian = jacobian, .evaluator = evaluator};
    } else {
        funnel_evaluator_free(evaluator);
        error_no_memory(error);
    }
    return loan;
}

Loan *library_borrow(bs_model *model, Jacobian jacobian, funnel_error *error) {
    pthread_mutex_lock(&model->lock);
    Loan *loan = model->idle[jacobian] ? model->idle[jacobian] : loan_new(model, jacobian, error);
    if (loan) model->idle[jacobian] = loan->next;
    pthread_mutex_unlock(&model->lock);
    return loan;
}

int library_finish(bs_model *model, Loan *loan, funnel_status status, const funnel_error *error,
                   char **message) {
    if (loan) {
        pthread_mutex_lock(&model->lock);
        loan->next = model->idle[loan->jacobian];
        model->idle[loan->jacobian] = loan;
        pthread_mutex_unlock(&model->lock);
    }
    if (status && message) *message = strdup(error->message);
    return status ? -1 : 0;
}

static funnel_status read_json(funnel_data *data, const char *json, funnel_error *error) {
    const char *extension = strrchr(json, '.');
    bool is_file = extension && !strcmp(extension, ".json");
    DataFile file = {.path = is_file ? json : "the JSON text",
                     .stream = is_file ? fopen(json, "rbe") : fmemopen((char *)json, strlen(json), "r")};
    if (!file.stream) return error_set(error, FUNNEL_IO_ERROR, "cannot read %s: %m", file.path);
    DataSource source = {0};
    funnel_status status = json_read(&file, &source, error);
    fclose(file.stream);
    if (!status) status = dataset_adopt(data, file.path, &source, error);
    source_clear(&source);
    return status;
}

funnel_data *library_read_json(const char *json, funnel_error *error) {
    funnel_data *data = funnel_data_new();
    funnel_status status = !data           ? error_no_memory(error)
                           : json && *json ? read_json(data, json, error)
                                           : FUNNEL_OK;
    if (!status) return data;
    funnel_data_free(data);
    return NULL;
}

static bool same_array(const DataArray *a, const DataArray *b) {
    if (a->problem || a->size != b->size || a->label_count != b->label_count) return false;
    if ((a->rank > 1 || b->rank > 1) && a->size &&
        (a->rank != b->rank || memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) != 0))
        return false;
    for (size_t i = 0; i < a->label_count; i++)
        if (strcmp(a->labels[i], b->labels[i]) != 0) return false;
    for (size_t i = 0; i < a->size; i++)
        if (a->values[i] != b->values[i] && !(isnan(a->values[i]) && isnan(b->values[i]))) return false;
    return true;
}

/* Names that the model does not read, such as the sizes that Stan needs, may come along with those that it
 * does. */
static funnel_status compare_data(const funnel_data *given, const funnel_data *built_in,
                                  funnel_error *error) {
    static const char hint[] = "hint: give no data, or run mcmc-compile again with the new data";
    size_t shared = 0;
    for (size_t i = 0; i < dataset_count(given); i++) {
        const DataArray *array = dataset_array(given, i), *own = dataset_find(built_in, array->name);
        if (own && !same_array(array, own))
            return error_set(error, FUNNEL_BAD_INPUT,
                             "\"%s\" differs from the data built into this library\n%s", array->name, hint);
        shared += own != NULL;
    }
    if (shared || !dataset_count(given)) return FUNNEL_OK;
    return error_set(error, FUNNEL_BAD_INPUT, "the model reads none of the given data\n%s", hint);
}

/* b[2,3] is b.2.3 */
static void add_stan_name(Text *list, const char *name) {
    if (list->length) text_add(list, ",");
    for (; *name; name++)
        if (*name != ']') text_add(list, "%c", *name == '[' || *name == ',' ? '.' : *name);
}

static size_t row_major_place(const funnel_variable *variable, size_t column_major_place) {
    size_t place = 0;
    for (int axis = 0; axis < variable->rank; axis++) {
        place = place * variable->dims[axis] + column_major_place % variable->dims[axis];
        column_major_place /= variable->dims[axis];
    }
    return variable->offset + place;
}

static char *list_values(bs_model *model, size_t count) {
    const funnel_model *own = model->models[WITH_JACOBIAN];
    Text list = {0};
    for (size_t v = 0; v < funnel_model_variable_count(own); v++) {
        const funnel_variable *variable = funnel_model_variable(own, v);
        for (size_t i = 0; i < variable->size && variable->offset < count; i++) {
            model->order[variable->offset + i] = row_major_place(variable, i);
            add_stan_name(&list, funnel_model_value_name(own, model->order[variable->offset + i]));
        }
    }
    return text_release(&list);
}

/* A coordinate is named after the value that it stands for, and shares that value's label. */
static char *list_coordinates(const funnel_model *own) {
    Text list = {0};
    for (size_t i = 0, coordinate = 0; i < own->value_count && coordinate < own->dimension; i++)
        if (own->coordinate_names[coordinate] == own->value_labels[i]) {
            add_stan_name(&list, own->value_names[i]);
            coordinate++;
        }
    return text_release(&list);
}

static funnel_status describe(bs_model *model, funnel_error *error) {
    const funnel_model *own = model->models[WITH_JACOBIAN];
    model->dimension = funnel_model_dimension(own);
    model->parameter_count = funnel_model_parameter_count(own);
    model->value_count = funnel_model_value_count(own);
    model->order = calloc(model->value_count + 1, sizeof *model->order);
    if (!model->order) return error_no_memory(error);
    const char *file = image_name(precompiled_image);
    model->name = strndup(file, strcspn(file, "."));
    model->parameter_names = list_values(model, model->parameter_count);
    model->value_names = list_values(model, model->value_count);
    model->coordinate_names = list_coordinates(own);
    return model->name && model->parameter_names && model->value_names && model->coordinate_names
               ? FUNNEL_OK
               : error_no_memory(error);
}

static funnel_status load(bs_model *model, const char *json, funnel_error *error) {
    model->data = image_data(precompiled_image, error);
    funnel_data *given = model->data ? library_read_json(json, error) : NULL;
    if (!given) return FUNNEL_BAD_INPUT;
    funnel_status status = compare_data(given, model->data, error);
    funnel_data_free(given);
    if (status) return status;
    model->models[WITH_JACOBIAN] = image_model(precompiled_image, model->data, WITH_JACOBIAN, error);
    return model->models[WITH_JACOBIAN] ? describe(model, error) : FUNNEL_BAD_INPUT;
}

bs_model *bs_model_construct(const char *data, unsigned seed, char **message) {
    (void)seed;
    funnel_error error;
    bs_model *model = calloc(1, sizeof *model);
    if (model) pthread_mutex_init(&model->lock, NULL);
    funnel_status status = model ? load(model, data, &error) : error_no_memory(&error);
    if (!library_finish(model, NULL, status, &error, message)) return model;
    bs_model_destruct(model);
    return NULL;
}

void bs_model_destruct(bs_model *model) {
    if (!model) return;
    for (int i = 0; i < JACOBIAN_CHOICES; i++) {
        for (Loan *loan = model->idle[i], *next; loan; loan = next) {
            next = loan->next;
            funnel_evaluator_free(loan->evaluator);
            free(loan);
        }
        funnel_model_free(model->models[i]);
    }
    funnel_data_free(model->data);
    pthread_mutex_destroy(&model->lock);
    free(model->order);
    free(model->name);
    free(model->parameter_names);
    free(model->value_names);
    free(model->coordinate_names);
    free(model);
}

void bs_free_error_msg(char *message) {
    free(message);
}

/* A model never prints. */
int bs_set_print_callback(void (*print)(const char *text, size_t length), char **message) {
    (void)print, (void)message;
    return 0;
}

const char *bs_name(const bs_model *model) {
    return model->name;
}

/* Clients look for STAN_THREADS before they share a model between threads. */
const char *bs_model_info(const bs_model *model) {
    (void)model;
    return "Funnel " FUNNEL_VERSION "\nSTAN_THREADS=true\n";
}

const char *bs_param_names(const bs_model *model, bool transformed, bool generated) {
    (void)transformed;
    return generated ? model->value_names : model->parameter_names;
}

const char *bs_param_unc_names(const bs_model *model) {
    return model->coordinate_names;
}

int bs_param_num(const bs_model *model, bool transformed, bool generated) {
    (void)transformed;
    return (int)(generated ? model->value_count : model->parameter_count);
}

int bs_param_unc_num(const bs_model *model) {
    return (int)model->dimension;
}
