#include "recorder/sources/rings/stat_table.h"

#include <time.h>

#include "base/units.h"
#include "recorder/launch/proc.h"
#include "recorder/sources/rings/reader.h"
#include "wire/session.h"

/* A program that defines and removes sets without end must not use up the room for all other names. */
enum { MAX_LATER_KEYS = 16384 };

static const struct jd_stat_table *find_stat_table(const struct reader *reader) {
    size_t offset = SHARED_LOAD(reader->process->view.memory->header.stat_table);
    if (offset < JD_POOL_OFFSET || offset % _Alignof(struct jd_stat_table) || offset > reader->process->view.size ||
        reader->process->view.size - offset < sizeof(struct jd_stat_table))
        return NULL;
    return (const struct jd_stat_table *)((const char *)reader->process->view.memory + offset);
}

static struct watched_statistic *watched(struct stat_table_state *state, uint32_t number) {
    while (state->statistics.count <= number)
        ARRAY_PUSH(state->statistics, (struct watched_statistic){0});
    return &state->statistics.items[number];
}

static uint32_t generation_of(uint32_t tagged) {
    return tagged >> JD_GENERATION_SHIFT;
}

static bool is_valid(const struct jd_stat_entry *shared) {
    uint32_t kind = shared->kind & JD_STAT_KIND_MASK;
    return kind >= JD_STAT_COUNTER && kind <= JD_STAT_HISTOGRAM && !shared->key[sizeof shared->key - 1] &&
           jd_is_stat_key(shared->key);
}

static bool has_room_for_key(struct reader *reader, const struct jd_stat_entry *shared) {
    if (!generation_of(shared->kind) || names_find(&reader->sink->names.names, shared->key, sizeof shared->key))
        return true;
    bool has_room = reader->source->later_stat_keys < MAX_LATER_KEYS;
    reader->source->later_stat_keys += has_room;
    reader->sink->losses[LOSS_NAMES] += !has_room;
    return has_room;
}

static void drop_increases(struct stat_table_state *state, uint32_t number) {
    for (size_t end = state->increases.count; end; end -= 2)
        if (state->increases.items[end - 2] == number)
            ARRAY_REMOVE(state->increases, end - 2, 2);
}

static void take_definition(struct reader *reader, const struct jd_stat_entry *shared, uint32_t number) {
    struct watched_statistic *statistic = watched(&reader->stat_table, number);
    drop_increases(&reader->stat_table, number);
    statistic->at_present = 0;
    statistic->is_left_out = !has_room_for_key(reader, shared);
    if (statistic->is_left_out)
        return;
    struct catalog *names = &reader->sink->names;
    statistic->entry = (struct statistic_entry){
        reader->process->id,
        number,
        shared->kind & JD_STAT_KIND_MASK,
        catalog_string(names, shared->key),
        shared->description ? process_site_name(reader->process, reader->sink, shared->description)
                            : catalog_string(names, ""),
        .order = shared->order};
}

static void read_statistic(struct reader *reader, const struct jd_stat_table *stat_table, uint32_t number,
                           int64_t now_ns) {
    struct jd_stat_entry shared;
    jd_copy_stat_entry(&shared, &stat_table->entries[number]);
    struct jd_reading reading = {0};
    if (is_valid(&shared) && !(shared.kind & JD_STAT_REMOVED))
        reading = jd_read_statistic(stat_table, number, shared.kind & JD_STAT_KIND_MASK);
    if (shared.kind == JD_STAT_CHANGING || SHARED_LOAD(stat_table->entries[number].kind) != shared.kind)
        return;
    if (!is_valid(&shared)) {
        reader->sink->losses[LOSS_CORRUPT]++;
        return;
    }

    struct watched_statistic *statistic = watched(&reader->stat_table, number);
    struct statistic_entry *entry = &statistic->entry;
    bool has_changed = shared.kind != statistic->tagged_kind;
    if (!statistic->tagged_kind || generation_of(shared.kind) != generation_of(statistic->tagged_kind))
        take_definition(reader, &shared, number);
    statistic->tagged_kind = shared.kind;
    if (reader->process->began_earlier)
        statistic->at_present = jd_sum_cells(stat_table, number);
    entry->removed = shared.kind & JD_STAT_REMOVED || statistic->is_left_out;
    if (!entry->removed && memcmp(&reading, &entry->reading, sizeof reading) != 0) {
        entry->reading = reading;
        has_changed = true;
    }
    if (has_changed && entry->kind)
        sink_add_entry(reader->sink, &(struct entry){ENTRY_STATISTIC, now_ns, .statistic = *entry});
}

/* Leaves the figures alone if the process has gone, or is not the one that its pid means here. */
static void read_footprint_from_proc(const struct reader *reader, struct jd_footprint *footprint) {
    char text[JD_STATUS_BYTES];
    struct timespec now;
    if (!reader->process->watchable || !proc_read(text, sizeof text, "/proc/%u/stat", reader->process->pid))
        return;
    uint64_t start_ns = jd_parse_start_ns(text);
    uint64_t cpu_ns = proc_cpu_ns(reader->process->pid);
    uint64_t peak_rss =
        proc_read(text, sizeof text, "/proc/%u/status", reader->process->pid) ? jd_parse_peak_rss(text) : 0;
    clock_gettime(CLOCK_BOOTTIME, &now);
    if (start_ns && cpu_ns && peak_rss)
        *footprint = (struct jd_footprint){(uint64_t)(now.tv_sec * SECOND + now.tv_nsec) - start_ns, cpu_ns, peak_rss};
}

static void read_footprint(struct reader *reader, const struct jd_stat_table *stat_table, int64_t passed_ns,
                           bool last) {
    struct jd_footprint *footprint = &reader->stat_table.footprint;
    bool own = stat_table && SHARED_LOAD(stat_table->exited);
    footprint->wall_ns += (uint64_t)passed_ns;
    if (own)
        *footprint = stat_table->footprint;
    else
        read_footprint_from_proc(reader, footprint);
    sink_add_entry(reader->sink, &(struct entry){ENTRY_FOOTPRINT, reader->stat_table.read_ns,
                                                 .footprint = {reader->process->id, reader->process->pid,
                                                               reader->process->name, *footprint, last, own}});
}

void stat_table_read(struct reader *reader, bool last) {
    struct stat_table_state *state = &reader->stat_table;
    const struct jd_stat_table *stat_table = find_stat_table(reader);
    if (!stat_table && reader->process->pid != reader->source->first_pid)
        return;
    int64_t now_ns = monotonic_ns();
    if (!last && state->read_ns && (now_ns - state->read_ns < SECOND || reader->sink->shedding_presents))
        return;
    int64_t passed_ns = state->read_ns ? now_ns - state->read_ns : 0;
    state->read_ns = now_ns;
    uint32_t count = stat_table ? SHARED_LOAD(stat_table->count) : 0;
    for (uint32_t number = 1; number <= count && count < JD_STAT_CELLS; number++)
        read_statistic(reader, stat_table, number, now_ns);
    read_footprint(reader, stat_table, passed_ns, last);
}

/* An increase must follow the entry of its statistic, since the number may have been another's before. */
void stat_table_take_sum(struct reader *reader, uint32_t handle, uint64_t sum) {
    struct stat_table_state *state = &reader->stat_table;
    const struct jd_stat_table *stat_table = find_stat_table(reader);
    uint32_t number = handle % JD_STAT_CELLS;
    if (!stat_table || !number || number > SHARED_LOAD(stat_table->count)) {
        reader->sink->losses[LOSS_CORRUPT]++;
        return;
    }
    struct watched_statistic *statistic = watched(state, number);
    if (SHARED_LOAD(stat_table->entries[number].kind) != statistic->tagged_kind)
        read_statistic(reader, stat_table, number, monotonic_ns());
    if (!statistic->tagged_kind || statistic->is_left_out ||
        generation_of(handle) != generation_of(statistic->tagged_kind))
        return;
    uint64_t increase = sum - statistic->at_present;
    /* Two threads that present at once may tell their sums out of order. One that finds no room is not lost, since the
     * next sum includes it. */
    if ((int64_t)increase <= 0 || state->increases.count == 4 * JD_STAT_CELLS)
        return;
    statistic->at_present = sum;
    ARRAY_PUSH(state->increases, number);
    ARRAY_PUSH(state->increases, increase);
}

void stat_table_take_present(struct reader *reader, int64_t time_ns) {
    struct stat_table_state *state = &reader->stat_table;
    size_t count = state->increases.count;
    if (count && reader->sink->shedding) {
        reader->sink->losses[LOSS_BACKLOG]++;
    } else if (count) {
        const uint64_t *pairs = arena_copy(&reader->sink->batch->arena, state->increases.items, count * sizeof *pairs);
        sink_add_entry(reader->sink,
                       &(struct entry){ENTRY_INCREASES, time_ns, .increases = {reader->process->id, {pairs, count}}});
    }
    state->increases.count = 0;
}

void stat_table_free(struct stat_table_state *state) {
    ARRAY_FREE(state->statistics);
    ARRAY_FREE(state->increases);
}
