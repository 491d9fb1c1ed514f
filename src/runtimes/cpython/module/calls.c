/* Counts a call of a Python function. whole_run.c and judder.profile each have the interpreter call this. */
#include "runtimes/cpython/module/watch.h"

#if PY_MINOR_VERSION == 11
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#define PyUnstable_Code_GetExtra _PyCode_GetExtra
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#endif

static const struct jd_core *core;
static Py_ssize_t site_index = -1; /* of the place in each code object that keeps 1 + its site's id */

bool watch_prepare_counting(const struct jd_core *given) {
    core = given;
    core->calls->gate();
    if (site_index < 0)
        site_index = PyUnstable_Eval_RequestCodeExtraIndex(NULL);
    return site_index >= 0;
}

static uint32_t make_site(PyCodeObject *code) {
    PyObject *name = PyUnicode_AsEncodedString(code->co_qualname, "utf-8", "backslashreplace");
    PyObject *file = name ? PyUnicode_AsEncodedString(code->co_filename, "utf-8", "backslashreplace") : NULL;
    uint32_t site = 0;
    if (file) {
        site = core->runtime->site(PyBytes_AS_STRING(name), PyBytes_AS_STRING(file), (uint32_t)code->co_firstlineno);
        PyUnstable_Code_SetExtra((PyObject *)code, site_index, (void *)((uintptr_t)site + 1));
    }
    Py_XDECREF(name);
    Py_XDECREF(file);
    PyErr_Clear();
    return site;
}

void jd_count_call_of_code(PyCodeObject *code) {
    void *kept = NULL;
    PyUnstable_Code_GetExtra((PyObject *)code, site_index, &kept);
    core->calls->count(JD_CALL_SITE | (kept ? (uint32_t)((uintptr_t)kept - 1) : make_site(code)));
}

int jd_count_call_in_python(PyObject *unused, PyFrameObject *frame, int event, PyObject *argument) {
    (void)unused, (void)argument;
    if (event != PyTrace_CALL)
        return 0;
    PyCodeObject *code = PyFrame_GetCode(frame);
    /* A generator or a coroutine that goes on, or is closed before its start, is announced as a call too. */
    if (PyFrame_GetLasti(frame) / 2 == code->_co_firsttraceable)
        jd_count_call_of_code(code);
    Py_DECREF(code);
    return 0;
}
