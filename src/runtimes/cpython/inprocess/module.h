/* Between the agent and the module that was built for one version of CPython, from ../module/.
 * pip may have installed the module from another release of judder, so a change here or in the layout needs a new
 * symbol. */
#pragma once

#include "inprocess/writer/core.h"
#include "runtimes/cpython/layout.h"

#define JD_PYTHON_MODULE_SYMBOL "jd_python_module_1"

/* A bool, which the agent sets before `start` to have every call counted. The module of release 0.1 lacks it. */
#define JD_PYTHON_COUNTING_SYMBOL "jd_python_counts_calls"

/* The interpreter is up. `layout` is null if it turns out not to fit the module. */
typedef void jd_python_listener(const struct jd_python_layout *layout);

struct jd_python_module {
    /* Call it before the interpreter starts. False if that is of another kind, such as a free-threaded one. */
    bool (*start)(const struct jd_core *core, jd_python_listener *ready);

    /* Gives the name of the threading.Thread that the calling thread is starting or naming, if there is one. */
    void (*name_new_thread)(char *name, size_t capacity);
};
