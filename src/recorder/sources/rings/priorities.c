#include "recorder/sources/rings/priorities.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>

#include "base/units.h"
#include "recorder/sources/shared/process_ids.h"

static const int64_t CHECK_EVERY_NS = 400 * MILLISECOND, REST_PER_THREAD_NS = 10 * MILLISECOND;

static struct priority read_priority(pid_t tid) {
    struct sched_param parameters;
    if (!sched_getparam(tid, &parameters) && parameters.sched_priority)
        return (struct priority){PRIORITY_REAL_TIME, parameters.sched_priority};
    errno = 0;
    int nice = getpriority(PRIO_PROCESS, (id_t)tid);
    return (struct priority){errno ? PRIORITY_UNKNOWN : PRIORITY_NICE, nice};
}

void priorities_check(struct reader *reader, int64_t now_ns) {
    /* Otherwise its thread ids may be those of another namespace. */
    if (!reader->process->watchable)
        return;
    bool is_due = now_ns - reader->priorities_read_ns >=
                  max_ns(CHECK_EVERY_NS, (int64_t)reader->slots.count * REST_PER_THREAD_NS);
    if (!is_due && !reader->process->thread_changes.count)
        return;
    reader->priorities_read_ns = is_due ? now_ns : reader->priorities_read_ns;
    for (size_t index = 0; index < reader->slots.count; index++) {
        const struct jd_slot *shared = &reader->process->view.memory->slots[index];
        struct known_priority *known = &reader->slots.items[index]->priority;
        uint32_t thread = SHARED_LOAD(shared->thread);
        pid_t tid = (pid_t)process_thread_id(reader->process, SHARED_LOAD(shared->tid));
        bool was_named = thread && thread == reader->slots.items[index]->writers[JD_RING_WAITS];
        bool is_new = thread != known->thread;
        if (!was_named || tid <= 0 || (!is_new && !is_due))
            continue;
        struct priority priority = read_priority(tid);
        bool has_changed = priority.scale != known->priority.scale || priority.value != known->priority.value;
        if (priority.scale && (is_new || has_changed))
            sink_add_entry(
                reader->sink,
                &(struct entry){ENTRY_THREAD, now_ns, .thread = {reader->process->id, thread, .priority = priority}});
        *known = (struct known_priority){thread, priority};
    }
}
