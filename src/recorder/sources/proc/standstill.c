#include "recorder/sources/proc/standstill.h"

#include "base/units.h"
#include "recorder/launch/proc.h"

/* The collector was not merely slow if it overslept by this much. */
static const int64_t SHORTEST_NS = 20 * MILLISECOND;
/* With no stop signal to go by, a shorter standstill could match a late frame by chance. */
static const int64_t SHORTEST_UNSIGNALLED_NS = 100 * MILLISECOND;
/* How far apart two processes may be stopped or continued, and still be stopped together. */
static const int64_t TOGETHER_NS = 30 * MILLISECOND;
static const int64_t AWAIT_EVIDENCE_NS = 200 * MILLISECOND;
static const int64_t READ_RUN_DELAY_EVERY_NS = 100 * MILLISECOND;

/* The calling thread's time in the run queue so far; 0 where the kernel does not count it. */
static int64_t run_delay_ns(void) {
    char text[96];
    const char *space = proc_read(text, sizeof text, "/proc/thread-self/schedstat") ? strchr(text, ' ') : NULL;
    return space ? strtoll(space, NULL, 10) : 0;
}

int64_t standstill_starved_ns(const struct standstill *standstill, const struct poll_time *time) {
    return clamp_ns(run_delay_ns() - standstill->run_delay_ns, 0, time->late_ns);
}

void standstill_update(struct standstill *standstill, const struct poll_time *time) {
    if (time->late_ns > SHORTEST_NS && standstill_starved_ns(standstill, time) < time->late_ns / 2) {
        standstill->start_ns = time->now_ns - time->late_ns;
        standstill->end_ns = time->now_ns;
        standstill->was_asleep = standstill->round_end_ns < standstill->start_ns + SHORTEST_NS;
    }
    if (time->late_ns > SHORTEST_NS || time->now_ns - standstill->run_delay_read_ns > READ_RUN_DELAY_EVERY_NS) {
        standstill->run_delay_ns = run_delay_ns();
        standstill->run_delay_read_ns = time->now_ns;
    }
    standstill->round_end_ns = monotonic_ns();
}

/* A frozen cgroup sends no signal, and a recorder that attached is told of none. The evidence is then that the stream
 * fell silent when the collector did, and came back with it. */
static bool was_silent_just_as_long(const struct standstill *standstill, const struct live_stream *stream) {
    int64_t slack_ns = TOGETHER_NS + 2 * stream->period_ns;
    return standstill->was_asleep && standstill->end_ns - standstill->start_ns >= SHORTEST_UNSIGNALLED_NS &&
           llabs(stream->silence_start_ns - standstill->start_ns) < slack_ns &&
           llabs(stream->silence_end_ns - standstill->end_ns) < slack_ns;
}

bool standstill_awaits_evidence(const struct standstill *standstill, int64_t now_ns) {
    return now_ns - standstill->end_ns <= AWAIT_EVIDENCE_NS;
}

bool standstill_held(const struct standstill *standstill, const struct live_process *process, int64_t now_ns,
                     struct event *stop) {
    if (!standstill_awaits_evidence(standstill, now_ns))
        return false;
    *stop = (struct event){standstill->start_ns, standstill->end_ns, process->id, .type = EVENT_STOP};
    bool held = process->signalled_ns > standstill->start_ns;
    ARRAY_EACH (stream, process->streams) {
        held |= was_silent_just_as_long(standstill, stream);
        /* A process that presented was not stopped. */
        bool has_resumed = stream->silence_end_ns > standstill->start_ns;
        stop->start_ns = max_ns(stop->start_ns, has_resumed ? stream->silence_start_ns : stream->last_ns);
        stop->end_ns = min_ns(stop->end_ns, has_resumed ? stream->silence_end_ns : TIME_MAX);
    }
    return held && stop->start_ns < stop->end_ns;
}
