#include "recorder/sources/stat_table.h"

#include <time.h>

#include "base/units.h"
#include "recorder/launch/proc.h"
#include "recorder/sources/process.h"
#include "wire/session.h"

static const struct jd_stat_table *find_stat_table(const struct live_process *process) {
    size_t offset = SHARED_LOAD(process->view.memory->header.stat_table);
    if (offset < JD_POOL_OFFSET || offset % _Alignof(struct jd_stat_table) || offset > process->view.size ||
        process->view.size - offset < sizeof(struct jd_stat_table))
        return NULL;
    return (const struct jd_stat_table *)((const char *)process->view.memory + offset);
}

static struct watched_statistic *watched(struct stat_table_state *state, uint32_t number) {
    while (state->statistics.count <= number)
        ARRAY_PUSH(state->statistics, (struct watched_statistic){0});
    return &state->statistics.items[number];
}

static bool read_definition(struct live_process *process, struct workbench *bench, struct jd_stat_entry shared,
                            struct statistic_entry *entry) {
    if (shared.kind < JD_STAT_COUNTER || shared.kind > JD_STAT_HISTOGRAM || shared.key[sizeof shared.key - 1] ||
        !jd_is_stat_key(shared.key))
        return false;
    entry->kind = shared.kind;
    entry->key = catalog_string(&bench->names, shared.key);
    entry->description =
        shared.description ? process_site_name(process, bench, shared.description) : catalog_string(&bench->names, "");
    entry->order = shared.order;
    return true;
}

static void read_statistic(struct live_process *process, struct workbench *bench,
                           const struct jd_stat_table *stat_table, uint32_t number) {
    struct watched_statistic *statistic = watched(&process->stat_table, number);
    struct statistic_entry *entry = &statistic->entry;
    bool is_new = !entry->kind;
    if (is_new && !read_definition(process, bench, stat_table->entries[number], entry)) {
        bench->losses[LOSS_CORRUPT]++;
        return;
    }
    struct jd_reading reading = jd_read_statistic(stat_table, number, entry->kind);
    if (process->began_earlier)
        statistic->at_present = reading.value;
    if (!is_new && !memcmp(&reading, &entry->reading, sizeof reading))
        return;
    entry->process = process->id;
    entry->number = number;
    entry->reading = reading;
    batch_add(bench->batch, &(struct entry){ENTRY_STATISTIC, process->stat_table.read_ns, .statistic = *entry}, NULL);
}

/* Leaves the figures alone if the process has gone, or is not the one that its pid means here. */
static void look_from_outside(const struct live_process *process, struct jd_footprint *footprint) {
    char text[JD_STATUS_BYTES];
    struct timespec now;
    if (!process->watchable || !proc_read(text, sizeof text, "/proc/%u/stat", process->pid))
        return;
    uint64_t start_ns = jd_parse_start_ns(text);
    uint64_t cpu_ns = proc_cpu_ns(process->pid);
    uint64_t peak_rss = proc_read(text, sizeof text, "/proc/%u/status", process->pid) ? jd_parse_peak_rss(text) : 0;
    clock_gettime(CLOCK_BOOTTIME, &now);
    if (start_ns && cpu_ns && peak_rss)
        *footprint = (struct jd_footprint){(uint64_t)(now.tv_sec * SECOND + now.tv_nsec) - start_ns, cpu_ns, peak_rss};
}

static void read_footprint(struct live_process *process, struct workbench *bench,
                           const struct jd_stat_table *stat_table, int64_t passed_ns, bool last) {
    struct jd_footprint *footprint = &process->stat_table.footprint;
    bool own = stat_table && SHARED_LOAD(stat_table->exited);
    footprint->wall_ns += (uint64_t)passed_ns;
    if (own)
        *footprint = stat_table->footprint;
    else
        look_from_outside(process, footprint);
    batch_add(bench->batch,
              &(struct entry){ENTRY_FOOTPRINT, process->stat_table.read_ns,
                              .footprint = {process->id, process->pid, process->name, *footprint, last, own}},
              NULL);
}

void stat_table_read(struct live_process *process, struct workbench *bench, bool last) {
    struct stat_table_state *state = &process->stat_table;
    const struct jd_stat_table *stat_table = find_stat_table(process);
    if (!stat_table && process->pid != bench->first_pid)
        return;
    int64_t now_ns = monotonic_ns();
    if (!last && state->read_ns && (now_ns - state->read_ns < SECOND || bench->shedding_presents))
        return;
    int64_t passed_ns = state->read_ns ? now_ns - state->read_ns : 0;
    state->read_ns = now_ns;
    uint32_t count = stat_table ? SHARED_LOAD(stat_table->count) : 0;
    for (uint32_t number = 1; number <= count && count < JD_STAT_CELLS; number++)
        read_statistic(process, bench, stat_table, number);
    read_footprint(process, bench, stat_table, passed_ns, last);
}

void stat_table_take_sum(struct live_process *process, struct workbench *bench, uint32_t number, uint64_t sum) {
    struct stat_table_state *state = &process->stat_table;
    if (!number || number >= JD_STAT_CELLS) {
        bench->losses[LOSS_CORRUPT]++;
        return;
    }
    struct watched_statistic *statistic = watched(state, number);
    uint64_t increase = sum - statistic->at_present;
    /* Two threads that present at once may tell their sums out of order. One that finds no room is not lost, since the
     * next sum includes it. */
    if ((int64_t)increase <= 0 || state->increases.count == 4 * JD_STAT_CELLS)
        return;
    statistic->at_present = sum;
    ARRAY_PUSH(state->increases, number);
    ARRAY_PUSH(state->increases, increase);
}

void stat_table_take_present(struct live_process *process, struct workbench *bench, int64_t time_ns) {
    struct stat_table_state *state = &process->stat_table;
    size_t count = state->increases.count;
    if (count && bench->shedding) {
        bench->losses[LOSS_BACKLOG]++;
    } else if (count) {
        const uint64_t *pairs = arena_copy(&bench->batch->arena, state->increases.items, count * sizeof *pairs);
        batch_add(bench->batch, &(struct entry){ENTRY_INCREASES, time_ns, .increases = {process->id, {pairs, count}}},
                  NULL);
    }
    state->increases.count = 0;
}

void stat_table_free(struct stat_table_state *state) {
    ARRAY_FREE(state->statistics);
    ARRAY_FREE(state->increases);
}
