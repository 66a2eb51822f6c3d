#include "tools/python/core/core.h"

static PyObject *model_error;

PyObject *core_raise(const funnel_error *error) {
    PyObject *const types[] = {
        [FUNNEL_OK] = PyExc_SystemError,       [FUNNEL_BAD_INPUT] = model_error,
        [FUNNEL_BAD_USAGE] = PyExc_ValueError, [FUNNEL_NO_MEMORY] = PyExc_MemoryError,
        [FUNNEL_IO_ERROR] = PyExc_OSError,
    };
    return PyErr_Format(types[error->status], "%s", error->message);
}

bool core_doubles(PyObject *array, Py_ssize_t count, int flags, Py_buffer *view) {
    if (PyObject_GetBuffer(array, view, flags | PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0) return false;
    if (strcmp(view->format, "d") != 0)
        PyErr_SetString(PyExc_TypeError, "expected an aligned array of float64");
    else if (count >= 0 && view->len / view->itemsize != count)
        PyErr_Format(PyExc_ValueError, "expected %zd numbers, but got %zd", count,
                     view->len / view->itemsize);
    else
        return true;
    return false;
}

PyObject *core_strings(const char *const *strings, size_t count) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = PyUnicode_FromFormat("%s", strings[i]);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "funnel._core", .m_size = -1};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    model_error = PyErr_NewExceptionWithDoc("funnel.ModelError", "A mistake in a model or its data.",
                                            PyExc_ValueError, NULL);
    PyObject *module = model_error ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddObjectRef(module, "ModelError", model_error) ||
                   PyModule_AddStringConstant(module, "VERSION", FUNNEL_VERSION) ||
                   PyModule_AddStringConstant(module, "EVIDENCE_METHODS", FUNNEL_EVIDENCE_METHODS) ||
                   PyModule_AddFunctions(module, core_model_methods) ||
                   PyModule_AddFunctions(module, core_evaluator_methods) ||
                   PyModule_AddFunctions(module, core_sample_methods)))
        Py_CLEAR(module);
    return module;
}
