#include "recorder/sources/rings/modules.h"

#include <elf.h>

#include "recorder/launch/process_maps.h"

static struct known_module *module_at(struct live_process *process, uint32_t index) {
    while (process->modules.count <= index)
        ARRAY_PUSH(process->modules, (struct known_module){0});
    return &process->modules.items[index];
}

static void change_module(struct reader *reader, uint64_t version, struct module_change change) {
    struct batch *batch = reader->sink->batch;
    *module_at(reader->process, change.index) = (struct known_module){version, change.range};
    change.path = change.path ? arena_copy_text(&batch->job_arena, change.path, strlen(change.path)) : NULL;
    change.build_id = arena_copy(&batch->job_arena, change.build_id, change.build_id_size);
    const struct module_change *copy = arena_copy(&batch->job_arena, &change, sizeof change);
    process_add_job(reader->process, reader->sink, (struct code_job){JOB_MODULE, .item = NO_ITEM, .module = copy});
    batch->has_files_to_open |= change.range.unload_ns == TIME_MAX;
}

void modules_read_table(struct reader *reader) {
    struct live_process *process = reader->process;
    const struct segment_view *view = &process->view;
    uint32_t machine = SHARED_LOAD(view->memory->header.machine_32bit);
    process->machine_32bit = machine == EM_386 || machine == EM_ARM ? (uint16_t)machine : 0;
    uint32_t changes = SHARED_LOAD(view->memory->header.module_changes);
    if (changes == process->module_changes)
        return;
    process->module_changes = changes;
    uint32_t count = SHARED_LOAD(view->memory->header.module_count);
    for (uint32_t index = 0; index < count && index < JD_MAX_MODULES; index++) {
        struct jd_module module;
        char path[NAME_MAX_BYTES];
        if (SHARED_LOAD(view->memory->modules[index].version) == module_at(process, index)->version ||
            !read_module(view, index, &module) || !read_site(view, module.path, path, sizeof path))
            continue;
        /* The change may be newer than the clock's last reading, and would be dated too early. */
        tick_clock_update(reader->clock);
        struct module_range range = {
            module.start, module.end, module.bias, tick_clock_to_ns(reader->clock, module.load_ticks),
            module.unload_ticks ? tick_clock_to_ns(reader->clock, module.unload_ticks) : TIME_MAX};
        change_module(reader, module.version,
                      (struct module_change){index, range, path, module.build_id, module.build_id_size});
    }
}

struct listing {
    struct reader *reader;
    uint32_t count;
};

static void take_listed(void *context, const char *path, const struct jd_module *module) {
    struct listing *listing = context;
    if (listing->count == JD_MAX_MODULES)
        return;
    uint32_t index = listing->count++;
    uint64_t version = hash_mix(hash_mix(hash_string(path), module->start), module->end);
    struct module_range range = {module->start, module->end, module->bias, 0, TIME_MAX};
    if (version != module_at(listing->reader->process, index)->version)
        change_module(listing->reader, version, (struct module_change){index, range, .path = path});
}

void modules_read_proc(struct reader *reader) {
    struct listing listing = {reader, 0};
    reader->needs_maps = !list_process_modules(reader->process->pid, take_listed, &listing);
    if (reader->needs_maps)
        return;
    for (uint32_t index = listing.count; index < reader->process->modules.count; index++)
        change_module(reader, 0, (struct module_change){.index = index});
    reader->process->modules.count = listing.count;
}

uint32_t modules_find(const struct live_process *process, uint64_t address, int64_t time_ns) {
    for (uint32_t index = 0; index < process->modules.count; index++)
        if (module_range_holds(&process->modules.items[index].range, address, time_ns))
            return index;
    return NO_MODULE;
}
