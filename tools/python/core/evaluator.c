/* Evaluators. Each function takes the evaluator and then arrays, of which it fills the last. */
#include "tools/python/core/core.h"

static const char evaluator_tag[] = "funnel.evaluator";

/* The capsule's context keeps the model alive. */
static void free_evaluator(PyObject *capsule) {
    funnel_evaluator_free(PyCapsule_GetPointer(capsule, evaluator_tag));
    Py_DecRef(PyCapsule_GetContext(capsule));
}

static PyObject *evaluator_new(PyObject *Py_UNUSED(module), PyObject *owner) {
    const funnel_model *model = core_model(owner);
    if (!model) return NULL;
    funnel_error error;
    PyThreadState *thread = PyEval_SaveThread();
    funnel_evaluator *evaluator = funnel_evaluator_new(model, FUNNEL_UNCONSTRAINED, &error);
    PyEval_RestoreThread(thread);
    PyObject *capsule =
        evaluator ? PyCapsule_New(evaluator, evaluator_tag, free_evaluator) : core_raise(&error);
    if (capsule)
        PyCapsule_SetContext(capsule, Py_NewRef(owner));
    else
        funnel_evaluator_free(evaluator);
    return capsule;
}

static PyObject *evaluator_seed(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule;
    unsigned long long seed;
    if (!PyArg_ParseTuple(arguments, "OK", &capsule, &seed)) return NULL;
    funnel_evaluator *evaluator = PyCapsule_GetPointer(capsule, evaluator_tag);
    if (!evaluator) return NULL;
    funnel_evaluator_seed(evaluator, seed);
    Py_RETURN_NONE;
}

enum { MAX_ARRAYS = 3 };

/* What one row of an array holds. */
typedef enum { NO_ARRAY, POINT, GRADIENT, PARAMETERS, VALUES, NUMBER } Row;

typedef struct {
    funnel_evaluator *evaluator;
    size_t rows, widths[MAX_ARRAYS];
    double *arrays[MAX_ARRAYS];
    const double *result; /* to return as bytes */
    size_t result_count;
    funnel_error error;
} Call;

typedef struct {
    Row rows[MAX_ARRAYS];
    int inputs;
    funnel_status (*run)(Call *call);
} Operation;

static size_t row_width(Row row, PyObject *capsule, const funnel_evaluator *evaluator) {
    switch (row) {
    case POINT: return funnel_evaluator_point_size(evaluator);
    case GRADIENT: return funnel_evaluator_gradient_size(evaluator);
    case PARAMETERS: return funnel_model_parameter_count(core_model(PyCapsule_GetContext(capsule)));
    case VALUES: return funnel_model_value_count(core_model(PyCapsule_GetContext(capsule)));
    case NO_ARRAY:
    case NUMBER: break;
    }
    return 1;
}

/* The first array gives the number of rows: its last axis is one row. */
static bool count_rows(const Py_buffer *view, size_t width, size_t *rows) {
    Py_ssize_t last = view->ndim ? view->shape[view->ndim - 1] : 1;
    *rows = 1;
    for (int axis = 0; axis + 1 < view->ndim; axis++) *rows *= view->shape[axis];
    if ((size_t)last != width)
        PyErr_Format(PyExc_ValueError, "a point of this model has %zu numbers, not %zd", width, last);
    return (size_t)last == width;
}

static PyObject *perform(const Operation *operation, PyObject *const *arguments, Py_ssize_t count) {
    int arrays = 0;
    while (arrays < MAX_ARRAYS && operation->rows[arrays]) arrays++;
    if (count != 1 + arrays)
        return PyErr_Format(PyExc_TypeError, "expected an evaluator and %d arrays", arrays);
    Call call; /* not zeroed, because its error is large */
    call.evaluator = PyCapsule_GetPointer(arguments[0], evaluator_tag);
    call.result = NULL;
    call.rows = 0;
    Py_buffer views[MAX_ARRAYS] = {0};
    bool ready = call.evaluator != NULL;
    for (int i = 0; ready && i < arrays; i++) {
        call.widths[i] = row_width(operation->rows[i], arguments[0], call.evaluator);
        Py_ssize_t size = i ? (Py_ssize_t)(call.rows * call.widths[i]) : -1;
        ready = core_doubles(arguments[1 + i], size, i < operation->inputs ? 0 : PyBUF_WRITABLE, &views[i]) &&
                (i || count_rows(&views[0], call.widths[0], &call.rows));
        call.arrays[i] = views[i].buf;
    }
    PyObject *result = NULL;
    if (ready) {
        PyThreadState *thread = PyEval_SaveThread();
        funnel_status status = operation->run(&call);
        PyEval_RestoreThread(thread);
        if (status)
            core_raise(&call.error);
        else if (call.result)
            result = PyByteArray_FromStringAndSize((const char *)call.result,
                                                   (Py_ssize_t)(call.result_count * sizeof(double)));
        else
            result = Py_NewRef(Py_None);
    }
    for (int i = 0; i < arrays; i++) PyBuffer_Release(&views[i]);
    return result;
}

static double *row_of(const Call *call, int array, size_t row) {
    return call->arrays[array] + row * call->widths[array];
}

static funnel_status run_log_density(Call *call) {
    return funnel_log_densities(call->evaluator, call->rows, call->arrays[0], call->arrays[1], NULL,
                                &call->error);
}

static funnel_status run_log_density_gradient(Call *call) {
    return funnel_log_densities(call->evaluator, call->rows, call->arrays[0], call->arrays[1],
                                call->arrays[2], &call->error);
}

static funnel_status run_gradient(Call *call) {
    for (size_t i = 0; i < call->rows; i++)
        funnel_log_density_gradient(call->evaluator, row_of(call, 0, i), row_of(call, 1, i));
    return FUNNEL_OK;
}

static funnel_status run_hessian_vector(Call *call) {
    funnel_status status = FUNNEL_OK;
    for (size_t i = 0; !status && i < call->rows; i++)
        status = funnel_hessian_vector(call->evaluator, row_of(call, 0, i), row_of(call, 1, i),
                                       row_of(call, 2, i), &call->error);
    return status;
}

static funnel_status run_constrain(Call *call) {
    for (size_t i = 0; i < call->rows; i++)
        funnel_constrain(call->evaluator, row_of(call, 0, i), row_of(call, 1, i));
    return FUNNEL_OK;
}

static funnel_status run_unconstrain(Call *call) {
    funnel_status status = FUNNEL_OK;
    for (size_t i = 0; !status && i < call->rows; i++)
        status = funnel_unconstrain(call->evaluator, row_of(call, 0, i), row_of(call, 1, i), &call->error);
    return status;
}

static funnel_status run_simulate_prior(Call *call) {
    funnel_status status = FUNNEL_OK;
    for (size_t i = 0; !status && i < call->rows; i++)
        status = funnel_simulate_prior(call->evaluator, row_of(call, 0, i), &call->error);
    return status;
}

/* Of the last point. */
static funnel_status run_pointwise(Call *call) {
    if (!call->rows) return FUNNEL_OK;
    call->result =
        funnel_pointwise(call->evaluator, row_of(call, 0, call->rows - 1), &call->result_count, &call->error);
    return call->result ? FUNNEL_OK : call->error.status;
}

/* Name, how many of the arrays are inputs, and what their rows hold. */
#define OPERATIONS(X)                                   \
    X(log_density, 1, POINT, NUMBER)                    \
    X(log_density_gradient, 1, POINT, NUMBER, GRADIENT) \
    X(gradient, 1, POINT, GRADIENT)                     \
    X(hessian_vector, 2, POINT, GRADIENT, GRADIENT)     \
    X(constrain, 1, POINT, VALUES)                      \
    X(unconstrain, 1, PARAMETERS, POINT)                \
    X(simulate_prior, 0, POINT)                         \
    X(pointwise, 1, POINT)

#define DEFINE(name, inputs, ...)                                                                      \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) { \
        static const Operation operation = {{__VA_ARGS__}, inputs, run_##name};                        \
        return perform(&operation, arguments, count);                                                  \
    }
OPERATIONS(DEFINE)

#define METHOD(name, ...) {#name, (PyCFunction)(void (*)(void))(name), METH_FASTCALL, NULL},
PyMethodDef core_evaluator_methods[] = {
    {"evaluator_new", evaluator_new, METH_O, NULL},
    {"evaluator_seed", evaluator_seed, METH_VARARGS, NULL},
    OPERATIONS(METHOD){0},
};
