/* funnel._core: the C interface as Python functions. Handles are capsules, arrays come in through the buffer
 * protocol, and the GIL is released around every call that computes. _core.pyi has the signatures. */
#pragma once

#define Py_LIMITED_API 0x030B0000 /* one build serves Python 3.11 and later */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "funnel.h"

#include <stdlib.h>
#include <string.h>

/* Raises the exception for the error's status, and returns null. */
PyObject *core_raise(const funnel_error *error);

/* Null, with an exception set, if the object is no such capsule. */
const funnel_model *core_model(PyObject *capsule);

/* Borrows exactly `count` contiguous doubles, or any number if `count` is negative. Release it either way. */
bool core_doubles(PyObject *array, Py_ssize_t count, int flags, Py_buffer *view);

PyObject *core_strings(const char *const *strings, size_t count);

extern PyMethodDef core_model_methods[], core_evaluator_methods[], core_sample_methods[];
