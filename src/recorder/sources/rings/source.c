/* The ring source: drains each process's segment. */
#include "base/memory.h"
#include "recorder/sources/rings/modules.h"
#include "recorder/sources/rings/ordered_records.h"
#include "recorder/sources/rings/priorities.h"
#include "recorder/sources/rings/records.h"
#include "recorder/sources/rings/streams.h"
#include "recorder/sources/rings/zones.h"

static void take_header(struct reader *reader) {
    /* No count grows by this much between two readings, so a larger step is damage. */
    enum { MOST_DROPS_AT_ONCE = 1 << 28 };
    const struct jd_header *header = &reader->process->view.memory->header;
    if (SHARED_LOAD(header->magic) != JD_SEGMENT_MAGIC) {
        reader->sink->losses[LOSS_CORRUPT] += !reader->damaged;
        reader->damaged = true;
        return;
    }
    for (uint32_t drop = segment_drop_count(&reader->process->view); drop--;) {
        uint32_t count = SHARED_LOAD(*jd_drop_counter(reader->process->view.memory, drop));
        uint32_t added = count - reader->drops[drop];
        reader->sink->losses[added < MOST_DROPS_AT_ONCE ? loss_of_drop(drop) : LOSS_CORRUPT] +=
            added < MOST_DROPS_AT_ONCE ? added : 1;
        reader->drops[drop] = count;
    }
    const struct jd_runtime_entry *runtimes = reader->process->view.memory->runtimes.entries;
    for (uint32_t id = JD_FIRST_RUNTIME; id < JD_RUNTIMES; id++) {
        if (SHARED_LOAD(runtimes[id].state) == JD_RUNTIME_UNSUPPORTED && !reader->noted_runtimes[id]) {
            reader->noted_runtimes[id] = true;
            sink_add_note(reader->sink, NOTE_OF_RUNTIME(id), reader->process->name);
        }
    }
}

/* A launcher's brief script is not worth a line in the report. */
static void note_unknown_runtimes(struct reader *reader, int64_t now_ns) {
    const struct live_process *process = reader->process;
    if (reader->damaged || (!process->streams.count && now_ns - process->start_ns < SECOND / 4))
        return;
    uint32_t found = SHARED_LOAD(process->view.memory->runtimes.entries[JD_RUNTIME_NONE].unknown);
    for (uint32_t row = 0; row < JD_UNKNOWN_RUNTIMES; row++)
        if ((found & ~reader->noted_unknown_runtimes) >> row & 1)
            sink_add_note(reader->sink, NOTE_UNKNOWN_RUNTIMES + row, process->name);
    reader->noted_unknown_runtimes |= found;
}

/* Helpers that draw nothing are often under a filter, and are not worth a line each. */
static void note_refused_calls(struct reader *reader) {
    const struct live_process *process = reader->process;
    if (reader->noted_sandbox || reader->damaged || !(SHARED_LOAD(process->view.memory->header.flags) & JD_SANDBOXED) ||
        (!process->streams.count && process->pid != reader->source->first_pid))
        return;
    reader->noted_sandbox = true;
    sink_add_note(reader->sink, NOTE_SANDBOXED, process->name);
}

/* The server is given time to be found. */
static void check_for_wineserver(struct reader *reader, int64_t now_ns) {
    if (!reader->under_wine_since_ns || !reader->process->streams.count ||
        now_ns - reader->under_wine_since_ns < SECOND / 2)
        return;
    reader->under_wine_since_ns = 0;
    if (!reader->source->has_wineserver)
        sink_add_note(reader->sink, NOTE_NO_WINESERVER, reader->process->name);
}

/* No thread can have spent more time than has passed, so a larger step is damage. */
static void take_overhead(struct reader *reader, struct slot_state *state, uint32_t ticks, int64_t now_ns) {
    double ns = (double)(ticks - state->overhead_ticks) * reader->clock->ns_per_tick;
    if (!reader->process->began_earlier && ns < (double)(now_ns - reader->process->start_ns))
        reader->sink->cost.program_ns += (int64_t)ns;
    state->overhead_ticks = ticks;
}

/* With no agent to list a process's modules, they are read from /proc now and then. The process may also have allowed
 * reading by now. */
static void read_maps_if_due(struct reader *reader, int64_t now_ns) {
    struct live_process *process = reader->process;
    int64_t pause_ns = process->watchable                    ? (reader->needs_maps ? SECOND / 10 : 5 * SECOND)
                       : now_ns - process->start_ns < SECOND ? 0
                                                             : SECOND / 10;
    if (process->has_agent || (reader->maps_read_ns && now_ns - reader->maps_read_ns < pause_ns))
        return;
    reader->maps_read_ns = now_ns;
    reader->needs_maps = false;
    process->watchable = process_can_be_watched(process);
    if (process->watchable)
        modules_read_proc(reader);
}

static void copy_slot(struct reader *reader, uint32_t slot, bool trusts_overhead, int64_t now_ns) {
    const struct segment_view *view = &reader->process->view;
    struct slot_state *state = reader->slots.items[slot];
    struct drain_buffer *buffer = &reader->source->buffer;
    uint32_t overhead_ticks = SHARED_LOAD(view->memory->slots[slot].overhead_ticks);
    if (trusts_overhead && overhead_ticks == state->overhead_ticks && !state->writes_inline)
        return;
    if (reader->process->began_earlier)
        records_name_thread_from_slot(reader, slot, reader->process->start_ns);
    size_t earlier_words = buffer->words.count;
    for (uint32_t ring = 0, count = segment_ring_count(view); ring < count; ring++)
        read_ring(view, slot, ring, &state->cursors[ring], buffer);
    state->writes_inline = state->cursors[JD_RING_PROGRAM].sequence;
    reader->writes_inline |= state->writes_inline;
    take_overhead(reader, state, overhead_ticks, now_ns);
    size_t bytes = (buffer->words.count - earlier_words) * sizeof(uint64_t);
    reader->source->most_bytes = bytes > reader->source->most_bytes ? bytes : reader->source->most_bytes;
}

static void take_copies(struct reader *reader) {
    struct drain_buffer *buffer = &reader->source->buffer;
    if (!buffer->blocks.count)
        return;
    int64_t now_ns = tick_clock_update(reader->clock);
    /* The table keeps its entries, so a backlog need not grow by each change. */
    if (!reader->sink->shedding_presents)
        modules_read_table(reader);
    ARRAY_EACH (block, buffer->blocks)
        records_take_block(reader, block, now_ns);
    buffer->blocks.count = buffer->words.count = 0;
}

/* A few slots at a time, so that the copy stays small. */
static void drain_slots(struct reader *reader, const struct poll_time *time) {
    enum { COPY_WORDS = 2048 };
    for (uint32_t slot = 0; slot < reader->slots.count; slot++) {
        copy_slot(reader, slot, reader->process->rings_bell && !time->last, time->now_ns);
        if (reader->source->buffer.words.count > COPY_WORDS)
            take_copies(reader);
    }
    take_copies(reader);
}

static struct reader *reader_for(struct ring_source *source, struct live_process *process) {
    struct reader *reader = map_get_pointer(&source->readers, process->id);
    if (!reader) {
        reader = allocate(sizeof *reader);
        *reader = (struct reader){source, process, &source->context->sink, .clock = source->context->clock};
        map_put_pointer(&source->readers, process->id, reader);
        source->first_pid = source->first_pid ? source->first_pid : process->pid;
    }
    return reader;
}

static bool is_short_of_room(const struct live_process *process) {
    const struct jd_extension *extension = jd_extension_of(process->view.memory);
    uint32_t pool_bytes = (uint32_t)process->view.size - JD_POOL_OFFSET;
    return SHARED_LOAD(extension->is_over_share) ||
           SHARED_LOAD(extension->pool_used) > JD_POOL_OFFSET + pool_bytes / 8 * 5;
}

/* A process that is short of room is left alone only if the bell can tell of its next record. */
static int64_t next_reading_ns(const struct reader *reader, bool gave_records, int64_t now_ns) {
    const struct live_process *process = reader->process;
    bool may_write = gave_records || reader->writes_inline || process->streams.count;
    bool is_polled = !process->rings_bell || (process->is_short_of_room && may_write);
    return is_polled || reader->ordered.count || reader->calls.resume_at ? now_ns + BRISK_ROUND_NS : TIME_MAX;
}

static int64_t poll_process(void *state, struct live_process *process, const struct poll_time *time) {
    struct ring_source *source = state;
    struct reader *reader = reader_for(source, process);
    uint64_t earlier_records = reader->sink->cost.records;
    if (!time->last)
        read_maps_if_due(reader, time->now_ns);
    for (uint32_t count = segment_slot_count(&process->view); process->slot_count < count; process->slot_count++) {
        ARRAY_PUSH(reader->slots, allocate(sizeof **reader->slots.items));
        ARRAY_PUSH(process->pauses, (struct thread_pause){0});
    }
    if (!reader->sink->shedding_presents && process->has_agent)
        modules_read_table(reader);
    drain_slots(reader, time);
    reader->sink->losses[LOSS_CORRUPT] += source->buffer.corrupt;
    source->buffer.corrupt = 0;
    take_header(reader);
    check_for_wineserver(reader, time->now_ns);
    note_unknown_runtimes(reader, time->now_ns);
    stat_table_read(reader, time->last);
    call_tables_read(reader, time->last);
    for (size_t slot = 0; time->last && slot < reader->slots.count; slot++)
        zones_close_all(reader, reader->slots.items[slot], time->now_ns);
    process->began_earlier = false;
    priorities_check(reader, time->now_ns);
    ordered_records_take(reader, time->last ? TIME_MAX : time->now_ns);
    note_refused_calls(reader);
    const struct jd_header *header = &process->view.memory->header;
    process->writes_silently |= reader->writes_inline || process->pid == source->first_pid ||
                                SHARED_LOAD(header->stat_table) || SHARED_LOAD(header->call_tables);
    process->is_short_of_room = is_short_of_room(process);
    return next_reading_ns(reader, reader->sink->cost.records != earlier_records, time->now_ns);
}

static int64_t poll_all(void *state, const struct poll_time *time) {
    struct ring_source *source = state;
    /* A zone that outlasts a late frame would otherwise be missing from that frame. */
    MAP_EACH (entry, source->readers) {
        struct reader *reader = map_entry_pointer(entry);
        if (reader->process->overdue_ended_ns)
            zones_add_open(reader, reader->process->overdue_ended_ns);
        reader->process->overdue_ended_ns = 0;
    }
    zones_hand_over(source, time->now_ns, time->last);
    size_t most_bytes = source->most_bytes;
    source->most_bytes = 0;
    /* At an easy pace, the bell will do. */
    int64_t next_ns = drain_pacer_next_ns(&source->pacer, most_bytes, time->now_ns);
    return next_ns - time->now_ns < DRAIN_LONGEST_PAUSE_NS ? next_ns : TIME_MAX;
}

static void end_process(void *state, struct live_process *process) {
    struct ring_source *source = state;
    struct reader *reader = reader_for(source, process);
    if (source->context->options.times_gpu && gpu_frames_are_missing(&reader->gpu_frames))
        sink_add_note(reader->sink, NOTE_NO_GPU_TIMES, process->name);
    gpu_frames_free(&reader->gpu_frames);
    streams_end_all(reader, monotonic_ns());
    call_tables_free(reader);
    ARRAY_EACH (slot, reader->slots)
        free(*slot);
    ARRAY_FREE(reader->slots);
    stat_table_free(&reader->stat_table);
    ARRAY_FREE(reader->ordered);
    ARRAY_FREE(reader->held_cycles);
    fibers_free(&reader->fibers);
    map_free(&reader->stated);
    free(reader);
    map_put(&source->readers, process->id, 0);
}

static void *start(struct source_context *context) {
    struct ring_source *source = allocate(sizeof *source);
    source->context = context;
    return source;
}

static void stop(void *state) {
    struct ring_source *source = state;
    map_free(&source->readers);
    zone_table_free(&source->zones);
    ARRAY_FREE(source->buffer.blocks);
    ARRAY_FREE(source->buffer.words);
    free(source);
}

const struct source RING_SOURCE = {start, poll_process, poll_all, end_process, stop};
