/* The module itself, and what its parts share. */
#include "runtimes/cpython/module/watch.h" /* first, since it configures Python.h */

#include "inprocess/client/link.h"
#include "native.h"

PyObject *native_result(int result, const char *problem) {
    if (!result)
        Py_RETURN_NONE;
    if (result == -EINVAL || result == -ERANGE || result == -ENAMETOOLONG)
        return PyErr_Format(PyExc_ValueError, "%s", problem);
    errno = -result;
    return PyErr_SetFromErrno(PyExc_OSError);
}

int native_to_word(PyObject *number, void *word) {
    long long value = PyLong_AsLongLong(number);
    if (value < 0 || value > UINT32_MAX) {
        if (!PyErr_Occurred())
            PyErr_Format(PyExc_ValueError, "%lld is not between 0 and 4294967295", value);
        return 0;
    }
    *(uint32_t *)word = (uint32_t)value;
    return 1;
}

PyObject *native_encode(PyObject *text) {
    return PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace");
}

bool native_find_caller(struct native_place *place) {
    PyFrameObject *frame = PyEval_GetFrame();
    PyCodeObject *code = frame ? PyFrame_GetCode(frame) : NULL;
    int line = frame ? PyFrame_GetLineNumber(frame) : 0;
    place->line = line > 0 ? (uint32_t)line : 0;
    place->file = code ? native_encode(code->co_filename) : PyBytes_FromString("");
    place->function = !place->file ? NULL : code ? native_encode(code->co_qualname) : PyBytes_FromString("");
    Py_XDECREF(code);
    if (!place->function)
        native_forget_place(place);
    return place->function;
}

void native_forget_place(struct native_place *place) {
    Py_CLEAR(place->file);
    Py_CLEAR(place->function);
}

PyObject *native_capture(int (*print)(FILE *out, const void *context), const void *context) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return PyErr_NoMemory();
    PyThreadState *thread = PyEval_SaveThread();
    int result = print(out, context);
    PyEval_RestoreThread(thread);
    result = fclose(out) ? -ENOMEM : result;
    PyObject *printed = result ? native_result(result, "") : PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "replace");
    free(text);
    return printed;
}

/* libjudder's state is the process's, so the module has none of its own to keep apart. */
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "judder._native", .m_size = -1};

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    if (!module || PyModule_AddStringConstant(module, "VERSION", JUDDER_VERSION) || native_add_frames(module) ||
        native_add_fibers(module) || native_add_zones(module) || native_add_traces(module) ||
        native_add_statistics(module) || native_add_profile(module) || native_add_calls(module)) {
        Py_XDECREF(module);
        return NULL;
    }
    /* The agent has usually done this. With none, a recorder that attaches still sees collections and frames. */
    if (PyInterpreterState_Get() == PyInterpreterState_Main())
        watch_interpreter(jd_core());
    return module;
}
