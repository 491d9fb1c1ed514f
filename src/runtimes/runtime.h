/* The descriptor of a language runtime: how judder detects it, walks its stacks, names its threads and sees its pauses.
 *
 * The build finds a runtime's sources by where they are in its folder:
 *
 *     NAME/inprocess/  runs in the user's process, as part of the agent, and may use libc alone. It defines
 *                      `const struct jd_runtime jd_NAME_runtime`, and reports by inprocess/agent/runtimes/report.h.
 *     NAME/recorder/   runs in the recorder. It defines `const struct runtime_reader NAME_reader`. It is optional.
 *     NAME/            is built into both, and so may use libc alone too. It is optional.
 *
 * Any member of either structure may be left out. */
#pragma once

#include "runtimes/table.h"
#include "wire/runtime.h"

_Static_assert((int)JD_RUNTIMES <= JD_MAX_RUNTIMES, "a segment has no entry for this many runtimes");

/* ---- In the user's process. ---- */

struct jd_dynamic;
struct jd_hook;

/* A lock that lets one thread at a time run the script. */
struct jd_interpreter_lock {
    uintptr_t start, end; /* of the memory that holds its condition variables; `end` is stored last, and 0 until then */
    const int *is_held;   /* points to 1 while a thread holds the lock */
};

struct jd_runtime {
    /* Runs once before main, in every process that is recorded. Unlike `attach`, it may load libraries. */
    void (*start)(void);

    /* Whether a library or the executable holds the runtime. It sees each as it loads, before its constructors. */
    bool (*detect)(const struct jd_dynamic *library);

    /* Prepares a detected library, with the loader's lock held; `detect` needs it. If it returns true, the agent
     * installs `hooks` and `walk` until the library is unloaded. A second copy of the runtime is counted as not hooked.
     */
    bool (*attach)(const struct jd_dynamic *library);

    /* Functions of that library to hook, such as the ones that begin a pause. Ends at a hook with no name. */
    const struct jd_hook *hooks;

    /* Functions that the library calls, to hook for its calls alone. A hook of getenv gives the runtime a setting that
     * neither the program nor its children see. Ends at a hook with no name. */
    const struct jd_hook *imports;

    /* Reads the calling thread's frames. `layout` is what the reader needs to do the same; `attach` fills it. */
    jd_runtime_walker *walk;
    const void *layout;
    size_t layout_size;

    /* If the runtime has a name for the thread that the calling thread is starting or naming, gives that name. */
    void (*name_new_thread)(char *name, size_t capacity);

    const struct jd_interpreter_lock *lock;
};

/* ---- In the recorder, which reads the threads that are blocked and so take no samples of themselves. ---- */

/* The process's memory, and the layout that came from there, may be changing or nonsense. */
struct runtime_process {
    jd_memory_reader *read;
    void *context;      /* for `read` */
    const void *layout; /* a copy, which is JD_MAX_LAYOUT_BYTES long and aligned for any structure */
};

struct runtime_frame {
    const char *name, *file;
    uint32_t first_line;
    uint32_t line;   /* the line that is running, or 0 */
    uint64_t anchor; /* as in struct jd_runtime_frame */
};

/* A thread to walk, and where its frames go. */
struct runtime_walk {
    uint32_t tid;
    uint64_t handle; /* its pthread_t */
    /* Takes the frames innermost first. Returns false, and drops the frame, once there is no room. */
    bool (*add_frame)(void *context, const struct runtime_frame *frame);
    void *context;
    uint64_t stack_pointer, stack_top; /* the top is 0 if it is not known */
    bool has_shadow_stack;
};

struct runtime_reader {
    /* Returns false if outer frames were left out. A thread that runs no script has no frames, and gives true. */
    bool (*walk)(const struct runtime_process *process, const struct runtime_walk *walk);

    /* The pthread_t of the thread that holds the interpreter lock; 0 if none does, or if `object` is not in the lock.
     */
    uint64_t (*lock_holder)(const struct runtime_process *process, uint64_t object);

    /* In a CPU sample, time in libc functions that the interpreter called, such as malloc, goes to the script. */
    bool hides_c_library;
};
