#include "recorder/sources/proc/early_sampling.h"

#include "base/units.h"

static const int64_t SAMPLE_EVERY_NS = 2 * MILLISECOND;
/* Sampling goes on for twice the time between the last two blocks, within these bounds. */
static const int64_t SHORTEST_WATCH_NS = 5 * SECOND;
static const int64_t LONGEST_WATCH_NS = 60 * SECOND;

/* The usage of a thread that waits for its next cycle spans many such waits, and would pass for a block. */
static bool is_outside_overrun(const struct live_stream *stream, const struct event *event) {
    const int64_t margin_ns = 200 * MICROSECOND;
    return live_stream_has_cycles(stream) && event->type == EVENT_USAGE &&
           (event->start_ns < stream->overrun_start_ns - margin_ns ||
            event->end_ns > stream->overrun_end_ns + margin_ns);
}

void early_sampling_note_overrun(struct early_sampling *early, const struct live_stream *stream) {
    if (stream->overrun_start_ns > early->frame_start_ns)
        early_sampling_note_overdue(early, stream->overrun_start_ns, stream->overrun_end_ns + MILLISECOND);
}

void early_sampling_take(struct early_sampling *early, const struct live_process *process, const struct event *event) {
    if (event->type != EVENT_USAGE && event->type != EVENT_WAIT && event->type != EVENT_DRIVER)
        return;
    bool presents = false;
    ARRAY_EACH (stream, process->streams)
        presents |= stream->presenter == event->thread && !is_outside_overrun(stream, event);
    if (presents)
        unwrapped_blocks_take(&early->blocks, event);
}

static bool was_early(const struct early_sampling *early, const struct unwrapped_block *block) {
    return block->end_ns > early->frame_start_ns && block->start_ns + block->off_cpu_ns < early->frame_due_ns;
}

static void look_for_block(struct early_sampling *early, int64_t now_ns) {
    const struct unwrapped_blocks *blocks = &early->blocks;
    const struct unwrapped_block *block = was_early(early, &blocks->newest) ? &blocks->newest : &blocks->earlier;
    if (early->counted_frame_ns == early->frame_start_ns || !was_early(early, block))
        return;
    int64_t gap_ns = early->frame_start_ns - early->counted_frame_ns;
    if (early->counted_frame_ns && gap_ns < LONGEST_WATCH_NS) {
        early->thread = block->thread;
        early->until_ns = now_ns + clamp_ns(2 * gap_ns, SHORTEST_WATCH_NS, LONGEST_WATCH_NS);
    }
    early->counted_frame_ns = early->frame_start_ns;
}

int64_t early_sampling_poll(struct early_sampling *early, struct thread_sampler *sampler, int64_t now_ns) {
    look_for_block(early, now_ns);
    if (early->thread && now_ns >= early->until_ns) {
        early->thread = 0;
        thread_sampler_flush(sampler);
    }
    if (early->thread && now_ns >= early->next_sample_ns) {
        thread_sampler_sample_one(sampler, early->thread, now_ns);
        early->next_sample_ns = now_ns + SAMPLE_EVERY_NS;
    }
    return early->thread ? early->next_sample_ns : TIME_MAX;
}
