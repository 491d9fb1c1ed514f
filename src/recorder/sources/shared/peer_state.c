#include "recorder/sources/shared/peer_state.h"

#include "recorder/launch/proc.h"

/* Another process's clock advances with the kernel's tick, so it shows nothing over less than this. */
static const int64_t SHORTEST_READING_NS = 8 * MILLISECOND;

/* A process is busy by the time of all its threads. Otherwise its main thread's state speaks for it. */
enum outsider_kind peer_state(struct peer_reading *reading, const struct task_stat *stat, bool is_fresh,
                              int64_t now_ns) {
    int64_t span_ns = now_ns - reading->read_ns;
    if (stat->state == 'T' || stat->state == 't')
        return OUTSIDER_STOPPED_PEER;
    if (is_fresh && span_ns < SHORTEST_READING_NS)
        return reading->kind;
    int64_t cpu_ns = (int64_t)proc_cpu_ns(reading->pid);
    bool is_runnable = stat->state == 'R';
    enum outsider_kind kind = !is_fresh                                 ? OUTSIDER_PEER
                              : cpu_ns - reading->cpu_ns >= span_ns / 3 ? OUTSIDER_BUSY_PEER
                              : is_runnable && reading->was_runnable    ? OUTSIDER_STARVED_PEER
                              : is_runnable                             ? OUTSIDER_PEER
                              : stat->state == 'D'                      ? OUTSIDER_PEER_ON_DISK
                                                                        : OUTSIDER_WAITING_PEER;
    *reading = (struct peer_reading){reading->pid, cpu_ns, now_ns, is_runnable, kind};
    return kind;
}
