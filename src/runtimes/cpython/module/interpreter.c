/* Checks that the running interpreter fits the headers, and describes its layout. CPython's internal structures may
 * change even in a bug-fix release. */
#include "runtimes/cpython/module/watch.h"

#define ADDRESS(pointer) ((uint64_t)(uintptr_t)(pointer))

bool watch_fits_objects(void) {
    return Py_Version >> 16 == PY_VERSION_HEX >> 16 && PyBaseObject_Type.tp_basicsize == sizeof(PyObject) &&
           PyCode_Type.tp_basicsize == offsetof(PyCodeObject, co_code_adaptive);
}

static struct _gil_runtime_state *lock_of(PyInterpreterState *interpreter) {
#if PY_MINOR_VERSION == 11
    (void)interpreter;
    return &_PyRuntime.ceval.gil;
#else
    return &interpreter->_gil;
#endif
}

/* The types of these two fields differ between the versions. */
bool watch_holds_lock(PyThreadState *thread) {
    const struct _gil_runtime_state *lock = lock_of(PyInterpreterState_Main());
    return __atomic_load_n((const int *)&lock->locked, __ATOMIC_ACQUIRE) == 1 &&
           __atomic_load_n((PyThreadState *const *)&lock->last_holder, __ATOMIC_ACQUIRE) == thread;
}

/* The collector's own fields differ between the releases of 3.14, which do say where they keep the rest. */
static bool fits_collector(PyInterpreterState *interpreter) {
#if PY_MINOR_VERSION < 14
    return interpreter->gc.generation0 == &interpreter->gc.generations[0].head;
#else
    const _Py_DebugOffsets *offsets = &_PyRuntime.debug_offsets;
    return ADDRESS(interpreter) + offsets->interpreter_state.gc + offsets->gc.collecting ==
           ADDRESS(&interpreter->gc.collecting);
#endif
}

static bool fits_interpreter(PyThreadState *thread, PyInterpreterState *interpreter) {
    return watch_holds_lock(thread) && thread->thread_id == PyThread_get_thread_ident() &&
           interpreter->threads.head == PyInterpreterState_ThreadHead(interpreter) && fits_collector(interpreter) &&
           interpreter->gc.callbacks && PyList_CheckExact(interpreter->gc.callbacks);
}

static struct jd_python_layout describe(PyInterpreterState *interpreter) {
    const struct _gil_runtime_state *lock = lock_of(interpreter);
    return (struct jd_python_layout){
        .first_thread = ADDRESS(&interpreter->threads.head),
        .lock = ADDRESS(lock),
        .lock_end = ADDRESS(lock + 1),
        .lock_holder = ADDRESS(&lock->last_holder),
        .lock_is_held = ADDRESS(&lock->locked),
        .code_type = ADDRESS(&PyCode_Type),
        .text_type = ADDRESS(&PyUnicode_Type),
        .bytes_type = ADDRESS(&PyBytes_Type),
        .minor_version = PY_MINOR_VERSION,
        .pointer_size = sizeof(void *),
        .object_type = offsetof(PyObject, ob_type),
        .object_size = offsetof(PyVarObject, ob_size),
        .thread_next = offsetof(PyThreadState, next),
        .thread_handle = offsetof(PyThreadState, thread_id),
        .thread_frame = offsetof(PyThreadState, THREAD_FRAME),
        .call_frame = CALL_OFFSET(current_frame),
        .call_previous = CALL_OFFSET(previous),
        .frame_code = offsetof(_PyInterpreterFrame, FRAME_CODE),
        .frame_previous = offsetof(_PyInterpreterFrame, previous),
        .frame_instruction = offsetof(_PyInterpreterFrame, FRAME_INSTRUCTION),
        .frame_mark = offsetof(_PyInterpreterFrame, FRAME_MARK),
        .entry_mark = ENTRY_MARK,
        .code_name = offsetof(PyCodeObject, co_qualname),
        .code_file = offsetof(PyCodeObject, co_filename),
        .code_first_line = offsetof(PyCodeObject, co_firstlineno),
        .code_lines = offsetof(PyCodeObject, co_linetable),
        .code_first_traceable = offsetof(PyCodeObject, _co_firsttraceable),
        .code_instructions = offsetof(PyCodeObject, co_code_adaptive),
        .text_length = offsetof(PyASCIIObject, length),
        .text_state = offsetof(PyASCIIObject, state),
        .text_ascii = sizeof(PyASCIIObject),
        .text_wide = sizeof(PyCompactUnicodeObject),
        .bytes_data = offsetof(PyBytesObject, ob_sval),
    };
}

bool watch_interpreter(const struct jd_core *core) {
    PyInterpreterState *interpreter = PyInterpreterState_Get();
    if (!watch_fits_objects() || !fits_interpreter(PyThreadState_Get(), interpreter))
        return false;
    watch_core = core;
    watch_layout = describe(interpreter);
    if (!watch_has_collections(interpreter)) {
        core->runtime->hide((const void *)PyCode_Type.tp_dealloc);
        core->runtime->set_walker(
            &(struct jd_walker){watch_walk, JD_RUNTIME_CPYTHON, &watch_layout, sizeof watch_layout});
        watch_collections(interpreter);
    }
    return true;
}
