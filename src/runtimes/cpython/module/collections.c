/* The interpreter reports a collection through one list, which Python code knows as gc.callbacks. That list stays the
 * script's own: the interpreter is given another, whose one function calls the script's in turn. */
#include "runtimes/cpython/module/watch.h"

#define HOOK_NAME "judder_collection"

enum { MOST_SLOTS = 8 };

static PyMethodDef hook_definition = {HOOK_NAME, NULL, METH_FASTCALL, NULL};

/* The script's list, if `callbacks` is the stand-in of this or another copy of the module; else null. */
static PyObject *scripts_list(PyObject *callbacks) {
    PyObject *first = PyList_CheckExact(callbacks) && PyList_GET_SIZE(callbacks) ? PyList_GET_ITEM(callbacks, 0) : NULL;
    bool is_hook = first && PyCFunction_Check(first) && !strcmp(((PyCFunctionObject *)first)->m_ml->ml_name, HOOK_NAME);
    return is_hook ? PyCFunction_GET_SELF(first) : NULL;
}

/* As the interpreter itself would. */
static void report_failure(PyObject *callback) {
#if PY_MINOR_VERSION < 14
    PyErr_WriteUnraisable(callback);
#else
    PyErr_FormatUnraisable("Exception ignored while calling GC callback %R", callback);
#endif
}

/* Takes the phase, and a dictionary. The script's callbacks are part of the pause. */
static PyObject *on_collection(PyObject *hook, PyObject *const *arguments, size_t count, PyObject *keywords) {
    (void)count, (void)keywords;
    bool begins = !PyUnicode_CompareWithASCIIString(arguments[0], "start");
    if (begins) {
        PyObject *generation = PyDict_GetItemString(arguments[1], "generation");
        watch_core->write_object(JD_RECORD_PAUSE_BEGIN, watch_core->site("gc", "", 0),
                                 generation ? PyLong_AsSize_t(generation) : 0);
    }
    PyObject *callbacks = PyCFunction_GET_SELF(hook);
    for (Py_ssize_t index = 0; index < PyList_GET_SIZE(callbacks); index++) {
        PyObject *callback = Py_NewRef(PyList_GET_ITEM(callbacks, index));
        PyObject *result = PyObject_Vectorcall(callback, arguments, 2, NULL);
        if (!result)
            report_failure(callback);
        Py_XDECREF(result);
        Py_DECREF(callback);
    }
    if (!begins)
        watch_core->write_object(JD_RECORD_PAUSE_END, 0, 0);
    Py_RETURN_NONE;
}

/* The last step of `import gc`. */
static int show_scripts_list(PyObject *module) {
    PyObject *callbacks = PyDict_GetItemString(PyModule_GetDict(module), "callbacks");
    PyObject *own = callbacks ? scripts_list(callbacks) : NULL;
    return own ? PyModule_AddObjectRef(module, "callbacks", own) : 0;
}

static bool extend_gc_module(void) {
    static PyModuleDef_Slot slots[MOST_SLOTS + 2];
    const struct _inittab *entry = PyImport_Inittab;
    while (entry->name && strcmp(entry->name, "gc") != 0)
        entry++;
    PyObject *made = entry->name ? entry->initfunc() : NULL;
    if (!made || !Py_IS_TYPE(made, &PyModuleDef_Type))
        return false;
    PyModuleDef *definition = (PyModuleDef *)made;
    size_t count = 0;
    for (; definition->m_slots[count].slot; count++) {
        if (count == MOST_SLOTS)
            return false;
        slots[count] = definition->m_slots[count];
    }
    slots[count] = (PyModuleDef_Slot){Py_mod_exec, (void *)show_scripts_list};
    definition->m_slots = slots;
    return true;
}

bool watch_has_collections(PyInterpreterState *interpreter) {
    return scripts_list(interpreter->gc.callbacks);
}

void watch_collections(PyInterpreterState *interpreter) {
    PyObject *hook = extend_gc_module() ? PyCFunction_New(&hook_definition, interpreter->gc.callbacks) : NULL;
    PyObject *stand_in = hook ? Py_BuildValue("[N]", hook) : NULL;
    if (!stand_in) {
        PyErr_Clear();
        return;
    }
    /* The usual way into a function counts as recursion, and would fail for a script that is at its limit. */
    ((PyCFunctionObject *)hook)->vectorcall = on_collection;
    PyObject_GC_UnTrack(hook); /* so that gc.get_objects() has neither */
    PyObject_GC_UnTrack(stand_in);
    Py_SETREF(interpreter->gc.callbacks, stand_in);
}
