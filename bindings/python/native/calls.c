/* Counts the calls of Python functions, through the interpreter's hook for profilers. */
#include "runtimes/cpython/module/watch.h" /* first, since it configures Python.h */

#include "inprocess/client/link.h"
#include "native.h"

static bool counting;

static PyThreadState *first_thread(void) {
    return PyInterpreterState_ThreadHead(PyInterpreterState_Get());
}

static void set_hooks(Py_tracefunc hook) {
#if PY_MINOR_VERSION == 11
    /* An audit hook may let other threads end meanwhile, so the list is read afresh for each. */
    for (PyThreadState *thread = first_thread(); thread;) {
        bool is_set = thread->c_profilefunc == hook;
        if (!is_set && _PyEval_SetProfile(thread, hook, NULL))
            return;
        thread = is_set ? PyThreadState_Next(thread) : first_thread();
    }
#else
    PyEval_SetProfileAllThreads(hook, NULL);
#endif
}

static bool has_other_profiler(void) {
    for (PyThreadState *thread = first_thread(); thread; thread = PyThreadState_Next(thread))
        if (thread->c_profilefunc && thread->c_profilefunc != jd_count_call_in_python)
            return true;
    return false;
}

static PyObject *count_calls(PyObject *module, PyObject *wanted) {
    (void)module;
    if (wanted == Py_True && (!watch_prepare_counting(jd_core()) || has_other_profiler()))
        return PyErr_Format(PyExc_RuntimeError, "calls cannot be counted while another profiler is set");
    counting = wanted == Py_True;
    set_hooks(counting ? jd_count_call_in_python : NULL);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *counts_whole_run(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return PyBool_FromLong(watch_counts_whole_run());
}

/* For threading.setprofile: a new thread's first event comes here, and the rest take the short way. */
static PyObject *adopt_thread(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *frame, *argument;
    const char *event;
    if (!PyArg_ParseTuple(arguments, "O!sO", &PyFrame_Type, &frame, &event, &argument))
        return NULL;
    PyEval_SetProfile(counting ? jd_count_call_in_python : NULL, NULL);
    if (counting && !strcmp(event, "call"))
        jd_count_call_in_python(NULL, (PyFrameObject *)frame, PyTrace_CALL, NULL);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"count_calls", count_calls, METH_O, NULL},
    {"counts_whole_run", counts_whole_run, METH_NOARGS, NULL},
    {"adopt_thread", adopt_thread, METH_VARARGS, NULL},
    {0},
};

int native_add_calls(PyObject *module) {
    return PyModule_AddFunctions(module, functions);
}
