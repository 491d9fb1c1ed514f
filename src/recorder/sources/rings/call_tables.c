#include "recorder/sources/rings/call_tables.h"

#include "base/memory.h"
#include "base/units.h"
#include "recorder/batch/interleave.h"
#include "recorder/sources/rings/modules.h"
#include "recorder/sources/shared/runtime_frames.h"
#include "wire/calls.h"

static const int64_t READ_EVERY_NS = 100 * MILLISECOND;
/* With many functions, a pause for each bounds the cost of reading, and what waits in the retention stage. */
static const int64_t PAUSE_PER_ENTRY_NS = 20000;

/* A thread that began just after its ring was read has no name yet. */
static const int64_t NEW_THREAD_PATIENCE_NS = 5 * SECOND;

enum {
    MAX_WATCHED_CALLS = 1 << 18, /* in all processes */
    FEW_CALLS = 8192,            /* no more are handed over at once */
};

struct watched_call {
    uint64_t outside, inside; /* as they were last handed over */
    uint32_t function;        /* its number */
    uint32_t offset, table_offset;
    uint32_t handovers;
};

static const struct jd_call_table *table_at(const struct segment_view *view, uint32_t offset, uint32_t *entry_count) {
    if (offset < JD_POOL_OFFSET || offset % 8 || offset > view->size - sizeof(struct jd_call_table))
        return NULL;
    const struct jd_call_table *table = (const void *)((const char *)view->memory + offset);
    *entry_count = SHARED_LOAD(table->entry_count);
    return *entry_count <= (view->size - offset - sizeof *table) / sizeof *table->entries ? table : NULL;
}

static struct counted_function locate(struct reader *reader, uint64_t key, int64_t time_ns) {
    struct live_process *process = reader->process;
    if (key & JD_CALL_SITE)
        return (struct counted_function){
            NO_MODULE, script_frame_address(script_site_location(process, reader->sink, (uint32_t)key))};
    bool is_unloaded = key & JD_CALL_UNLOADED;
    uint64_t module =
        is_unloaded ? (key & ~JD_CALL_UNLOADED) >> JD_CALL_MODULE_SHIFT : modules_find(process, key, time_ns);
    uint64_t address = is_unloaded ? key & ((UINT64_C(1) << JD_CALL_MODULE_SHIFT) - 1) : key;
    if (module >= process->modules.count)
        return (struct counted_function){NO_MODULE, {NULL, address}};
    const struct module_range *range = &process->modules.items[module].range;
    return (struct counted_function){(uint32_t)module,
                                     {NULL, (is_unloaded ? range->start : 0) + address - range->bias}};
}

/* The entry's library may be newer than the last reading of the modules, and may be unloaded at any moment. */
static struct counted_function function_of(struct reader *reader, const struct jd_call_entry *entry,
                                           bool *has_read_maps) {
    int64_t time_ns = tick_clock_update(reader->clock);
    uint64_t key = SHARED_LOAD(entry->key);
    modules_read_table(reader);
    struct counted_function function = locate(reader, key, time_ns);
    if (function.module != NO_MODULE || function.code.binary || reader->process->has_agent ||
        !reader->process->watchable || *has_read_maps)
        return function;
    *has_read_maps = true;
    modules_read_proc(reader);
    return locate(reader, key, time_ns);
}

/* A library that is loaded again gets new numbers, which come to the same functions. */
static uint32_t number_of(struct reader *reader, struct counted_function function) {
    struct map *numbers = &reader->calls.function_numbers;
    uint64_t version = function.module == NO_MODULE ? (uintptr_t)function.code.binary
                                                    : reader->process->modules.items[function.module].version;
    uint64_t key = hash_mix(hash_mix(hash_mix(0, function.module), version), function.code.address);
    if (!map_get(numbers, key)) {
        process_add_job(reader->process, reader->sink,
                        (struct code_job){JOB_FUNCTION, .item = NO_ITEM, .function = function});
        map_put(numbers, key, numbers->count + 1);
    }
    return (uint32_t)map_get(numbers, key) - 1;
}

/* Returns whether it was not marked before. */
static bool mark_watched(struct call_tables *state, uint32_t offset) {
    uint32_t place = offset / sizeof(struct jd_call_entry);
    while (state->is_watched.count <= place / 8)
        ARRAY_PUSH(state->is_watched, 0);
    bool was_marked = state->is_watched.items[place / 8] >> place % 8 & 1;
    state->is_watched.items[place / 8] |= (uint8_t)(1 << place % 8);
    return !was_marked;
}

static void note_loss(struct reader *reader) {
    if (!reader->calls.noted_loss)
        sink_add_note(reader->sink, NOTE_CALLS_LOST, "");
    reader->calls.noted_loss = true;
}

/* Returns how many entries it looked at. */
static size_t watch_new_entries(struct reader *reader) {
    struct call_tables *state = &reader->calls;
    const struct jd_header *header = &reader->process->view.memory->header;
    size_t seen = 0;
    bool has_read_maps = false;
    for (uint32_t offset = SHARED_LOAD(header->call_tables); offset;) {
        uint32_t count;
        const struct jd_call_table *table = table_at(&reader->process->view, offset, &count);
        /* More than the segment can hold, if the list has a loop. */
        if (!table || (seen += count + 1) > reader->process->view.size / sizeof *table->entries) {
            note_loss(reader);
            break;
        }
        for (const struct jd_call_entry *entry = table->entries; entry < table->entries + count; entry++) {
            uint32_t entry_offset = (uint32_t)((const char *)entry - (const char *)header);
            if (!SHARED_LOAD(entry->key) || !mark_watched(state, entry_offset))
                continue;
            if (reader->source->watched_calls == MAX_WATCHED_CALLS) {
                note_loss(reader);
                continue;
            }
            reader->source->watched_calls++;
            uint32_t function = number_of(reader, function_of(reader, entry, &has_read_maps));
            ARRAY_PUSH(state->watched, (struct watched_call){.function = function, entry_offset, offset});
        }
        offset = SHARED_LOAD(table->older);
    }
    if (SHARED_LOAD(header->calls_lost))
        note_loss(reader);
    return seen;
}

static const struct jd_call_entry *entry_of(const struct reader *reader, const struct watched_call *watched) {
    return (const void *)((const char *)reader->process->view.memory + watched->offset);
}

static uint64_t rise_to(uint64_t *last, uint64_t now) {
    uint64_t rise = now > *last ? now - *last : 0;
    *last += rise;
    return rise;
}

static void hand_over(struct reader *reader, struct watched_call *watched, int64_t now_ns, bool last) {
    struct call_tables *state = &reader->calls;
    const struct jd_call_table *table =
        (const void *)((const char *)reader->process->view.memory + watched->table_offset);
    const struct jd_call_entry *entry = entry_of(reader, watched);
    uint32_t thread = SHARED_LOAD(table->thread);
    if (thread > state->newest_thread && !last && now_ns - state->since_ns < NEW_THREAD_PATIENCE_NS) {
        state->has_skipped = true;
        return;
    }
    struct call_count count = {
        {NULL, watched->function}, .process = reader->process->id, .since_ns = state->since_ns, now_ns};
    count.outside = rise_to(&watched->outside, SHARED_LOAD(entry->outside));
    count.inside = rise_to(&watched->inside, SHARED_LOAD(entry->inside));
    /* If the table has changed hands since the last reading, the calls may belong to several threads. */
    uint32_t handovers = SHARED_LOAD(table->handovers);
    count.thread = handovers == watched->handovers ? thread : 0;
    watched->handovers = handovers;
    if (!count.outside && !count.inside)
        return;
    ARRAY_PUSH(reader->sink->batch->calls, count);
    reader->sink->has_counted_calls = true;
}

static void begin_reading(struct reader *reader, int64_t now_ns) {
    struct call_tables *state = &reader->calls;
    size_t seen = watch_new_entries(reader);
    state->since_ns = max_ns(state->since_ns, reader->process->start_ns);
    state->began_ns = now_ns;
    state->next_read_ns = now_ns + max_ns(READ_EVERY_NS, (int64_t)seen * PAUSE_PER_ENTRY_NS);
    state->resume_at = 0;
    state->thread_ended = state->has_skipped = false;
}

void call_tables_read(struct reader *reader, bool last) {
    struct call_tables *state = &reader->calls;
    if (!SHARED_LOAD(reader->process->view.memory->header.call_tables) ||
        (!last && (reader->sink->shedding || !reader->process->modules.count)))
        return;
    int64_t now_ns = monotonic_ns();
    bool is_due = now_ns >= state->next_read_ns || (state->thread_ended && state->watched.count < FEW_CALLS);
    if (last || (is_due && !state->resume_at))
        begin_reading(reader, now_ns);
    else if (!state->resume_at)
        return;
    size_t end = last ? SIZE_MAX : state->resume_at + FEW_CALLS;
    while (state->resume_at < state->watched.count && state->resume_at < end)
        hand_over(reader, &state->watched.items[state->resume_at++], now_ns, last);
    if (state->resume_at < state->watched.count)
        return;
    state->resume_at = 0;
    if (!state->has_skipped)
        state->since_ns = state->began_ns;
}

struct call_list call_tables_since_reset(struct reader *reader) {
    const struct call_tables *state = &reader->calls;
    watch_new_entries(reader);
    struct call_list list = {NULL, NULL, state->function_numbers.count, state->noted_loss};
    if (!list.count)
        return list;
    uint64_t *calls = allocate(list.count * sizeof *calls);
    ARRAY_EACH (watched, state->watched) {
        const struct jd_call_entry *entry = entry_of(reader, watched);
        uint64_t at_reset = SHARED_LOAD(entry->inside_at_reset);
        calls[watched->function] += rise_to(&at_reset, SHARED_LOAD(entry->inside));
    }
    list.calls = arena_copy(&reader->sink->batch->arena, calls, list.count * sizeof *calls);
    free(calls);
    return list;
}

void call_tables_free(struct reader *reader) {
    struct call_tables *tables = &reader->calls;
    reader->source->watched_calls -= tables->watched.count;
    ARRAY_FREE(tables->watched);
    ARRAY_FREE(tables->is_watched);
    map_free(&tables->function_numbers);
}
