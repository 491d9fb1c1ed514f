/* Frames, what is said of them, and the recorder that judges them. */
#include "native.h"

static PyObject *frame(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"stream", "time_ns", "due_ns",  "blit_ns", "wait_ns",
                            "hold",   "static",  "dropped", "fiber",   NULL};
    struct jd_frame_info info = {.size = sizeof info};
    long long time_ns = 0, due_ns = 0, blit_ns = 0, wait_ns = 0;
    int is_static = 0, dropped = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|z$LLLLO&ppO&:frame", names, &info.stream, &time_ns, &due_ns,
                                     &blit_ns, &wait_ns, native_to_word, &info.hold, &is_static, &dropped,
                                     native_to_word, &info.fiber))
        return NULL;
    info.time_ns = time_ns, info.due_ns = due_ns, info.blit_ns = blit_ns, info.wait_ns = wait_ns;
    info.flags = (is_static ? JD_FRAME_STATIC : 0u) | (dropped ? JD_FRAME_DROPPED : 0u);
    return native_result(jd_frame_with(&info), "times must be from 0 to 2**61 ns, and a hold at most 65535");
}

static PyObject *deadline_begin(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"stream", "deadline_ns", "due_ns", NULL};
    const char *stream;
    long long deadline_ns, due_ns = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "zL|$L:deadline_begin", names, &stream, &deadline_ns,
                                     &due_ns))
        return NULL;
    return native_result(jd_deadline_begin(stream, due_ns, deadline_ns),
                         "times must be from 0 to 2**61 ns, and the deadline after the due time");
}

static PyObject *deadline_end(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    jd_deadline_end();
    Py_RETURN_NONE;
}

static PyObject *op(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"name", "bytes", NULL};
    const char *name;
    long long bytes = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "s|L:op", names, &name, &bytes))
        return NULL;
    if (bytes >= 0)
        jd_op(name, (uint64_t)bytes);
    return native_result(bytes < 0 ? -EINVAL : 0, "bytes cannot be negative");
}

static PyObject *op_withdraw(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "s:op_withdraw", &name))
        return NULL;
    jd_op_withdraw(name);
    Py_RETURN_NONE;
}

static PyObject *mark(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"note", NULL};
    const char *note = NULL;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|z:mark", names, &note))
        return NULL;
    jd_mark(note);
    Py_RETURN_NONE;
}

static PyObject *pause_begin(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"name", "generation", NULL};
    const char *name;
    uint32_t generation = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "s|O&:pause_begin", names, &name, native_to_word,
                                     &generation))
        return NULL;
    jd_pause_begin_generation(name, generation);
    Py_RETURN_NONE;
}

static PyObject *pause_end(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    jd_pause_end();
    Py_RETURN_NONE;
}

static PyObject *set_refresh(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"hz", "stream", NULL};
    const char *stream = NULL;
    double hz;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "d|z:set_refresh", names, &hz, &stream))
        return NULL;
    return native_result(jd_set_refresh(stream, hz), "the rate must be 0, or from 0.01 to 100000 Hz");
}

static PyObject *set_moving(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"moving", "stream", NULL};
    const char *stream = NULL;
    int moving;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "p|z:set_moving", names, &moving, &stream))
        return NULL;
    return native_result(jd_set_moving(stream, moving), "");
}

static PyObject *set_fact(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *key, *value;
    if (!PyArg_ParseTuple(arguments, "ss:set_fact", &key, &value))
        return NULL;
    return native_result(jd_set_fact(key, value), "a fact needs a key, and its key and value have at most 255 bytes");
}

/* Once it has raised, the rest of the swaps are left out, so the measurement ends at once. */
static void call_swap(void *swap) {
    if (!PyErr_Occurred())
        Py_XDECREF(PyObject_CallNoArgs(swap));
}

static PyObject *measure_refresh(PyObject *module, PyObject *arguments, PyObject *keywords) {
    (void)module;
    static char *names[] = {"swap", "seconds", NULL};
    PyObject *swap;
    double seconds = 1, hz = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|d:measure_refresh", names, &swap, &seconds))
        return NULL;
    int result = jd_measure_refresh(call_swap, swap, seconds, &hz);
    if (PyErr_Occurred())
        return NULL;
    return result ? native_result(result == -EAGAIN ? 0 : result, "seconds must be over 0, and at most 3600")
                  : PyFloat_FromDouble(hz);
}

/* Takes bytes, and returns the C function's result. */
static PyObject *start_recorder(PyObject *module, PyObject *arguments) {
    (void)module;
    const char **flags = PyMem_Calloc((size_t)PyTuple_GET_SIZE(arguments) + 1, sizeof *flags);
    if (!flags)
        return PyErr_NoMemory();
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(arguments); index++) {
        if (PyBytes_AsStringAndSize(PyTuple_GET_ITEM(arguments, index), (char **)&flags[index], NULL)) {
            PyMem_Free(flags);
            return NULL;
        }
    }
    PyThreadState *thread = PyEval_SaveThread();
    int result = jd_start_recorder(flags);
    PyEval_RestoreThread(thread);
    PyMem_Free(flags);
    return PyLong_FromLong(result);
}

static PyObject *totals(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *stream;
    if (!PyArg_ParseTuple(arguments, "z:totals", &stream))
        return NULL;
    struct jd_totals now = {.size = sizeof now};
    PyThreadState *thread = PyEval_SaveThread();
    int result = jd_get_totals(stream, &now);
    PyEval_RestoreThread(thread);
    if (result)
        return native_result(result == -ENOTCONN ? 0 : result, "");
    return Py_BuildValue("KKKKKKKKKLLd", now.frames, now.moving_frames, now.timed_frames, now.late_frames,
                         now.missed_refreshes, now.early_frames, now.freezes, now.handover_freezes, now.gaps,
                         now.freeze_ns, now.worst_interval_ns, now.refresh_hz);
}

static PyMethodDef functions[] = {
    {"frame", METHOD(frame), METH_VARARGS | METH_KEYWORDS,
     "frame(stream=None, *, time_ns=0, due_ns=0, blit_ns=0, wait_ns=0, hold=1, static=False, dropped=False, fiber=0)\n"
     "--\n\nSay that a frame was presented. Times are those of time.monotonic_ns(); a time_ns of 0 is now."},
    {"deadline_begin", METHOD(deadline_begin), METH_VARARGS | METH_KEYWORDS,
     "deadline_begin(stream, deadline_ns, *, due_ns=0)\n--\n\nBegin a cycle on this thread, which is late if it ends "
     "after deadline_ns. due_ns is when it should have begun. Times are those of time.monotonic_ns()."},
    {"deadline_end", deadline_end, METH_NOARGS, "deadline_end()\n--\n\nEnd this thread's cycle."},
    {"op", METHOD(op), METH_VARARGS | METH_KEYWORDS,
     "op(name, bytes=0)\n--\n\nTag the next frame with something that was done for it."},
    {"op_withdraw", op_withdraw, METH_VARARGS,
     "op_withdraw(name, /)\n--\n\nTake back the tags of that name that no frame has taken yet."},
    {"mark", METHOD(mark), METH_VARARGS | METH_KEYWORDS,
     "mark(note=None)\n--\n\nSay that a stutter was just seen. The report opens with what happened before."},
    {"pause_begin", METHOD(pause_begin), METH_VARARGS | METH_KEYWORDS,
     "pause_begin(name, generation=0)\n--\n\nBegin a pause on this thread. Python's own collections need no call."},
    {"pause_end", pause_end, METH_NOARGS, "pause_end()\n--\n\nEnd this thread's pause."},
    {"set_refresh", METHOD(set_refresh), METH_VARARGS | METH_KEYWORDS,
     "set_refresh(hz, stream=None)\n--\n\nGive the display's true rate, or 0 to have it inferred."},
    {"set_moving", METHOD(set_moving), METH_VARARGS | METH_KEYWORDS,
     "set_moving(moving, stream=None)\n--\n\nSay whether anything moves. While nothing does, no frame is owed."},
    {"set_fact", set_fact, METH_VARARGS,
     "set_fact(key, value, /)\n--\n\nState a fact about the rig, for reports and the stats file."},
    {"measure_refresh", METHOD(measure_refresh), METH_VARARGS | METH_KEYWORDS,
     "measure_refresh(swap, seconds=1.0)\n--\n\nCall swap() for about that long, and return the rate at which it "
     "returns: None if it does not block, or is not steady."},
    {"start_recorder", start_recorder, METH_VARARGS, NULL},
    {"totals", totals, METH_VARARGS, NULL},
    {0},
};

int native_add_frames(PyObject *module) {
    return PyModule_AddFunctions(module, functions);
}
