#include "recorder/sources/shared/python_frames.h"

#include "recorder/launch/proc.h"
#include "runtimes/cpython/frames.h"

static bool fetch(uint32_t pid, uint64_t address, void *to, size_t size) {
    return proc_read_memory(pid, address, to, size) == size;
}

uint32_t python_walk_outside(const struct outside_walk *outside, struct script_frame *frames, uint32_t capacity,
                             bool *cut) {
    struct jd_python_layout layout;
    memcpy(&layout, outside->layout, sizeof layout);
    struct jd_python_memory memory;
    jd_python_memory_open(&memory, &layout, fetch, outside->process->pid);
    uint64_t thread = jd_python_find_thread(&memory, outside->handle);
    if (!thread)
        return 0;
    struct jd_python_walk walk = jd_python_walk_start(&memory, thread);
    uint32_t count = 0;
    for (struct jd_python_frame frame; count < capacity && jd_python_walk_next(&walk, &frame);) {
        char name[JD_PYTHON_NAME_BYTES];
        char file[JD_PYTHON_FILE_BYTES];
        jd_python_text(&memory, frame.name, name, sizeof name);
        jd_python_text(&memory, frame.file, file, sizeof file);
        uint32_t line = jd_python_line(&memory, &frame);
        if (memory.failed)
            break;
        frames[count++] = (struct script_frame){sink_script_location(outside->sink, name, file, frame.first_line, line),
                                                frame.anchor};
    }
    *cut = !jd_python_walk_is_over(&walk);
    return count;
}

uint64_t python_lock_holder(const struct live_process *process) {
    const struct jd_runtimes *runtimes = &process->view.memory->runtimes;
    if (SHARED_LOAD(runtimes->walker) != JD_WALKER_CPYTHON)
        return 0;
    struct jd_python_layout layout;
    memcpy(&layout, runtimes->layout, sizeof layout);
    struct jd_python_memory memory;
    jd_python_memory_open(&memory, &layout, fetch, process->pid);
    return jd_python_lock_holder(&memory);
}
