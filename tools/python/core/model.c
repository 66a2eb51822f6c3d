/* Data and compiled models. */
#include "tools/python/core/core.h"

static const char data_tag[] = "funnel.data", model_tag[] = "funnel.model";

static PyObject *none_or_raise(funnel_status status, const funnel_error *error) {
    return status ? core_raise(error) : Py_NewRef(Py_None);
}

static int to_data(PyObject *capsule, void *data) {
    return (*(funnel_data **)data = PyCapsule_GetPointer(capsule, data_tag)) != NULL;
}

static void free_data(PyObject *capsule) {
    funnel_data_free(PyCapsule_GetPointer(capsule, data_tag));
}

static PyObject *data_new(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
    funnel_data *data = funnel_data_new();
    PyObject *capsule = data ? PyCapsule_New(data, data_tag, free_data) : PyErr_NoMemory();
    if (!capsule) funnel_data_free(data);
    return capsule;
}

static PyObject *data_read(PyObject *Py_UNUSED(module), PyObject *arguments) {
    funnel_data *data;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O&y", to_data, &data, &path)) return NULL;
    funnel_error error;
    PyThreadState *thread = PyEval_SaveThread();
    funnel_status status = funnel_data_read(data, path, &error);
    PyEval_RestoreThread(thread);
    return none_or_raise(status, &error);
}

static PyObject *data_add(PyObject *Py_UNUSED(module), PyObject *arguments) {
    funnel_data *data;
    const char *name;
    PyObject *array, *result = NULL;
    Py_buffer view = {0};
    if (PyArg_ParseTuple(arguments, "O&sO", to_data, &data, &name, &array) &&
        core_doubles(array, -1, 0, &view)) {
        size_t dims[FUNNEL_MAX_RANK] = {0};
        for (int axis = 0; axis < view.ndim && axis < FUNNEL_MAX_RANK; axis++) dims[axis] = view.shape[axis];
        funnel_error error;
        result = none_or_raise(funnel_data_add(data, name, view.ndim, dims, view.buf, &error), &error);
    }
    PyBuffer_Release(&view);
    return result;
}

static PyObject *data_add_text(PyObject *Py_UNUSED(module), PyObject *arguments) {
    funnel_data *data;
    const char *name;
    PyObject *list;
    if (!PyArg_ParseTuple(arguments, "O&sO!", to_data, &data, &name, &PyList_Type, &list)) return NULL;
    Py_ssize_t count = PyList_Size(list), read = 0;
    const char **cells = PyMem_Calloc(count, sizeof *cells);
    if (!cells) return PyErr_NoMemory();
    while (read < count && PyArg_Parse(PyList_GetItem(list, read), "z", &cells[read])) read++;
    funnel_error error;
    PyObject *result =
        read < count ? NULL : none_or_raise(funnel_data_add_text(data, name, count, cells, &error), &error);
    PyMem_Free(cells);
    return result;
}

const funnel_model *core_model(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, model_tag);
}

/* The capsule's context keeps the data alive. */
static void free_model(PyObject *capsule) {
    funnel_model_free(PyCapsule_GetPointer(capsule, model_tag));
    Py_DecRef(PyCapsule_GetContext(capsule));
}

static PyObject *model_new(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text, *name;
    Py_ssize_t length;
    PyObject *owner;
    funnel_data *data;
    int fbm, interpret;
    if (!PyArg_ParseTuple(arguments, "y#Ospp", &text, &length, &owner, &name, &fbm, &interpret) ||
        !to_data(owner, &data))
        return NULL;
    funnel_model_options options = {
        .file_name = name, .fbm = fbm, .engine = interpret ? FUNNEL_ENGINE_INTERP : FUNNEL_ENGINE_JIT};
    funnel_error error;
    PyThreadState *thread = PyEval_SaveThread();
    funnel_model *model = funnel_model_new(text, length, data, &options, &error);
    PyEval_RestoreThread(thread);
    PyObject *capsule = model ? PyCapsule_New(model, model_tag, free_model) : core_raise(&error);
    if (capsule)
        PyCapsule_SetContext(capsule, Py_NewRef(owner));
    else
        funnel_model_free(model);
    return capsule;
}

static PyObject *describe_variable(const funnel_variable *variable) {
    PyObject *shape = PyTuple_New(variable->rank);
    for (int axis = 0; shape && axis < variable->rank; axis++)
        PyTuple_SetItem(shape, axis, PyLong_FromSize_t(variable->dims[axis]));
    return Py_BuildValue("sNnn", variable->name, shape, (Py_ssize_t)variable->offset,
                         (Py_ssize_t)variable->size);
}

static PyObject *model_layout(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const funnel_model *model = core_model(capsule);
    if (!model) return NULL;
    Py_ssize_t count = (Py_ssize_t)funnel_model_variable_count(model);
    PyObject *variables = PyList_New(count);
    for (Py_ssize_t i = 0; variables && i < count; i++) {
        PyObject *variable = describe_variable(funnel_model_variable(model, i));
        if (!variable || PyList_SetItem(variables, i, variable) < 0) Py_CLEAR(variables);
    }
    return Py_BuildValue("Nnnnn", variables, (Py_ssize_t)funnel_model_dimension(model),
                         (Py_ssize_t)funnel_model_position_size(model),
                         (Py_ssize_t)funnel_model_parameter_count(model),
                         (Py_ssize_t)funnel_model_value_count(model));
}

static PyObject *model_summary(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const funnel_model *model = core_model(capsule);
    if (!model) return NULL;
    funnel_error error;
    char *text = funnel_model_dump(model, FUNNEL_DUMP_SUMMARY, &error);
    PyObject *result = text ? PyUnicode_FromFormat("%s", text) : core_raise(&error);
    free(text);
    return result;
}

static PyObject *read_point(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *out, *result = NULL;
    funnel_data *point;
    if (!PyArg_ParseTuple(arguments, "OO&O", &capsule, to_data, &point, &out)) return NULL;
    const funnel_model *model = core_model(capsule);
    Py_buffer values = {0};
    funnel_error error;
    if (model && core_doubles(out, (Py_ssize_t)funnel_model_parameter_count(model), PyBUF_WRITABLE, &values))
        result = none_or_raise(funnel_model_read_point(model, point, values.buf, &error), &error);
    PyBuffer_Release(&values);
    return result;
}

PyMethodDef core_model_methods[] = {
    {"data_new", data_new, METH_NOARGS, NULL},
    {"data_read", data_read, METH_VARARGS, NULL},
    {"data_add", data_add, METH_VARARGS, NULL},
    {"data_add_text", data_add_text, METH_VARARGS, NULL},
    {"model_new", model_new, METH_VARARGS, NULL},
    {"model_layout", model_layout, METH_O, NULL},
    {"model_summary", model_summary, METH_O, NULL},
    {"read_point", read_point, METH_VARARGS, NULL},
    {0},
};
