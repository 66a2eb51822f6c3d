/* Sampling, and the evidence. */
#include "tools/python/core/core.h"

/* A run's hold on the interpreter, and the exception that stopped it. */
typedef struct {
    PyThreadState *thread;
    PyObject *callback, *exception;
} Watcher;

static PyObject *take_exception(void) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback) PyException_SetTraceback(value, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return value;
}

static bool watch(void *context, const funnel_progress *progress) {
    Watcher *watcher = context;
    if (watcher->exception) return false;
    PyEval_RestoreThread(watcher->thread);
    PyObject *answer = NULL;
    if (PyErr_CheckSignals() == 0)
        answer = watcher->callback == Py_None
                     ? Py_NewRef(Py_None)
                     : PyObject_CallFunction(watcher->callback, "snn",
                                             progress->warming_up ? "warmup" : "sampling",
                                             (Py_ssize_t)progress->done, (Py_ssize_t)progress->planned);
    if (!answer) watcher->exception = take_exception();
    bool go_on = answer && answer != Py_False;
    Py_XDECREF(answer);
    watcher->thread = PyEval_SaveThread();
    return go_on;
}

static PyObject *copy_rows(const funnel_fit *fit) {
    size_t bytes = fit->draws * fit->column_count * sizeof(double);
    PyObject *rows = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(fit->chains * bytes));
    for (size_t chain = 0; rows && bytes && chain < fit->chains; chain++)
        memcpy(PyByteArray_AsString(rows) + chain * bytes, fit->rows[chain], bytes);
    return rows;
}

static PyObject *copy_summaries(const funnel_fit *fit) {
    PyObject *list = PyList_New((Py_ssize_t)fit->value_count);
    for (size_t i = 0; list && i < fit->value_count; i++) {
        const funnel_summary *s = &fit->summaries[i];
        PyObject *row = Py_BuildValue("ddddddddd", s->mean, s->mcse, s->sd, s->q5, s->q50, s->q95,
                                      s->ess_bulk, s->ess_tail, s->rhat);
        if (!row || PyList_SetItem(list, (Py_ssize_t)i, row) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *copy_fit(const funnel_fit *fit, PyObject *exception) {
    return Py_BuildValue(
        "{sN s(nnn) sN sN sN sN sN sN sK sK s(dd) sO}", "rows", copy_rows(fit), "shape",
        (Py_ssize_t)fit->chains, (Py_ssize_t)fit->draws, (Py_ssize_t)fit->column_count, "names",
        core_strings(fit->names, fit->column_count), "labels", core_strings(fit->labels, fit->column_count),
        "summaries", copy_summaries(fit), "problems",
        core_strings((const char *const *)fit->verdict.problems, fit->verdict.problem_count), "trusted",
        PyBool_FromLong(fit->verdict.trusted), "complete", PyBool_FromLong(fit->complete), "seed",
        (unsigned long long)fit->seed, "gradients", (unsigned long long)fit->gradients, "seconds",
        fit->seconds.warmup, fit->seconds.sample, "stopped_by", exception ? exception : Py_None);
}

static PyObject *run(const funnel_model *model, funnel_sample_options options, PyObject *callback) {
    Watcher watcher = {.callback = callback};
    options.progress = watch;
    options.progress_context = &watcher;
    funnel_error error;
    watcher.thread = PyEval_SaveThread();
    funnel_fit *fit = funnel_model_sample(model, &options, &error);
    PyEval_RestoreThread(watcher.thread);
    PyObject *result = fit ? copy_fit(fit, watcher.exception) : core_raise(&error);
    Py_XDECREF(watcher.exception);
    funnel_fit_free(fit);
    return result;
}

static int to_size(PyObject *number, void *size) {
    PyObject *whole = PyNumber_Index(number);
    if (whole) *(size_t *)size = PyLong_AsSize_t(whole);
    Py_XDECREF(whole);
    return !PyErr_Occurred();
}

static PyObject *sample(PyObject *Py_UNUSED(module), PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"model", "chains",  "draws",   "warmup", "skip_warmup", "thin",     "ess",
                            "seed",  "threads", "sampler", "keep",   "init",        "progress", NULL};
    funnel_sample_options options = {0};
    PyObject *capsule, *init, *callback, *result = NULL;
    size_t seed;
    int skip_warmup;
    if (!PyArg_ParseTupleAndKeywords(
            arguments, keywords, "OO&O&O&pO&dO&O&zzOO", names, &capsule, to_size, &options.chains, to_size,
            &options.draws, to_size, &options.warmup, &skip_warmup, to_size, &options.thin, &options.ess,
            to_size, &seed, to_size, &options.threads, &options.sampler, &options.keep, &init, &callback))
        return NULL;
    options.seed = seed;
    if (skip_warmup) options.warmup = FUNNEL_NO_WARMUP;
    const funnel_model *model = core_model(capsule);
    Py_buffer start = {0};
    if (model &&
        (init == Py_None || core_doubles(init, (Py_ssize_t)funnel_model_parameter_count(model), 0, &start))) {
        options.init = start.buf;
        result = run(model, options, callback);
    }
    PyBuffer_Release(&start);
    return result;
}

static PyObject *evidence(PyObject *Py_UNUSED(module), PyObject *arguments) {
    funnel_evidence_options options = {0};
    PyObject *capsule;
    int method;
    size_t seed;
    if (!PyArg_ParseTuple(arguments, "OidO&O&", &capsule, &method, &options.wanted_se, to_size, &seed,
                          to_size, &options.threads))
        return NULL;
    const funnel_model *model = core_model(capsule);
    if (!model) return NULL;
    options.method = (funnel_evidence_method)method;
    options.seed = seed;
    funnel_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const funnel_density *density =
        funnel_model_density(model, FUNNEL_NON_CENTRED, FUNNEL_EVIDENCE_NEEDS, &error);
    funnel_evidence *found = density ? funnel_evidence_new(density, &options, &error) : NULL;
    PyEval_RestoreThread(thread);
    if (!found) return core_raise(&error);
    funnel_estimate best = found->result;
    PyObject *result = Py_BuildValue("ddsz", best.log_evidence, best.se, best.method, best.problem);
    funnel_evidence_free(found);
    return result;
}

PyMethodDef core_sample_methods[] = {
    {"evidence", evidence, METH_VARARGS, NULL},
    {"sample", (PyCFunction)(void (*)(void))sample, METH_VARARGS | METH_KEYWORDS, NULL},
    {0},
};
