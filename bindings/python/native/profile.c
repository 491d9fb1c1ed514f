/* The profile. judder/profile.py is its face. */
#include "native.h"

static PyObject *start(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    PyThreadState *thread = PyEval_SaveThread();
    int result = jd_profile_start();
    PyEval_RestoreThread(thread);
    return native_result(result, "");
}

static PyObject *stop(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return jd_profile_stop() ? PyErr_Format(PyExc_RuntimeError, "the profile is not running") : Py_NewRef(Py_None);
}

static PyObject *reset(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return jd_profile_reset() ? PyErr_Format(PyExc_RuntimeError, "the profile cannot be reset while it runs")
                              : Py_NewRef(Py_None);
}

static PyObject *is_active(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return PyBool_FromLong(jd_profile_is_active());
}

static PyObject *set_rate(PyObject *module, PyObject *number) {
    (void)module;
    uint32_t hz;
    return native_to_word(number, &hz) ? native_result(jd_profile_set_rate(hz), "the rate must be from 1 to 10000 Hz")
                                       : NULL;
}

static PyObject *rate(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return PyLong_FromUnsignedLong(jd_profile_rate());
}

static PyObject *rows_of(const struct jd_profile *profile) {
    PyObject *rows = PyList_New(profile->function_count);
    for (uint32_t index = 0; rows && index < profile->function_count; index++) {
        const struct jd_profile_function *function = profile->functions[index];
        PyObject *row = Py_BuildValue("yyILLKKI", function->name, function->file, function->line, function->self_ns,
                                      function->total_ns, function->samples, function->calls, function->calls_status);
        if (row)
            PyList_SET_ITEM(rows, index, row);
        else
            Py_CLEAR(rows);
    }
    return rows;
}

static PyObject *read_results(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    struct jd_profile *profile;
    PyThreadState *thread = PyEval_SaveThread();
    int result = jd_profile_read(&profile);
    PyEval_RestoreThread(thread);
    if (result)
        return native_result(result, "");
    PyObject *results = Py_BuildValue("N(LLLKdIN)", rows_of(profile), profile->wall_ns, profile->cpu_ns,
                                      profile->counting_ns, profile->samples, profile->sample_hz,
                                      profile->functions_left_out, PyBool_FromLong(profile->calls_lost));
    jd_profile_free(profile);
    return results;
}

static int print_table(FILE *out, const void *unused) {
    (void)unused;
    return jd_profile_print(out);
}

static PyObject *format_table(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return native_capture(print_table, NULL);
}

static PyMethodDef functions[] = {
    {"profile_start", start, METH_NOARGS, NULL},
    {"profile_stop", stop, METH_NOARGS, NULL},
    {"profile_reset", reset, METH_NOARGS, NULL},
    {"profile_is_active", is_active, METH_NOARGS, NULL},
    {"profile_set_rate", set_rate, METH_O, NULL},
    {"profile_rate", rate, METH_NOARGS, NULL},
    {"profile_read", read_results, METH_NOARGS, NULL},
    {"profile_table", format_table, METH_NOARGS, NULL},
    {0},
};

int native_add_profile(PyObject *module) {
    return PyModule_AddFunctions(module, functions);
}
