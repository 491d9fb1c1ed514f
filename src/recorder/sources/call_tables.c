#include "recorder/sources/call_tables.h"

#include "base/memory.h"
#include "base/units.h"
#include "recorder/sources/runtime_frames.h"
#include "wire/calls.h"

static const int64_t READ_EVERY_NS = 100 * MILLISECOND;
/* With many functions, a pause for each bounds the cost of reading, and what waits in the retention thread. */
static const int64_t PAUSE_PER_ENTRY_NS = 20000;

/* A thread that began just after its ring was read has no name yet. */
static const int64_t NEW_THREAD_PATIENCE_NS = 5 * SECOND;

enum {
    MAX_WATCHED_CALLS = 1 << 18, /* in all processes */
    FEW_CALLS = 8192,            /* no more are handed over at once */
};

struct watched_call {
    uint64_t outside, inside; /* as they were last handed over */
    uint32_t function;        /* an index */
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

static struct code_address locate(struct live_process *process, struct workbench *bench, uint64_t key,
                                  int64_t time_ns) {
    if (key & JD_CALL_SITE)
        return script_frame_address(script_site_location(process, bench, (uint32_t)key));
    if (!(key & JD_CALL_UNLOADED))
        return code_map_locate(&process->code, &bench->library, key, time_ns)->frames[0];
    uint64_t module = (key & ~JD_CALL_UNLOADED) >> JD_CALL_MODULE_SHIFT;
    uint64_t offset = key & ((UINT64_C(1) << JD_CALL_MODULE_SHIFT) - 1);
    const struct mapping *mapping =
        module < process->code.mappings.count ? &process->code.mappings.items[module] : NULL;
    return mapping ? (struct code_address){mapping->binary, mapping->start + offset - mapping->bias}
                   : (struct code_address){NULL, offset};
}

/* The entry's library may be newer than the last look at the libraries, and may be unloaded at any moment. */
static struct code_address function_of(struct live_process *process, struct workbench *bench,
                                       const struct jd_call_entry *entry, bool *has_surveyed) {
    int64_t time_ns = tick_clock_update(bench->clock);
    uint64_t key = SHARED_LOAD(entry->key);
    code_map_refresh(&process->code, &bench->library, &process->view, process->pid, bench->clock);
    struct code_address function = locate(process, bench, key, time_ns);
    if (function.binary || process->has_agent || !process->watchable || *has_surveyed)
        return function;
    *has_surveyed = true;
    code_map_survey(&process->code, &bench->library, process->pid);
    return locate(process, bench, key, time_ns);
}

static uint32_t index_of(struct call_tables *state, struct code_address function) {
    uint64_t key = hash_mix((uintptr_t)function.binary, function.address);
    if (!map_get(&state->function_places, key)) {
        ARRAY_PUSH(state->functions, function);
        map_put(&state->function_places, key, state->functions.count);
    }
    return (uint32_t)map_get(&state->function_places, key) - 1;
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

static void note_loss(struct live_process *process, struct workbench *bench) {
    if (!process->calls.noted_loss)
        bench_add_note(bench, NOTE_CALLS_LOST, "");
    process->calls.noted_loss = true;
}

/* Returns how many entries it looked at. */
static size_t watch_new_entries(struct live_process *process, struct workbench *bench) {
    struct call_tables *state = &process->calls;
    const struct jd_header *header = &process->view.memory->header;
    size_t seen = 0;
    bool has_surveyed = false;
    for (uint32_t offset = SHARED_LOAD(header->call_tables); offset;) {
        uint32_t count;
        const struct jd_call_table *table = table_at(&process->view, offset, &count);
        /* More than the segment can hold, if the list has a loop. */
        if (!table || (seen += count + 1) > process->view.size / sizeof *table->entries) {
            note_loss(process, bench);
            break;
        }
        for (const struct jd_call_entry *entry = table->entries; entry < table->entries + count; entry++) {
            uint32_t entry_offset = (uint32_t)((const char *)entry - (const char *)header);
            if (!SHARED_LOAD(entry->key) || !mark_watched(state, entry_offset))
                continue;
            if (bench->watched_calls == MAX_WATCHED_CALLS) {
                note_loss(process, bench);
                continue;
            }
            bench->watched_calls++;
            uint32_t function = index_of(state, function_of(process, bench, entry, &has_surveyed));
            ARRAY_PUSH(state->watched, (struct watched_call){.function = function, entry_offset, offset});
        }
        offset = SHARED_LOAD(table->older);
    }
    if (SHARED_LOAD(header->calls_lost))
        note_loss(process, bench);
    return seen;
}

static const struct jd_call_entry *entry_of(const struct live_process *process, const struct watched_call *watched) {
    return (const void *)((const char *)process->view.memory + watched->offset);
}

static uint64_t rise_to(uint64_t *last, uint64_t now) {
    uint64_t rise = now > *last ? now - *last : 0;
    *last += rise;
    return rise;
}

static void hand_over(struct live_process *process, struct workbench *bench, struct watched_call *watched,
                      int64_t now_ns, bool last) {
    struct call_tables *state = &process->calls;
    const struct jd_call_table *table = (const void *)((const char *)process->view.memory + watched->table_offset);
    const struct jd_call_entry *entry = entry_of(process, watched);
    uint32_t thread = SHARED_LOAD(table->thread);
    if (thread > state->newest_thread && !last && now_ns - state->since_ns < NEW_THREAD_PATIENCE_NS) {
        state->has_skipped = true;
        return;
    }
    struct call_count count = {state->functions.items[watched->function], .process = process->id,
                               .since_ns = state->since_ns, now_ns};
    count.outside = rise_to(&watched->outside, SHARED_LOAD(entry->outside));
    count.inside = rise_to(&watched->inside, SHARED_LOAD(entry->inside));
    /* If the table has changed hands since the last reading, the calls may be those of several. */
    uint32_t handovers = SHARED_LOAD(table->handovers);
    count.thread = handovers == watched->handovers ? thread : 0;
    watched->handovers = handovers;
    if (count.outside || count.inside)
        ARRAY_PUSH(bench->batch->calls, count);
}

static void begin_reading(struct live_process *process, struct workbench *bench, int64_t now_ns) {
    struct call_tables *state = &process->calls;
    size_t seen = watch_new_entries(process, bench);
    state->since_ns = max_ns(state->since_ns, process->start_ns);
    state->began_ns = now_ns;
    state->next_read_ns = now_ns + max_ns(READ_EVERY_NS, (int64_t)seen * PAUSE_PER_ENTRY_NS);
    state->resume_at = 0;
    state->thread_ended = state->has_skipped = false;
}

void call_tables_read(struct live_process *process, struct workbench *bench, bool last) {
    struct call_tables *state = &process->calls;
    if (!SHARED_LOAD(process->view.memory->header.call_tables) ||
        (!last && (bench->shedding || !process->code.mappings.count)))
        return;
    int64_t now_ns = monotonic_ns();
    bool is_due = now_ns >= state->next_read_ns || (state->thread_ended && state->watched.count < FEW_CALLS);
    if (last || (is_due && !state->resume_at))
        begin_reading(process, bench, now_ns);
    else if (!state->resume_at)
        return;
    size_t end = last ? SIZE_MAX : state->resume_at + FEW_CALLS;
    while (state->resume_at < state->watched.count && state->resume_at < end)
        hand_over(process, bench, &state->watched.items[state->resume_at++], now_ns, last);
    if (state->resume_at < state->watched.count)
        return;
    state->resume_at = 0;
    if (!state->has_skipped)
        state->since_ns = state->began_ns;
}

struct call_list call_tables_since_reset(struct live_process *process, struct workbench *bench) {
    const struct call_tables *state = &process->calls;
    watch_new_entries(process, bench);
    struct call_list list = {NULL, NULL, state->functions.count, state->noted_loss};
    if (!list.count)
        return list;
    uint64_t *calls = allocate(list.count * sizeof *calls);
    ARRAY_EACH (watched, state->watched) {
        const struct jd_call_entry *entry = entry_of(process, watched);
        uint64_t at_reset = SHARED_LOAD(entry->inside_at_reset);
        calls[watched->function] += rise_to(&at_reset, SHARED_LOAD(entry->inside));
    }
    list.functions = arena_copy(&bench->batch->arena, state->functions.items, list.count * sizeof *list.functions);
    list.calls = arena_copy(&bench->batch->arena, calls, list.count * sizeof *calls);
    free(calls);
    return list;
}

void call_tables_free(struct call_tables *tables, struct workbench *bench) {
    bench->watched_calls -= tables->watched.count;
    ARRAY_FREE(tables->watched);
    ARRAY_FREE(tables->is_watched);
    ARRAY_FREE(tables->functions);
    map_free(&tables->function_places);
}
