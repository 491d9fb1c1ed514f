#include "recorder/sources/rings/cycles.h"

#include "base/units.h"
#include "recorder/sources/rings/streams.h"

static const int64_t LONGEST_SPAN_NS = 86400 * SECOND;

enum { MAX_HELD_CYCLES = 4096 };

/* A recording holds a cycle's times in whole microseconds. */
static int64_t rounded(int64_t ns) {
    return (ns + (ns < 0 ? -MICROSECOND : MICROSECOND) / 2) / MICROSECOND * MICROSECOND;
}

static struct cycle cycle_of(const struct reader *reader, const struct ordered_record *ordered) {
    const struct jd_record_cycle *record = &ordered->cycle;
    int64_t work_ns =
        clamp_ns(ordered->time_ns - tick_clock_to_ns(reader->clock, record->start_ticks), 0, LONGEST_SPAN_NS);
    int64_t wake_ns = clamp_ns(record->wake_ns, 0, LONGEST_SPAN_NS);
    int64_t budget_ns = wake_ns + clamp_ns(record->allowed_ns, -wake_ns, LONGEST_SPAN_NS);
    return (struct cycle){record->period_ns, rounded(wake_ns), rounded(work_ns),
                          rounded(budget_ns) - rounded(wake_ns) - rounded(work_ns),
                          record->head.word & JD_CYCLE_STORED_FLAGS};
}

static const char *stream_name(struct reader *reader, const struct ordered_record *ordered) {
    const struct tracer *thread = &reader->tracers[ordered->thread % TRACERS];
    if (ordered->cycle.source == JD_SOURCE_CYCLE && ordered->cycle.key)
        return process_site_name(reader->process, reader->sink, (uint32_t)ordered->cycle.key);
    if (ordered->cycle.source == JD_SOURCE_TIMER && thread->serial == ordered->thread && thread->name[0])
        return catalog_name(&reader->sink->names, thread->name, sizeof thread->name);
    return reader->process->name;
}

static void add_present(struct reader *reader, struct live_stream *stream, int64_t time_ns, const struct cycle *cycle) {
    struct present present = {time_ns, .hold = 1, .thread = stream->presenter, .moving = true, .cycle = *cycle};
    stream->presents++;
    stream->last_time_ns = time_ns;
    if (reader->sink->shedding_presents)
        reader->sink->losses[LOSS_PRESENTS]++;
    else
        sink_add_entry(reader->sink,
                       &(struct entry){ENTRY_PRESENT, time_ns, .present = {stream->id, stream->presents, present}});
}

/* The program's own cycles state no period, so it is the median of the last steps between their due times. */
static int64_t observed_period_ns(struct live_stream *stream, int64_t due_ns, int64_t budget_ns) {
    int64_t known_ns = stream->cycle.period_ns;
    if (!stream->presents)
        return budget_ns;
    streams_update_expectation(stream, max_ns(due_ns - cycle_due_ns(&stream->cycle, stream->last_time_ns), 1), 1);
    return llabs(stream->period_ns - known_ns) > known_ns / 20 ? stream->period_ns : known_ns;
}

static void add_cycle(struct reader *reader, const struct ordered_record *ordered, uint32_t more_flags) {
    struct cycle cycle = cycle_of(reader, ordered);
    cycle.flags |= more_flags;
    int64_t end_ns = rounded(ordered->time_ns);
    int64_t due_ns = max_ns(cycle_due_ns(&cycle, end_ns), 0);
    struct live_stream *stream = streams_find_open(reader, ordered->cycle.source, ordered->cycle.key);
    if (!stream)
        stream = streams_open(reader, ordered->cycle.key, due_ns,
                              (struct stream_entry){.source = ordered->cycle.source,
                                                    .name = stream_name(reader, ordered),
                                                    .is_picked = ordered->head.word & JD_CYCLE_PICKED});
    if (!stream) {
        reader->sink->losses[LOSS_STREAMS]++;
        return;
    }
    if (stream->source == JD_SOURCE_CYCLE)
        cycle.period_ns = observed_period_ns(stream, due_ns, cycle.period_ns);
    stream->presenter = ordered->thread;
    /* A stream has one present more than it has frames. */
    if (!stream->presents)
        add_present(reader, stream, due_ns, &(struct cycle){cycle.period_ns, .flags = JD_CYCLE_RESUMED});
    else
        stream->presents += ordered->lost;
    if (stream->last_ns && ordered->time_ns - stream->last_ns > 2 * cycle.period_ns) {
        stream->silence_start_ns = stream->last_ns;
        stream->silence_end_ns = ordered->time_ns;
    }
    if (cycle_is_late(&cycle) && cycle.work_ns > cycle_budget_ns(&cycle) / 2) {
        stream->overrun_start_ns = end_ns - cycle.work_ns;
        stream->overrun_end_ns = end_ns;
    }
    stream->cycle = cycle;
    stream->open_since_ns = 0;
    stream->dumped = false;
    stream->last_ns = stream->awake_ns = max_ns(ordered->time_ns, stream->last_ns);
    add_present(reader, stream, max_ns(end_ns, stream->last_time_ns), &cycle);
}

/* Settles the held cycles of this one's loop, as far as this one tells what they were. */
static void settle_held(struct reader *reader, const struct ordered_record *ordered) {
    bool is_new_grid = ordered->head.word & JD_CYCLE_NEW_GRID;
    if (ordered->head.word & JD_CYCLE_TENTATIVE && !is_new_grid)
        return;
    size_t kept = 0;
    ARRAY_EACH (held, reader->held_cycles) {
        if (held->cycle.key != ordered->cycle.key)
            reader->held_cycles.items[kept++] = *held;
        else if (!is_new_grid || !(held->head.word & JD_CYCLE_TENTATIVE))
            add_cycle(reader, held, is_new_grid ? JD_CYCLE_RESUMED : 0);
    }
    reader->held_cycles.count = kept;
}

void cycles_take(struct reader *reader, const struct ordered_record *ordered) {
    const struct jd_record_cycle *record = &ordered->cycle;
    if (jd_stream_kind_of(record->source) == JD_STREAM_PICTURE || !record->period_ns) {
        reader->sink->losses[record->source < JD_SOURCES ? LOSS_CORRUPT : LOSS_UNKNOWN]++;
        return;
    }
    if (record->source == JD_SOURCE_TIMER) {
        settle_held(reader, ordered);
        if (record->head.word & JD_CYCLE_TENTATIVE ||
            cycle_of(reader, ordered).work_ns >= TIMER_PAUSE_NS + record->period_ns) {
            if (reader->held_cycles.count == MAX_HELD_CYCLES)
                ARRAY_REMOVE(reader->held_cycles, 0, MAX_HELD_CYCLES / 2);
            ARRAY_PUSH(reader->held_cycles, *ordered);
            return;
        }
    }
    add_cycle(reader, ordered, 0);
}
