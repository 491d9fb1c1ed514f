/* What judder needs from inside CPython. The agent loads this before the interpreter starts, and `import judder` has a
 * copy for when there is no agent. It runs no Python code, and leaves nothing where Python code would look. */
#pragma once

#define Py_BUILD_CORE_MODULE
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#if PY_VERSION_HEX < 0x030B0000 || PY_VERSION_HEX >= 0x030F0000 || defined(Py_GIL_DISABLED)
#error "judder needs CPython 3.11 to 3.14, with the interpreter lock"
#endif

#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_audit.h>
#include <internal/pycore_interpframe.h>
#endif

#include "runtimes/cpython/inprocess/module.h"
#include "runtimes/table.h"

/* What differs between the versions. */
#if PY_MINOR_VERSION == 11
#define FRAME_MARK is_entry
#define ENTRY_MARK true
#elif PY_MINOR_VERSION < 14
#define FRAME_MARK owner
#define ENTRY_MARK FRAME_OWNED_BY_CSTACK
#else
#define FRAME_MARK owner
#define ENTRY_MARK FRAME_OWNED_BY_INTERPRETER
#endif

/* The object that a member of a frame refers to. */
#if PY_MINOR_VERSION < 14
#define OBJECT_OF(reference) ((PyObject *)(reference))
#else
#define OBJECT_OF(reference) ((PyObject *)((reference).bits & ~(uintptr_t)Py_TAG_BITS))
#endif

#if PY_MINOR_VERSION < 13
#define THREAD_FRAME cframe
#define CURRENT_FRAME(thread) ((thread)->cframe->current_frame)
#define CALL_OFFSET(member) offsetof(_PyCFrame, member)
#define FRAME_CODE f_code
#define FRAME_INSTRUCTION prev_instr
#else
#define THREAD_FRAME current_frame
#define CURRENT_FRAME(thread) ((thread)->current_frame)
#define CALL_OFFSET(member) 0
#define FRAME_CODE f_executable
#define FRAME_INSTRUCTION instr_ptr
#endif

/* Set by watch_interpreter. */
extern const struct jd_core *watch_core;
extern struct jd_python_layout watch_layout;

/* A jd_runtime_walker. */
uint32_t watch_walk(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut);

/* Whether objects are laid out as in the headers. Safe before the interpreter has started. */
bool watch_fits_objects(void);

/* Whether this thread holds the main interpreter's lock. Only once the interpreter has been found to fit. */
bool watch_holds_lock(PyThreadState *thread);

/* These need the main interpreter's lock. */

/* Gives the writer the frames and the collections, unless another copy has. False if the interpreter does not fit. */
bool watch_interpreter(const struct jd_core *core);

bool watch_has_collections(PyInterpreterState *interpreter);
void watch_collections(PyInterpreterState *interpreter);

/* Comes before any count. False if code objects have no room left for their sites. */
bool watch_prepare_counting(const struct jd_core *core);

/* Count one call; the second is a Py_tracefunc. The recorder knows the cost of counting by the start of their names. */
void jd_count_call_of_code(PyCodeObject *code);
int jd_count_call_in_python(PyObject *unused, PyFrameObject *frame, int event, PyObject *argument);

/* Counts every call from now on, after watch_interpreter. The second tells whether any copy of the module does so. */
void watch_count_whole_run(void);
bool watch_counts_whole_run(void);
