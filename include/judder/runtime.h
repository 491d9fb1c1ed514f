/* For interpreters: puts a script's functions in stacks, causes, stall dumps and profiles. See docs/interpreters.md.
 *
 * All but the first two act on the calling thread's running coroutine, or on its own stack of calls if none is running.
 * None waits or changes errno. Only the first two are safe in a signal handler; the others may allocate.
 *
 * An anchor is an address on the C stack, inside the native function that runs the script's. It places the script's
 * frame among the native ones, and is never read.
 */
#ifndef JUDDER_RUNTIME_H
#define JUDDER_RUNTIME_H

#include <judder.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns a function's id: the same for the same arguments, in every thread and after a fork. `line` is where it is
 * defined; give a built-in function no file and a line of 0. An id of 0, for which there was no room, may still be
 * entered. */
JD_API uint32_t jd_runtime_function(const char *name, const char *file, uint32_t line);

/* Leaves the library or executable that holds the address `code` out of stacks that have a script's frames, which
 * say the same thing better. Up to 7 may be hidden. */
JD_API void jd_runtime_hide(const void *code);

/* A call begins, and is counted. The first form is anchored in the native function that calls it. */
JD_API void jd_runtime_enter(uint32_t function);
JD_API void jd_runtime_enter_at(uint32_t function, const void *anchor);

/* The innermost call ends. With none open, it does nothing. */
JD_API void jd_runtime_exit(void);

/* The innermost call gives way to one of `function`, which is counted. One exit ends both. */
JD_API void jd_runtime_tail_call(uint32_t function);

/* The line that the innermost call has reached. Until this is said, or with 0, it is the function's first. */
JD_API void jd_runtime_line(uint32_t line);

/* How many calls are open. After an error or a longjmp, unwind to what this was where it is caught. */
JD_API uint32_t jd_runtime_depth(void);
JD_API void jd_runtime_unwind(uint32_t depth);

/* A stack of calls that can be suspended. Null if there is no memory. */
struct jd_coroutine;
JD_API struct jd_coroutine *jd_coroutine_new(void);

/* Goes back to a coroutine that is waiting beneath the running one, suspending those above it; null is the thread's
 * own stack. Any other is resumed on top of the running one, and `anchor`, unless null, replaces those of its open
 * calls. -EBUSY if another thread has yet to leave it. */
JD_API int jd_coroutine_switch(struct jd_coroutine *coroutine, const void *anchor);

/* The calling thread leaves it first, if need be. One that another thread has yet to leave is never freed. */
JD_API void jd_coroutine_free(struct jd_coroutine *coroutine);

#ifdef JD_DISABLE
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
// clang-format off
JD_API uint32_t jd_runtime_function(const char *name, const char *file, uint32_t line) { return 0; }
JD_API void jd_runtime_hide(const void *code) {}
JD_API void jd_runtime_enter(uint32_t function) {}
JD_API void jd_runtime_enter_at(uint32_t function, const void *anchor) {}
JD_API void jd_runtime_exit(void) {}
JD_API void jd_runtime_tail_call(uint32_t function) {}
JD_API void jd_runtime_line(uint32_t line) {}
JD_API uint32_t jd_runtime_depth(void) { return 0; }
JD_API void jd_runtime_unwind(uint32_t depth) {}
JD_API struct jd_coroutine *jd_coroutine_new(void)
    { static char none; return JD_CAST_(struct jd_coroutine *, JD_CAST_(void *, &none)); }
JD_API int jd_coroutine_switch(struct jd_coroutine *coroutine, const void *anchor) { return 0; }
JD_API void jd_coroutine_free(struct jd_coroutine *coroutine) {}
// clang-format on
#pragma GCC diagnostic pop
#endif

#ifdef __cplusplus
}
#endif

#endif
