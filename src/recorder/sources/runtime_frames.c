#include "recorder/sources/runtime_frames.h"

#include "recorder/launch/proc.h"
#include "recorder/sources/python_frames.h"

enum { MOST_PLACES = 1 << 16 };

static outside_walker *const OUTSIDE_WALKERS[JD_WALKER_KINDS] = {
    [JD_WALKER_CPYTHON] = python_walk_outside,
};

const struct location *script_location(struct workbench *bench, const char *name, const char *file, uint32_t first_line,
                                       uint32_t line) {
    static const struct location NO_ROOM = {"(too many names)", "", SCRIPT_MODULE, "", .flags = LOCATION_SCRIPT};
    struct catalog *names = &bench->script_names;
    struct location location = {
        catalog_string(names, name), catalog_string(names, file),      SCRIPT_MODULE,           "",
        .entry = first_line,         .line = line ? line : first_line, .flags = LOCATION_SCRIPT};
    const struct location *kept = catalog_location(names, &location);
    return kept ? kept : &NO_ROOM;
}

static const struct location *look_up(struct live_process *process, struct workbench *bench,
                                      const struct jd_runtime_frame *frame) {
    char name[NAME_MAX_BYTES];
    char file[NAME_MAX_BYTES];
    uint32_t first_line = 0;
    if (!read_site(&process->view, frame->function, name, sizeof name))
        return script_location(bench, frame->function == JD_FUNCTION_TOO_DEEP ? "(deeper calls)" : "(unknown)", "", 0,
                               0);
    read_site_place(&process->view, frame->function, file, sizeof file, &first_line);
    if (frame->file)
        read_site(&process->view, frame->file, file, sizeof file);
    return script_location(bench, name, file, first_line, frame->line);
}

static const struct location *location_of(struct live_process *process, struct workbench *bench,
                                          const struct jd_runtime_frame *frame) {
    uint64_t key = hash_mix(hash_mix(frame->function, frame->file), frame->line);
    const struct location *location = map_get_pointer(&process->script_places, key);
    if (!location) {
        location = look_up(process, bench, frame);
        if (process->script_places.count < MOST_PLACES)
            map_put_pointer(&process->script_places, key, location);
    }
    return location;
}

const struct location *script_site_location(struct live_process *process, struct workbench *bench, uint32_t site) {
    return location_of(process, bench, &(struct jd_runtime_frame){.function = site});
}

static void add_frames(struct live_process *process, struct workbench *bench, const struct jd_runtime_frame *frames,
                       uint32_t count, struct script_stack *script) {
    for (const struct jd_runtime_frame *frame = frames; frame < frames + count; frame++)
        script->frames[script->count++] = (struct script_frame){location_of(process, bench, frame), frame->anchor};
}

static const struct raw_stack *unwind_with(struct live_process *process, struct workbench *bench,
                                           const struct stack_copy *copy, struct script_stack *script,
                                           int64_t time_ns) {
    const struct jd_runtimes *runtimes = &process->view.memory->runtimes;
    for (size_t index = 0; script->count && index < JD_MAX_INTERPRETERS; index++) {
        uint64_t address = runtimes->interpreters[index];
        script->interpreters[index] =
            address ? code_map_locate(&process->code, &bench->library, address, time_ns)->frames[0].binary : NULL;
    }
    const struct raw_stack *native = code_map_unwind(&process->code, &bench->library, copy, time_ns);
    if (!script->count)
        return native;
    interleave(native, unwinder_stack_pointers(bench->library.unwinder), script, bench->library.interleaved);
    return bench->library.interleaved;
}

const struct raw_stack *stack_of_record(struct live_process *process, struct workbench *bench,
                                        const struct jd_record_stack *record, const struct stack_copy *copy,
                                        int64_t time_ns) {
    struct script_stack script;
    script.count = 0;
    /* Python's users know their profiles that way. A wait keeps its call. */
    script.owns_c_library =
        !record->head.word && SHARED_LOAD(process->view.memory->runtimes.walker) == JD_WALKER_CPYTHON;
    size_t offset = (record->size + 7) & ~(size_t)7;
    size_t rest = record_size(&record->head) - sizeof *record - offset;
    const struct jd_runtime_frames *given = (const void *)(record->bytes + offset);
    if (rest >= sizeof *given) {
        script.cut = given->cut;
        if (given->count <= JD_RUNTIME_MAX_FRAMES && given->count * sizeof *given->frames <= rest - sizeof *given)
            add_frames(process, bench, given->frames, given->count, &script);
        else
            bench->losses[LOSS_CORRUPT]++;
    }
    return unwind_with(process, bench, copy, &script, time_ns);
}

static bool read_process(void *process, uint64_t address, void *to, size_t size) {
    return proc_read_memory(((const struct live_process *)process)->pid, address, to, size) == size;
}

const struct raw_stack *stack_from_outside(struct live_process *process, struct workbench *bench, size_t slot,
                                           const struct stack_copy *copy, int64_t time_ns) {
    const struct jd_slot *shared = &process->view.memory->slots[slot];
    const struct jd_runtimes *runtimes = &process->view.memory->runtimes;
    struct script_stack script = {0};
    struct jd_runtime_frame frames[JD_RUNTIME_MAX_FRAMES];
    uint32_t count =
        jd_read_shadow_stack(shared->shadow_stack, read_process, process, frames, JD_RUNTIME_MAX_FRAMES, &script.cut);
    add_frames(process, bench, frames, count, &script);

    uint32_t kind = SHARED_LOAD(runtimes->walker);
    if (kind < JD_WALKER_KINDS && OUTSIDE_WALKERS[kind] && !script.cut) {
        uint64_t layout[JD_RUNTIME_WORDS];
        memcpy(layout, runtimes->layout, sizeof layout);
        struct outside_walk walk = {process, bench, SHARED_LOAD(shared->tid), shared->handle, layout};
        script.count += OUTSIDE_WALKERS[kind](&walk, script.frames + count, JD_RUNTIME_MAX_FRAMES - count, &script.cut);
    }
    return unwind_with(process, bench, copy, &script, time_ns);
}
