#include "recorder/sources/shared/process.h"

#include <errno.h>
#include <unistd.h>

#include "recorder/launch/clock.h"
#include "recorder/launch/proc.h"

const char *process_site_name(struct live_process *process, struct sink *sink, uint32_t id) {
    const char *name = map_get_pointer(&process->sites, id);
    char text[NAME_MAX_BYTES];
    if (!name && read_site(&process->view, id, text, sizeof text)) {
        name = catalog_string(&sink->names, text);
        map_put_pointer(&process->sites, id, name);
    }
    return name ? name : catalog_string(&sink->names, "(unknown)");
}

bool process_can_be_watched(const struct live_process *process) {
    struct jd_header *header = &process->view.memory->header;
    uint64_t address = SHARED_LOAD(header->address) + offsetof(struct jd_header, control.challenge);
    uint32_t challenge = (uint32_t)hash_mix((uint64_t)monotonic_ns(), (uintptr_t)process) | 1;
    uint32_t answer = 0;
    __atomic_store_n(&header->control.challenge, challenge, __ATOMIC_SEQ_CST);
    if (proc_read_memory(process->pid, address, &answer, sizeof answer) != sizeof answer)
        return errno == EWOULDBLOCK && process->watchable;
    errno = 0;
    return answer == challenge && process->pid != (uint32_t)getpid();
}

void process_add_job(const struct live_process *process, struct sink *sink, struct code_job job) {
    job.process = process->id;
    job.pid = process->pid;
    ARRAY_PUSH(sink->batch->jobs, job);
}

bool process_add_stack(const struct live_process *process, struct sink *sink, struct code_job job,
                       const struct stack_capture *capture) {
    if (sink->shedding)
        return false;
    struct arena *arena = &sink->batch->job_arena;
    struct stack_capture *copy = arena_copy(arena, capture, sizeof *capture);
    copy->kernel_frames = arena_copy(arena, capture->kernel_frames, capture->kernel_depth * sizeof(uint64_t));
    copy->user.bytes = arena_copy(arena, capture->user.bytes, capture->user.size);
    copy->windows_parts = arena_copy(arena, capture->windows_parts, capture->windows_bytes);
    copy->user.machine_32bit = process->machine_32bit;
    copy->script.frames =
        arena_copy(arena, capture->script.frames, capture->script.count * sizeof(struct script_frame));
    job.kind = JOB_UNWIND;
    job.capture = copy;
    process_add_job(process, sink, job);
    return true;
}

void process_free(struct live_process *process) {
    ARRAY_FREE(process->streams);
    ARRAY_FREE(process->ops);
    ARRAY_FREE(process->screen_news);
    ARRAY_FREE(process->pauses);
    ARRAY_FREE(process->thread_changes);
    ARRAY_FREE(process->seen_threads);
    ARRAY_FREE(process->modules);
    map_free(&process->thread_ids);
    map_free(&process->sites);
    map_free(&process->script_locations);
    free(process);
}
