#include "analysis/cause/late_call.h"

#include <string.h>

static bool is_wait_for_server(enum jd_wait wait) {
    return wait == JD_WAIT_FUTEX || wait == JD_WAIT_SEMAPHORE || wait == JD_WAIT_POLL || wait == JD_WAIT_READ;
}

/* A thread that the server has woken is runnable, however long it then waits for a CPU. */
static bool was_seen_blocked(const event_array *samples, int64_t from_ns, int64_t to_ns) {
    for (size_t index = first_ending_after(samples, from_ns);
         index < samples->count && samples->items[index].start_ns < to_ns; index++)
        if (!(samples->items[index].flags & THREAD_RUNNABLE))
            return true;
    return false;
}

/* Returns false if the scheduler's events do not tell. They show when a block ended only if they name its waker. */
static bool blame_by_scheduler(struct cause *cause, const event_array *off_cpu, int64_t due_ns, int64_t wake_ns) {
    size_t index = first_ending_after(off_cpu, due_ns + wake_ns / 2);
    if (index == off_cpu->count)
        return false;
    const struct event *event = &off_cpu->items[index];
    if (event->flags & THREAD_RUNNABLE) {
        if (min_ns(event->end_ns, due_ns + wake_ns) - max_ns(event->start_ns, due_ns) < wake_ns / 2)
            return false;
        cause->kind = KIND_PREEMPTED;
        cause->text = event->text;
        return true;
    }
    cause->called_late = event->start_ns <= due_ns && event->waker_pid;
    cause->woke_late = !cause->called_late;
    return cause->called_late;
}

void blame_late_call(struct cause *cause, const struct walked_frame *frame) {
    const struct frame_evidence *evidence = &frame->evidence;
    const struct thread_events *thread = timelines_thread(evidence->timelines, evidence->presenter);
    if (!cause->woke_late || !thread ||
        blame_by_scheduler(cause, &thread->by_type[EVENT_OFF_CPU], evidence->start_ns, evidence->wake_ns))
        return;
    int64_t halfway_ns = evidence->start_ns + evidence->wake_ns / 2;
    const event_array *waits = &thread->by_type[EVENT_WAIT];
    size_t index = first_ending_after(waits, halfway_ns);
    if (index == waits->count || waits->items[index].start_ns > evidence->start_ns ||
        !is_wait_for_server(waits->items[index].wait))
        return;
    cause->called_late = was_seen_blocked(&thread->by_type[EVENT_PROC_SAMPLE], halfway_ns, waits->items[index].end_ns);
    cause->woke_late = !cause->called_late;
}

void rename_wait_for_server(struct cause *cause, const struct frame_evidence *evidence) {
    int64_t work_ns = evidence->end_ns - evidence->start_ns - evidence->wake_ns;
    if (cause->kind == KIND_IO && !cause->via_count && is_wait_for_server(cause->wait) && cause->excess_ns > work_ns)
        *cause = (struct cause){KIND_OVERSLEEP, .excess_ns = cause->excess_ns, .called_late = true, .in_cycle = true,
                                .thread_group = cause->thread_group};
}

/* Even an on-time cycle waits for a part of the buffer, so only the end of the wait tells. */
void blame_late_request(struct cause *cause, const struct walked_frame *frame) {
    const struct frame_evidence *evidence = &frame->evidence;
    const struct thread_events *thread = timelines_thread(evidence->timelines, evidence->presenter);
    if (!cause->woke_late || !thread)
        return;
    int64_t to_ns = evidence->start_ns + evidence->wake_ns, from_ns = to_ns - evidence->wake_ns / 4;
    cause->called_late = was_seen_blocked(&thread->by_type[EVENT_PROC_SAMPLE], from_ns, to_ns) ||
                         was_seen_blocked(&thread->by_type[EVENT_OFF_CPU], from_ns, to_ns);
    cause->woke_late = !cause->called_late;
}

bool is_wait_for_room(const struct cause *cause) {
    if (cause->wait != JD_WAIT_POLL)
        return false;
    for (const struct stack *frame = cause->stack; frame; frame = frame->caller)
        if (strstr(frame->location->module, "/libpulse") || strstr(frame->location->module, "/libasound"))
            return true;
    return !cause->stack;
}
