/* judder._native: libjudder for Python. judder/_native.pyi has the signatures. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <judder.h>
#include <stdbool.h>

/* For a PyMethodDef, whose type fits only the plainest functions. */
#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

/* None, or the exception for a negative errno: ValueError with `problem` for a bad argument, else OSError. */
PyObject *native_result(int result, const char *problem);

/* A converter for "O&" to a uint32_t, which refuses what does not fit. */
int native_to_word(PyObject *number, void *word);

/* Text as UTF-8, with escapes for what that cannot hold, such as the odd bytes of a file's name. A new reference. */
PyObject *native_encode(PyObject *text);

/* Where the Python code that called is. The names are bytes, and belong to the structure. */
struct native_place {
    PyObject *file, *function;
    uint32_t line;
};

bool native_find_caller(struct native_place *place);
void native_forget_place(struct native_place *place);

/* What `print` writes, as a str. It runs without the interpreter lock, and returns 0 or a negative errno. */
PyObject *native_capture(int (*print)(FILE *out, const void *context), const void *context);

/* Each adds its part to the module, and returns 0 or -1. */
int native_add_frames(PyObject *module);
int native_add_fibers(PyObject *module);
int native_add_zones(PyObject *module);
int native_add_traces(PyObject *module);
int native_add_statistics(PyObject *module);
int native_add_profile(PyObject *module);
int native_add_calls(PyObject *module);
