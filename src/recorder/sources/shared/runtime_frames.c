#include "recorder/sources/shared/runtime_frames.h"

#include "recorder/launch/proc.h"
#include "runtimes/readers.h"

enum { MAX_CACHED_LOCATIONS = 1 << 16 };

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

/* A frame with no anchor shares its caller's. Returns 0 if no frame from `index` to `end` has an anchor. */
static uint64_t anchor_at(const struct script_frame *frames, uint32_t index, uint32_t end) {
    while (index < end && !frames[index].anchor)
        index++;
    return index < end ? JD_ANCHOR_ADDRESS(frames[index].anchor) : 0;
}

/* Merges one runtime's frames, from `first` to `count`, into the frames before them. The C stack grows down, so the
 * lower anchor is the inner frame. Each list keeps its own order, since a coroutine's anchors may be anywhere. */
static void merge_by_anchor(struct script_frame *frames, uint32_t first, uint32_t count) {
    for (uint32_t at = 0; at < first && first < count; at++) {
        uint64_t anchor = anchor_at(frames, first, count);
        if (!anchor || anchor >= anchor_at(frames, at, first))
            continue;
        struct script_frame inner = frames[first];
        memmove(&frames[at + 1], &frames[at], (first++ - at) * sizeof *frames);
        frames[at] = inner;
    }
}

static void name_frames(struct live_process *process, struct sink *sink, const struct jd_runtime_frame *given,
                        uint32_t count, struct script_frame *frames) {
    for (uint32_t index = 0, first = 0; index < count; index++) {
        frames[index] = (struct script_frame){location_of(process, sink, &given[index]), given[index].anchor};
        if (index + 1 == count || given[index + 1].runtime != given[index].runtime) {
            merge_by_anchor(frames, first, index + 1);
            first = index + 1;
        }
    }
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
    /* A wait keeps the C library's function that it waited in. */
    script.owns_c_library = !record->head.word && runtimes_hide_c_library(&process->view.memory->runtimes);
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

static struct runtime_source source_of(struct live_process *process) {
    return (struct runtime_source){&process->view.memory->runtimes, read_process, process};
}

struct frame_list {
    struct sink *sink;
    struct script_frame *frames;
    uint32_t count;
};

static bool add_frame(void *context, const struct runtime_frame *frame) {
    struct frame_list *list = context;
    if (list->count == JD_RUNTIME_MAX_FRAMES)
        return false;
    list->frames[list->count++] = (struct script_frame){
        sink_script_location(list->sink, frame->name, frame->file, frame->first_line, frame->line), frame->anchor};
    return true;
}

struct script_capture script_frames_from_outside(struct live_process *process, struct sink *sink, size_t slot,
                                                 uint64_t stack_pointer,
                                                 struct script_frame frames[JD_RUNTIME_MAX_FRAMES]) {
    const struct jd_slot *shared = &process->view.memory->slots[slot];
    struct script_capture script = empty_capture(process, frames);
    struct jd_runtime_frame shadow[JD_RUNTIME_MAX_FRAMES];
    script.count =
        jd_read_shadow_stack(shared->shadow_stack, read_process, process, shadow, JD_RUNTIME_MAX_FRAMES, &script.cut);
    name_frames(process, sink, shadow, script.count, frames);

    struct runtime_source source = source_of(process);
    struct frame_list list = {sink, frames, script.count};
    struct runtime_walk walk = {SHARED_LOAD(shared->tid),
                                shared->handle,
                                add_frame,
                                &list,
                                stack_pointer,
                                shared->stack_top,
                                .has_shadow_stack = shared->shadow_stack != 0};
    for (uint32_t runtime = JD_FIRST_RUNTIME; runtime < JD_RUNTIMES && !script.cut; runtime++) {
        script.cut = !runtime_walk_thread(&source, runtime, &walk);
        merge_by_anchor(frames, script.count, list.count);
        script.count = list.count;
    }
    return script;
}

uint64_t interpreter_lock_holder(struct live_process *process, uint64_t object) {
    struct runtime_source source = source_of(process);
    return runtimes_lock_holder(&source, object);
}
