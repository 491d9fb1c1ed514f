/* Traces and tweaks. Python formats a line, and only while its trace is on. */
#include "native.h"

enum { MAX_NAME_BYTES = 63 };

struct trace {
    PyObject base;
    struct jd_named_ named;
    char name[MAX_NAME_BYTES + 1];
};

static PyObject *handler;

static uint32_t mode_of(PyObject *self) {
    return JD_MODE_OF_(&((struct trace *)self)->named);
}

static PyObject *declare(PyTypeObject *type, PyObject *name, const char *description, uint32_t kind, int32_t value) {
    if (!PyUnicode_IS_ASCII(name) || !PyUnicode_IsIdentifier(name) || PyUnicode_GET_LENGTH(name) > MAX_NAME_BYTES)
        return PyErr_Format(PyExc_ValueError, "%R is not an ASCII identifier of up to 63 letters", name);
    struct trace *trace = (struct trace *)type->tp_alloc(type, 0);
    if (!trace)
        return NULL;
    memcpy(trace->name, PyUnicode_DATA(name), (size_t)PyUnicode_GET_LENGTH(name));
    trace->named = (struct jd_named_){&trace->named.own, {0, value}, kind, trace->name, description};
    jd_trace_declare_(&trace->named);
    trace->named.description = ""; /* it was copied */
    return &trace->base;
}

static PyObject *new_trace(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"name", "description", "recorded", NULL};
    PyObject *name;
    const char *description = "";
    int recorded = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "U|s$p:Trace", names, &name, &description, &recorded))
        return NULL;
    return declare(type, name, description, recorded ? JD_DECLARED_RECORDED_ : JD_DECLARED_TRACE_, 0);
}

static PyObject *new_tweak(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    static char *names[] = {"name", "value", "description", NULL};
    PyObject *name;
    const char *description = "";
    int value;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "Ui|s:Tweak", names, &name, &value, &description))
        return NULL;
    return declare(type, name, description, JD_DECLARED_TWEAK_, value);
}

/* A printed line goes through C's buffer, and must keep its place among those of print(). */
static void flush_python_streams(void) {
    static const char *const NAMES[] = {"stdout", "stderr"};
    for (size_t index = 0; index < 2; index++) {
        PyObject *stream = Py_XNewRef(PySys_GetObject(NAMES[index]));
        Py_XDECREF(stream ? PyObject_CallMethod(stream, "flush", NULL) : NULL);
        Py_XDECREF(stream);
        if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception))
            return;
        PyErr_Clear();
    }
}

/* Writes a line of text, or a hex dump of `size` bytes. */
static PyObject *emit(PyObject *self, const char *data, size_t size, bool as_hex) {
    bool printed = mode_of(self) & ~(uint32_t)JD_ONLY_RECORDED_;
    if (printed)
        flush_python_streams();
    struct native_place place;
    if (PyErr_Occurred() || !native_find_caller(&place))
        return NULL;
    struct jd_trace_site_ site = {.line = place.line,
                                  .named = &((struct trace *)self)->named,
                                  .format = as_hex ? "%08zX: %s" : "%s",
                                  .file = PyBytes_AS_STRING(place.file),
                                  .function = PyBytes_AS_STRING(place.function)};
    PyThreadState *thread = printed ? PyEval_SaveThread() : NULL;
    if (as_hex)
        jd_trace_hex_(&site, data, size);
    else
        jd_trace_format_(&site, "%s", data);
    if (printed) {
        fflush(stdout);
        PyEval_RestoreThread(thread);
    }
    native_forget_place(&place);
    Py_RETURN_NONE;
}

/* Takes over the reference to `message`, which may be null. */
static PyObject *emit_text(PyObject *self, PyObject *message) {
    PyObject *bytes = message ? native_encode(message) : NULL;
    PyObject *result = bytes ? emit(self, PyBytes_AS_STRING(bytes), 0, false) : NULL;
    Py_XDECREF(message);
    Py_XDECREF(bytes);
    return result;
}

/* A format may lie unused for years, and switching it on from outside must not end the program. */
static PyObject *format_message(PyObject *format, PyObject *values) {
    PyObject *message = PyTuple_GET_SIZE(values) ? PyUnicode_Format(format, values) : Py_NewRef(format);
    if (message || !PyErr_ExceptionMatches(PyExc_Exception))
        return message;
    PyErr_Clear();
    return PyUnicode_FromFormat("%U (its values do not fit this format)", format);
}

static PyObject *call(PyObject *self, PyObject *arguments, PyObject *keywords) {
    if (!PyTuple_GET_SIZE(arguments) || !PyUnicode_Check(PyTuple_GET_ITEM(arguments, 0)) ||
        (keywords && PyDict_GET_SIZE(keywords)))
        return PyErr_Format(PyExc_TypeError, "a trace takes a format and its values");
    if (!mode_of(self))
        Py_RETURN_NONE;
    PyObject *values = PyTuple_GetSlice(arguments, 1, PY_SSIZE_T_MAX);
    PyObject *message = values ? format_message(PyTuple_GET_ITEM(arguments, 0), values) : NULL;
    Py_XDECREF(values);
    return emit_text(self, message);
}

static PyObject *hex(PyObject *self, PyObject *data) {
    Py_buffer view;
    if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE))
        return NULL;
    PyObject *result = mode_of(self) ? emit(self, view.buf, (size_t)view.len, true) : Py_NewRef(Py_None);
    PyBuffer_Release(&view);
    return result;
}

static PyObject *format_field(PyObject *whole, PyObject *name) {
    PyObject *value = PyObject_GetAttr(whole, name);
    PyObject *line = value ? PyUnicode_FromFormat("%s.%S=%R", Py_TYPE(whole)->tp_name, name, value) : NULL;
    Py_XDECREF(value);
    if (line || !PyErr_ExceptionMatches(PyExc_Exception))
        return line;
    PyErr_Clear();
    return PyUnicode_FromFormat("%s.%S cannot be read", Py_TYPE(whole)->tp_name, name);
}

static PyObject *fields(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    for (Py_ssize_t index = 1; index < count && mode_of(self); index++) {
        PyObject *result = emit_text(self, format_field(arguments[0], arguments[index]));
        if (!result)
            return NULL;
        Py_DECREF(result);
    }
    Py_RETURN_NONE;
}

static int is_on(PyObject *self) {
    return mode_of(self) != 0;
}

static PyObject *get_value(PyObject *self, void *unused) {
    (void)unused;
    return PyLong_FromLong(JD_VALUE_OF_(&((struct trace *)self)->named));
}

static PyMethodDef methods[] = {
    {"hex", hex, METH_O, "hex($self, data, /)\n--\n\nTrace a hex dump, of 16 bytes a line."},
    {"fields", METHOD(fields), METH_FASTCALL,
     "fields($self, whole, /, *names)\n--\n\nTrace a line of type.name=value for each of these attributes."},
    {0},
};

static PyTypeObject trace_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "judder.Trace",
    .tp_doc = "Trace(name, description='', *, recorded=False)\n--\n\n"
              "A named trace. Call it with a % format and its values. It is true while it is recorded or printed.",
    .tp_basicsize = sizeof(struct trace),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = new_trace,
    .tp_call = call,
    .tp_as_number = &(PyNumberMethods){.nb_bool = is_on},
    .tp_methods = methods,
    .tp_getset = (PyGetSetDef[]){{"value", get_value, NULL, "The number that it is set to now.", NULL}, {0}},
};

static PyTypeObject tweak_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "judder.Tweak",
    .tp_doc = "Tweak(name, value, description='')\n--\n\n"
              "A number that a user may set. As a trace, it is on while that is not 0.",
    .tp_basicsize = sizeof(struct trace),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_base = &trace_type,
    .tp_new = new_tweak,
};

static PyObject *set_traces(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *settings;
    if (!PyArg_ParseTuple(arguments, "s:set_traces", &settings))
        return NULL;
    flush_python_streams();
    if (PyErr_Occurred())
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    int result = jd_traces_set(settings);
    fflush(stdout);
    PyEval_RestoreThread(thread);
    return native_result(result, "the trace settings are malformed");
}

/* Native code may trace too, on any thread. judder/_traces.py takes this away before the interpreter shuts down. */
static void hand_over(const struct jd_trace_line *line) {
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE lock = PyGILState_Ensure();
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *function = Py_XNewRef(handler);
    if (function)
        Py_XDECREF(PyObject_CallFunction(function, "yyyIy", line->name, line->message, line->file, line->line,
                                         line->function));
    if (PyErr_Occurred())
        PyErr_WriteUnraisable(function);
    Py_XDECREF(function);
    PyErr_Restore(type, value, traceback);
    PyGILState_Release(lock);
}

static PyObject *set_trace_handler(PyObject *module, PyObject *wanted) {
    (void)module;
    jd_traces_set_handler(wanted == Py_None ? NULL : hand_over);
    Py_XSETREF(handler, wanted == Py_None ? NULL : Py_NewRef(wanted));
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"set_traces", set_traces, METH_VARARGS,
     "set_traces(settings, /)\n--\n\nApply settings such as \"wire_*:drop_stats=100\"."},
    {"set_trace_handler", set_trace_handler, METH_O, NULL},
    {0},
};

int native_add_traces(PyObject *module) {
    if (PyModule_AddType(module, &trace_type) || PyModule_AddType(module, &tweak_type))
        return -1;
    return PyModule_AddFunctions(module, functions);
}
