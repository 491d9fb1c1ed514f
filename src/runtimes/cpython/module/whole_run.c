/* Goal: count every call on every thread for judder run --count-calls, and leave the script its own profilers.
 *
 * From 3.12, sys.monitoring does just that. 3.11 has only two hooks in each thread, for a profiler and for a tracer:
 *
 * - A new thread takes memory for its frames from the arena allocator before it runs any, however it was started. So a
 *   wrapper of that allocator gives the thread its hook.
 * - The interpreter announces each change of a hook as an audit event. The counter then moves to the other hook.
 *
 * A function that evaluates frames (PEP 523) would be simpler, but makes each Python call recurse on the C stack, which
 * a script with a raised recursion limit would overflow. */
#include "runtimes/cpython/module/watch.h"

/* A key in the interpreter's dictionary for extensions, where another copy of this module can find it. */
#define COUNTING_KEY "judder counts calls"

static void note_lost_calls(void) {
    struct jd_header *header = (struct jd_header *)watch_core->header();
    if (header)
        STORE(header->calls_lost, true);
}

#if PY_MINOR_VERSION == 11

#include <internal/pycore_pystate.h>

static PyObjectArenaAllocator arenas;
static bool is_over; /* the interpreter was finalised, and any later one knows nothing of the counter */

static int jd_count_call_as_tracer(PyObject *unused, PyFrameObject *frame, int event, PyObject *argument) {
    PyThreadState *thread = _PyThreadState_UncheckedGet();
    /* A tracer is also called for each line, so the counter goes back as soon as it can. */
    if (event == PyTrace_LINE && !thread->c_profilefunc) {
        thread->c_profilefunc = jd_count_call_in_python;
        thread->c_tracefunc = NULL;
    }
    return jd_count_call_in_python(unused, frame, event, argument);
}

static void take_hook(PyThreadState *thread, bool may_profile, bool may_trace) {
    if (may_profile && !thread->c_profilefunc)
        thread->c_profilefunc = jd_count_call_in_python;
    else if (may_trace && !thread->c_tracefunc)
        thread->c_tracefunc = jd_count_call_as_tracer;
    else
        note_lost_calls();
    _PyThreadState_UpdateTracingState(thread);
}

static void adopt_thread(void) {
    PyThreadState *thread = _PyThreadState_UncheckedGet();
    if (!is_over && thread && thread->interp == PyInterpreterState_Main() &&
        thread->c_profilefunc != jd_count_call_in_python && thread->c_tracefunc != jd_count_call_as_tracer)
        take_hook(thread, true, true);
}

static void *allocate_arena(void *context, size_t size) {
    PyThreadState *thread = _PyThreadState_UncheckedGet();
    if (thread && !thread->datastack_chunk)
        adopt_thread();
    return arenas.alloc(context, size);
}

static int make_way(const char *event, PyObject *arguments, void *unused) {
    (void)arguments, (void)unused;
    PyThreadState *thread = _PyThreadState_UncheckedGet();
    if (thread && thread->c_profilefunc == jd_count_call_in_python && !strcmp(event, "sys.setprofile")) {
        thread->c_profilefunc = NULL;
        take_hook(thread, false, true);
    } else if (thread && thread->c_tracefunc == jd_count_call_as_tracer && !strcmp(event, "sys.settrace")) {
        thread->c_tracefunc = NULL;
        take_hook(thread, true, false);
    }
    return 0;
}

static void end_counting(void) {
    is_over = true;
}

static bool install(void) {
    if (Py_AtExit(end_counting) || PySys_AddAuditHook(make_way, NULL))
        return false;
    PyObject_GetArenaAllocator(&arenas);
    PyObject_SetArenaAllocator(&(PyObjectArenaAllocator){arenas.ctx, allocate_arena, arenas.free});
    adopt_thread();
    return true;
}

#else

enum { TOOL_ID = 4 }; /* 3 and 4 are set aside for no kind of tool */

static PyMethodDef hook_definition = {"judder_call", NULL, METH_FASTCALL, NULL};

/* Takes the code, and an offset in it. */
static PyObject *jd_count_call_at_start(PyObject *hook, PyObject *const *arguments, size_t count, PyObject *keywords) {
    (void)hook, (void)keywords;
    if (PyVectorcall_NARGS(count) && PyCode_Check(arguments[0]))
        jd_count_call_of_code((PyCodeObject *)arguments[0]);
    Py_RETURN_NONE;
}

static bool succeeded(PyObject *result) {
    Py_XDECREF(result);
    return result;
}

static bool install(void) {
    PyObject *monitoring = PySys_GetObject("monitoring");
    PyObject *hook = monitoring ? PyCFunction_New(&hook_definition, NULL) : NULL;
    if (!hook)
        return false;
    /* The usual way into a function counts as recursion, and would fail for a script that is at its limit. */
    ((PyCFunctionObject *)hook)->vectorcall = jd_count_call_at_start;
    PyObject_GC_UnTrack(hook);
    int event = 1 << PY_MONITORING_EVENT_PY_START;
    bool is_installed = succeeded(PyObject_CallMethod(monitoring, "use_tool_id", "is", TOOL_ID, "judder")) &&
                        succeeded(PyObject_CallMethod(monitoring, "register_callback", "iiO", TOOL_ID, event, hook)) &&
                        succeeded(PyObject_CallMethod(monitoring, "set_events", "ii", TOOL_ID, event));
    Py_DECREF(hook);
    return is_installed;
}

#endif

void watch_count_whole_run(void) {
    PyObject *shared = PyInterpreterState_GetDict(PyInterpreterState_Get());
    if (!shared || !watch_prepare_counting(watch_core) || !install() ||
        PyDict_SetItemString(shared, COUNTING_KEY, Py_True))
        note_lost_calls();
    PyErr_Clear();
}

bool watch_counts_whole_run(void) {
    PyObject *shared = PyInterpreterState_GetDict(PyInterpreterState_Get());
    return shared && PyDict_GetItemString(shared, COUNTING_KEY);
}
