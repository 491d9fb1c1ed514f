/* Counts the calls of Python functions, through the interpreter's hook for profilers. */
#include "native.h"

#if PY_MINOR_VERSION == 11
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#define PyUnstable_Code_GetExtra _PyCode_GetExtra
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#endif

static Py_ssize_t site_index = -1; /* of the place in each code object that keeps its site's id */
static bool counting;

static void count_first_call(PyCodeObject *code) {
    PyObject *name = native_encode(code->co_qualname);
    PyObject *file = name ? native_encode(code->co_filename) : NULL;
    if (file) {
        struct jd_site site = {0, (uint32_t)code->co_firstlineno, PyBytes_AS_STRING(name), PyBytes_AS_STRING(file)};
        jd_profile_count_call(&site);
        PyUnstable_Code_SetExtra((PyObject *)code, site_index, (void *)(uintptr_t)site.id);
    }
    Py_XDECREF(name);
    Py_XDECREF(file);
    PyErr_Clear();
}

/* The recorder knows the cost of counting by the start of this name. */
static int jd_count_call_in_python(PyObject *unused, PyFrameObject *frame, int event, PyObject *argument) {
    (void)unused, (void)argument;
    if (event != PyTrace_CALL)
        return 0;
    PyCodeObject *code = PyFrame_GetCode(frame);
    void *id = NULL;
    /* A generator or a coroutine that goes on is announced as a call too. */
    if (PyFrame_GetLasti(frame) / 2 <= code->_co_firsttraceable) {
        PyUnstable_Code_GetExtra((PyObject *)code, site_index, &id);
        if (id)
            jd_profile_count_call(&(struct jd_site){.id = (uint32_t)(uintptr_t)id});
        else
            count_first_call(code);
    }
    Py_DECREF(code);
    return 0;
}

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
    if (site_index < 0)
        site_index = PyUnstable_Eval_RequestCodeExtraIndex(NULL);
    if (wanted == Py_True && (site_index < 0 || has_other_profiler()))
        return PyErr_Format(PyExc_RuntimeError, "calls cannot be counted while another profiler is set");
    counting = wanted == Py_True;
    set_hooks(counting ? jd_count_call_in_python : NULL);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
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
    {"adopt_thread", adopt_thread, METH_VARARGS, NULL},
    {0},
};

int native_add_calls(PyObject *module) {
    return PyModule_AddFunctions(module, functions);
}
