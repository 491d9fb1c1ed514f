/* Reads the Java frames of a blocked thread from the recorder. */
#include "runtimes/hotspot/frames.h"
#include "runtimes/hotspot/methods.h"
#include "runtimes/runtime.h"

static bool add_method(void *context, struct jd_hotspot *vm, uint64_t method, uint64_t position, uint64_t anchor) {
    const struct runtime_walk *walk = context;
    struct jd_hotspot_method found;
    if (!jd_hotspot_describe(vm, method, position, &found))
        return false;
    struct runtime_frame frame = {found.name, found.file, found.first_line, found.line, anchor};
    return !found.name[0] || walk->add_frame(walk->context, &frame);
}

static bool walk_thread(const struct runtime_process *process, const struct runtime_walk *walk) {
    struct jd_hotspot vm = {process->layout, .memory = {.read = process->read, .context = process->context}};
    if (!vm.layout->is_ready || !vm.layout->handle_offset)
        return true;
    uint64_t thread = jd_memory_u64(&vm.memory, walk->handle + vm.layout->handle_offset);
    return !thread || !jd_hotspot_open(&vm, thread) ||
           jd_hotspot_walk(&vm, thread, NULL, &(struct jd_hotspot_visitor){add_method, (void *)walk});
}

const struct runtime_reader hotspot_reader = {.walk = walk_thread, .hides_c_library = true};
