/* Statistics. judder/_statistics.py gives each kind its class. */
#include "native.h" /* first, since it configures Python.h */

#include "inprocess/client/link.h"

struct statistic {
    PyObject base;
    struct jd_stat handle;
    int kind;
};

static int define(PyObject *self, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    struct statistic *statistic = (struct statistic *)self;
    const char *set, *name, *description;
    if (!PyArg_ParseTuple(arguments, "izss", &statistic->kind, &set, &name, &description))
        return -1;
    int result = jd_stat_define(&statistic->handle, (enum jd_stat_kind)statistic->kind, set, name, description);
    if (result == -EEXIST)
        PyErr_Format(PyExc_ValueError, "%s is already a statistic of another kind", name);
    else if (result)
        native_result(result, "a statistic's name is letters, digits, '_' and '-', up to 79 bytes with its set's");
    return result ? -1 : 0;
}

static PyObject *add(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    struct statistic *statistic = (struct statistic *)self;
    if (count > 1)
        return PyErr_Format(PyExc_TypeError, "a statistic takes one number");
    long long amount = count ? PyLong_AsLongLong(arguments[0]) : 1;
    if (amount < 0 && PyErr_Occurred())
        return NULL;
    if (amount < 0 && statistic->kind != JD_STAT_GAUGE)
        return PyErr_Format(PyExc_ValueError, "only a gauge takes a negative number");
    jd_stat_record(&statistic->handle, (uint64_t)amount); /* which, unlike the inline path, notices a removal */
    Py_RETURN_NONE;
}

/* Takes a gauge's level, or the total of a sum. */
static PyObject *set(PyObject *self, PyObject *number) {
    long long level = PyLong_AsLongLong(number);
    if (level < 0 && PyErr_Occurred())
        return NULL;
    jd_core()->statistics->give(((struct statistic *)self)->handle.number_, level);
    Py_RETURN_NONE;
}

static PyTypeObject statistic_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "judder._native.Statistic",
    .tp_basicsize = sizeof(struct statistic),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = PyType_GenericNew,
    .tp_init = define,
    .tp_methods = (PyMethodDef[]){{"add", METHOD(add), METH_FASTCALL, NULL}, {"set", set, METH_O, NULL}, {0}},
};

static int print_line(FILE *out, const void *set_name) {
    return jd_stats_write(out, set_name, JD_STATS_LINE);
}

static int print_json(FILE *out, const void *set_name) {
    return jd_stats_write(out, set_name, JD_STATS_JSON);
}

static PyObject *format_stats(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *set_name;
    int as_json;
    if (!PyArg_ParseTuple(arguments, "zp", &set_name, &as_json))
        return NULL;
    return native_capture(as_json ? print_json : print_line, set_name);
}

/* It lets go of the interpreter lock, since a callback of native code may need that. */
static PyObject *change_set(int (*change)(const char *), const char *format, PyObject *arguments) {
    const char *set_name;
    if (!PyArg_ParseTuple(arguments, format, &set_name))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    int result = change(set_name);
    PyEval_RestoreThread(thread);
    return native_result(result, "a set's name is letters, digits, '_' and '-'");
}

static PyObject *reset_stats(PyObject *module, PyObject *arguments) {
    (void)module;
    return change_set(jd_stats_reset, "z:reset_stats", arguments);
}

static PyObject *remove_stats(PyObject *module, PyObject *arguments) {
    (void)module;
    return change_set(jd_stats_remove, "s:remove_stats", arguments);
}

static PyMethodDef functions[] = {
    {"format_stats", format_stats, METH_VARARGS, NULL},
    {"reset_stats", reset_stats, METH_VARARGS, NULL},
    {"remove_stats", remove_stats, METH_VARARGS, NULL},
    {0},
};

int native_add_statistics(PyObject *module) {
    return PyModule_AddType(module, &statistic_type) ? -1 : PyModule_AddFunctions(module, functions);
}
