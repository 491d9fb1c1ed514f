#include "recorder/sources/shared/runtime_frames.h"

#include "recorder/launch/proc.h"
#include "recorder/sources/shared/python_frames.h"

enum { MAX_CACHED_LOCATIONS = 1 << 16 };

static outside_walker *const OUTSIDE_WALKERS[JD_WALKER_KINDS] = {
    [JD_WALKER_CPYTHON] = python_walk_outside,
};

static const struct location *look_up(struct live_process *process, struct sink *sink,
                                      const struct jd_runtime_frame *frame) {
    char name[NAME_MAX_BYTES];
    char file[NAME_MAX_BYTES];
    uint32_t first_line = 0;
    if (!read_site(&process->view, frame->function, name, sizeof name))
        return sink_script_location(sink, frame->function == JD_FUNCTION_TOO_DEEP ? "(deeper calls)" : "(unknown)", "",
                                    0, 0);
    read_site_place(&process->view, frame->function, file, sizeof file, &first_line);
    if (frame->file)
        read_site(&process->view, frame->file, file, sizeof file);
    return sink_script_location(sink, name, file, first_line, frame->line);
}

static const struct location *location_of(struct live_process *process, struct sink *sink,
                                          const struct jd_runtime_frame *frame) {
    uint64_t key = hash_mix(hash_mix(frame->function, frame->file), frame->line);
    const struct location *location = map_get_pointer(&process->script_locations, key);
    if (!location) {
        location = look_up(process, sink, frame);
        if (process->script_locations.count < MAX_CACHED_LOCATIONS)
            map_put_pointer(&process->script_locations, key, location);
    }
    return location;
}

const struct location *script_site_location(struct live_process *process, struct sink *sink, uint32_t site) {
    return location_of(process, sink, &(struct jd_runtime_frame){.function = site});
}

static void name_frames(struct live_process *process, struct sink *sink, const struct jd_runtime_frame *given,
                        uint32_t count, struct script_frame *frames) {
    for (uint32_t index = 0; index < count; index++)
        frames[index] = (struct script_frame){location_of(process, sink, &given[index]), given[index].anchor};
}

static struct script_capture empty_capture(const struct live_process *process, const struct script_frame *frames) {
    struct script_capture script = {.frames = frames};
    for (size_t index = 0; index < JD_MAX_INTERPRETERS; index++)
        script.interpreters[index] = process->view.memory->runtimes.interpreters[index];
    return script;
}

struct script_capture script_frames_of_record(struct live_process *process, struct sink *sink,
                                              const struct jd_record_stack *record,
                                              struct script_frame frames[JD_RUNTIME_MAX_FRAMES]) {
    struct script_capture script = empty_capture(process, frames);
    /* Python's users expect malloc's time under the Python function. A wait keeps its call. */
    script.owns_c_library =
        !record->head.word && SHARED_LOAD(process->view.memory->runtimes.walker) == JD_WALKER_CPYTHON;
    size_t offset = (record->size + 7) & ~(size_t)7;
    size_t rest = record_size(&record->head) - sizeof *record - offset;
    const struct jd_runtime_frames *given = (const void *)(record->bytes + offset);
    if (rest < sizeof *given)
        return script;
    script.cut = given->cut;
    if (given->count <= JD_RUNTIME_MAX_FRAMES && given->count * sizeof *given->frames <= rest - sizeof *given)
        script.count = given->count;
    else
        sink->losses[LOSS_CORRUPT]++;
    name_frames(process, sink, given->frames, script.count, frames);
    return script;
}

static bool read_process(void *process, uint64_t address, void *to, size_t size) {
    return proc_read_memory(((const struct live_process *)process)->pid, address, to, size) == size;
}

struct script_capture script_frames_from_outside(struct live_process *process, struct sink *sink, size_t slot,
                                                 struct script_frame frames[JD_RUNTIME_MAX_FRAMES]) {
    const struct jd_slot *shared = &process->view.memory->slots[slot];
    const struct jd_runtimes *runtimes = &process->view.memory->runtimes;
    struct script_capture script = empty_capture(process, frames);
    struct jd_runtime_frame shadow[JD_RUNTIME_MAX_FRAMES];
    script.count =
        jd_read_shadow_stack(shared->shadow_stack, read_process, process, shadow, JD_RUNTIME_MAX_FRAMES, &script.cut);
    name_frames(process, sink, shadow, script.count, frames);

    uint32_t kind = SHARED_LOAD(runtimes->walker);
    if (kind < JD_WALKER_KINDS && OUTSIDE_WALKERS[kind] && !script.cut) {
        uint64_t layout[JD_RUNTIME_WORDS];
        memcpy(layout, runtimes->layout, sizeof layout);
        struct outside_walk walk = {process, sink, SHARED_LOAD(shared->tid), shared->handle, layout};
        script.count +=
            OUTSIDE_WALKERS[kind](&walk, frames + script.count, JD_RUNTIME_MAX_FRAMES - script.count, &script.cut);
    }
    return script;
}
