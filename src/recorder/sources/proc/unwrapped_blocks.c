#include "recorder/sources/proc/unwrapped_blocks.h"

#include "base/units.h"

/* A shorter block would fall between two /proc samples. */
static const int64_t SHORTEST_BLOCK_NS = 2 * MILLISECOND;

static bool covers(const struct event *wait, const struct unwrapped_block *block) {
    int64_t middle_ns = block->start_ns + (block->end_ns - block->start_ns) / 2;
    return block->thread == wait->thread && block->end_ns && wait->start_ns <= middle_ns && middle_ns <= wait->end_ns;
}

/* A wait's record comes after the usage of its time, and takes that block back. */
void unwrapped_blocks_take(struct unwrapped_blocks *blocks, const struct event *event) {
    if (event->type != EVENT_USAGE) {
        while (covers(event, &blocks->newest))
            *blocks = (struct unwrapped_blocks){.newest = blocks->earlier};
        return;
    }
    int64_t length_ns = event->end_ns - event->start_ns;
    int64_t off_cpu_ns = event->cpu_ns < (uint64_t)length_ns ? length_ns - (int64_t)event->cpu_ns : 0;
    if (event->blocks && event->blocks >= event->preemptions && off_cpu_ns >= SHORTEST_BLOCK_NS)
        *blocks =
            (struct unwrapped_blocks){{event->thread, event->start_ns, event->end_ns, off_cpu_ns}, blocks->newest};
}
