#include "recorder/sources/rings/idling.h"

#include "base/units.h"

/* Waiting this long for input is idling, however slow the stream. */
static const int64_t SURELY_IDLE_NS = 50 * MILLISECOND;

/* Where most ticks skip their present, the usual interval is several ticks. An interval with one sleep is one tick. */
static void learn_tick(struct live_stream *stream, int64_t interval_ns) {
    if (!stream->tick_ns)
        stream->tick_ns = min_ns(interval_ns, SURELY_IDLE_NS);
    stream->tick_ns += (min_ns(interval_ns, 2 * stream->tick_ns) - stream->tick_ns) / 8;
}

enum idling find_idling(struct live_stream *stream, const struct jd_record_present *record, int64_t interval_ns,
                        double given_hz) {
    int64_t period_ns = given_hz > 0        ? (int64_t)(SECOND / given_hz)
                        : stream->period_ns ? min_ns(stream->period_ns, SURELY_IDLE_NS)
                                            : SURELY_IDLE_NS;
    /* A loop that paces itself in poll waits there for up to a period, and is not idle. */
    if (record->idle_ns < (uint64_t)TIME_MAX && (int64_t)record->idle_ns > period_ns * record->hold + period_ns / 4)
        return IDLING_LIKELY;

    const struct jd_loop_sleeps *sleeps = &record->loop_sleeps;
    if (!stream->presents || !sleeps->count)
        return IDLING_NONE;
    if (sleeps->count == 1) {
        learn_tick(stream, interval_ns / record->hold);
        return IDLING_NONE;
    }
    int64_t tick_ns =
        (given_hz > 0 || !stream->tick_ns ? period_ns : min_ns(period_ns, stream->tick_ns)) * record->hold;
    int64_t late_ns = tick_ns + tick_ns / 2, sleep_ns = sleeps->longest_ms * MILLISECOND;
    /* Work or a sleep that alone would have made a frame late is a hitch, whatever else the interval holds. */
    if (interval_ns < late_ns || sleep_ns >= late_ns || (sleeps->longest_work_ms + 1) * MILLISECOND > tick_ns ||
        sleeps->longest_ms == UINT8_MAX || sleeps->longest_work_ms == UINT8_MAX)
        return IDLING_NONE;
    return sleep_ns >= tick_ns / 4 ? IDLING_LIKELY : IDLING_POSSIBLE;
}
