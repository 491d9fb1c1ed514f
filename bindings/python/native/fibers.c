/* Fibers. judder/_fibers.py gives them their class. */
#include "native.h"

static PyObject *fiber_name(PyObject *module, PyObject *arguments) {
    (void)module;
    uint32_t fiber, roles;
    const char *name;
    int priority;
    if (!PyArg_ParseTuple(arguments, "O&siO&", native_to_word, &fiber, &name, &priority, native_to_word, &roles))
        return NULL;
    jd_fiber_name(fiber, name, priority, roles);
    Py_RETURN_NONE;
}

static PyObject *fiber_end(PyObject *module, PyObject *handle) {
    (void)module;
    uint32_t fiber;
    if (!native_to_word(handle, &fiber))
        return NULL;
    jd_fiber_end(fiber);
    Py_RETURN_NONE;
}

static PyObject *with_two_words(void (*function)(uint32_t, uint32_t), PyObject *arguments) {
    uint32_t first, second;
    if (!PyArg_ParseTuple(arguments, "O&O&", native_to_word, &first, native_to_word, &second))
        return NULL;
    function(first, second);
    Py_RETURN_NONE;
}

static PyObject *fiber_state(PyObject *module, PyObject *arguments) {
    (void)module;
    return with_two_words(jd_fiber_state, arguments);
}

static PyObject *fiber_wake(PyObject *module, PyObject *arguments) {
    (void)module;
    return with_two_words(jd_fiber_wake, arguments);
}

static PyObject *declare_state(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"name", "wait", NULL};
    const char *name;
    int is_wait = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "s|$p:declare_state", names, &name, &is_wait))
        return NULL;
    return PyLong_FromUnsignedLong(jd_fiber_declare_state(name, is_wait));
}

static PyMethodDef functions[] = {
    {"fiber_name", fiber_name, METH_VARARGS, NULL},
    {"fiber_end", fiber_end, METH_O, NULL},
    {"fiber_state", fiber_state, METH_VARARGS, NULL},
    {"fiber_wake", fiber_wake, METH_VARARGS, NULL},
    {"declare_state", METHOD(declare_state), METH_VARARGS | METH_KEYWORDS,
     "declare_state(name, *, wait=False)\n--\n\nReturn a state of the program's own, for Fiber.set_state."},
    {0},
};

int native_add_fibers(PyObject *module) {
    return PyModule_AddFunctions(module, functions);
}
