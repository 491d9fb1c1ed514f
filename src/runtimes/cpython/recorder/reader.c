/* Reads a CPython process from the recorder. */
#include "runtimes/cpython/frames.h"
#include "runtimes/runtime.h"

static bool walk_thread(const struct runtime_process *process, const struct runtime_walk *walk) {
    struct jd_python_memory memory;
    jd_python_memory_open(&memory, process->layout, process->read, process->context);
    uint64_t thread = jd_python_find_thread(&memory, walk->handle);
    if (!thread)
        return true;
    struct jd_python_walk frames = jd_python_walk_start(&memory, thread);
    for (struct jd_python_frame frame; jd_python_walk_next(&frames, &frame);) {
        char name[JD_PYTHON_NAME_BYTES];
        char file[JD_PYTHON_FILE_BYTES];
        jd_python_text(&memory, frame.name, name, sizeof name);
        jd_python_text(&memory, frame.file, file, sizeof file);
        struct runtime_frame named = {name, file, frame.first_line, jd_python_line(&memory, &frame), frame.anchor};
        if (memory.failed || !walk->add_frame(walk->context, &named))
            return false;
    }
    return jd_python_walk_is_over(&frames);
}

static uint64_t lock_holder(const struct runtime_process *process, uint64_t object) {
    const struct jd_python_layout *layout = process->layout;
    struct jd_python_memory memory;
    jd_python_memory_open(&memory, layout, process->read, process->context);
    return object >= layout->lock && object < layout->lock_end ? jd_python_lock_holder(&memory) : 0;
}

/* Python's own profilers count the interpreter's calls of the C library as the script's time. */
const struct runtime_reader cpython_reader = {walk_thread, lock_holder, .hides_c_library = true};
