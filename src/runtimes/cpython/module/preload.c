/* The module's entry points for the agent. An audit hook is the only callback that may be set before the interpreter
 * starts, and the first import calls it with the interpreter lock held. The hook then removes itself, since any hook
 * makes every audited call slower. */
#include "runtimes/cpython/module/watch.h"

#if PY_MINOR_VERSION == 11
#define HOOKS_OFFSET offsetof(_PyRuntimeState, audit_hook_head)
#else
#define HOOKS_OFFSET offsetof(_PyRuntimeState, audit_hooks.head)
#endif

/* How far a bug-fix release may have moved the list of hooks, in pointers. */
enum { REACH = 32 };

__attribute__((visibility("default"))) bool jd_python_counts_calls;

static const struct jd_core *core;
static jd_python_listener *ready;
static _Py_AuditHookEntry **hooks;
static _Py_AuditHookEntry entry;

static int on_event(const char *event, PyObject *arguments, void *unused) {
    (void)arguments, (void)unused;
    if (!hooks || strcmp(event, "import") != 0)
        return 0;
    for (_Py_AuditHookEntry **link = hooks; *link; link = &(*link)->next) {
        if (*link == &entry) {
            *link = entry.next;
            break;
        }
    }
    bool fits = watch_interpreter(core);
    ready(fits ? &watch_layout : NULL);
    if (fits && jd_python_counts_calls)
        watch_count_whole_run();
    return 0;
}

/* The interpreter would free its entry with whichever allocator it has by then, so a static entry replaces it. */
static bool start(const struct jd_core *given, jd_python_listener *listener) {
    if (given->size < sizeof *given || !watch_fits_objects() || Py_IsInitialized())
        return false;
    core = given;
    ready = listener;
    _Py_AuditHookEntry **near = (_Py_AuditHookEntry **)((char *)&_PyRuntime + HOOKS_OFFSET) - REACH;
    _Py_AuditHookEntry *before[2 * REACH];
    memcpy(before, near, sizeof before);
    if (PySys_AddAuditHook(on_event, NULL))
        return false;
    for (size_t index = 0; index < sizeof before / sizeof *before && !hooks; index++)
        if (!before[index] && near[index])
            hooks = &near[index];
    if (!hooks)
        return false;
    entry = **hooks;
    PyMem_RawFree(*hooks);
    *hooks = &entry;
    return true;
}

/* The threading.Thread that this thread is starting, or whose name it is giving to the kernel, as 3.14 does. */
static PyObject *thread_to_name(void) {
    PyThreadState *thread = PyGILState_GetThisThreadState();
    if (!Py_IsInitialized() || !thread || !watch_holds_lock(thread) || PyErr_Occurred())
        return NULL;
    _PyInterpreterFrame *frame = CURRENT_FRAME(thread);
    PyCodeObject *code = frame ? (PyCodeObject *)OBJECT_OF(frame->FRAME_CODE) : NULL;
    bool names = code && PyCode_Check(code) && code->co_argcount &&
                 (!PyUnicode_CompareWithASCIIString(code->co_qualname, "Thread.start") ||
                  !PyUnicode_CompareWithASCIIString(code->co_qualname, "Thread._set_os_name"));
    return names ? OBJECT_OF(frame->localsplus[0]) : NULL;
}

/* "Thread-7 (load)" is called load, so that each thread that does one job has one name. */
static void shorten(const char *whole, char *name, size_t capacity) {
    size_t length = strlen(whole);
    const char *target = strncmp(whole, "Thread-", strlen("Thread-")) ? NULL : strchr(whole, '(');
    if (target && whole[length - 1] == ')') {
        length -= (size_t)(target + 1 - whole) + 1;
        whole = target + 1;
    }
    if (length >= capacity)
        for (length = capacity - 1; length && (whole[length] & 0xC0) == 0x80;)
            length--;
    *(char *)mempcpy(name, whole, length) = '\0';
}

static void name_new_thread(char *name, size_t capacity) {
    PyObject *thread = thread_to_name();
    if (!thread)
        return;
    PyObject *key = PyUnicode_FromString("_name");
    /* An attribute of the class may be a property, which is Python code. */
    PyObject *value = key && !_PyType_Lookup(Py_TYPE(thread), key) ? PyObject_GenericGetAttr(thread, key) : NULL;
    const char *whole = value && PyUnicode_Check(value) ? PyUnicode_AsUTF8(value) : NULL;
    if (whole)
        shorten(whole, name, capacity);
    Py_XDECREF(value);
    Py_XDECREF(key);
    PyErr_Clear();
}

__attribute__((visibility("default"))) extern const struct jd_python_module jd_python_module_1;
const struct jd_python_module jd_python_module_1 = {start, name_new_thread};
