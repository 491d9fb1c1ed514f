#include "inprocess/writer/stat_table.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "inprocess/writer/footprint.h"
#include "inprocess/writer/ring.h"
#include "inprocess/writer/sites.h"

static struct jd_definition definitions[JD_STAT_CELLS];
static uint32_t defined, histograms; /* how many numbers, and how many of shard 0's bins, have ever been in use */
static uint32_t definitions_made;
static uint64_t removals;

static struct jd_stat_table *current;
static bool is_shared;
static uint32_t shard_is_taken[JD_STAT_SHARDS];
static uint32_t bins_are_taken[JD_BIN_SETS];
static uint64_t quiet_until_ticks;
static uint32_t locked;

/* Signals are held off meanwhile, so a handler never waits for the thread that it interrupted. Returns the old mask. */
static uint64_t lock(void) {
    uint64_t all = UINT64_MAX, before = 0;
    SYSTEM_CALL(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof all);
    while (!SWAP_IF(locked, false, true))
        jd_nap();
    return before;
}

static void unlock(uint64_t mask) {
    RELEASE(locked, false);
    SYSTEM_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

bool jd_stat_table_commit(void *start, size_t size) {
    return !is_shared || jd_commit_pages(start, size);
}

/* Null if the pool cannot spare the room. Commits the pages of the statistics that are defined so far. */
static struct jd_stat_table *take_from_pool(void) {
    if (LOAD(*jd_process.state) != JD_RECORDING)
        return NULL;
    uint32_t offset = jd_take_from_pool(sizeof(struct jd_stat_table), offsetof(struct jd_stat_table, shards[1]));
    struct jd_stat_table *stat_table = (struct jd_stat_table *)((char *)jd_process.segment + offset);
    if (!offset || (histograms && !jd_commit_pages(stat_table->bins, histograms * sizeof *stat_table->bins)))
        return NULL;
    return stat_table;
}

static uint32_t tagged_kind(const struct jd_definition *definition) {
    return definition->entry.kind | (definition->handle ? 0 : JD_STAT_REMOVED) |
           definition->generation << JD_GENERATION_SHIFT;
}

static void enter(struct jd_stat_table *stat_table, uint32_t number) {
    struct jd_definition *definition = &definitions[number];
    struct jd_stat_entry *entry = &stat_table->entries[number];
    struct jd_stat_entry changing = definition->entry;
    changing.kind = JD_STAT_CHANGING; /* the first member, and so the first to be copied */
    jd_copy_stat_entry(entry, &changing);
    STORE(stat_table->levels[number], definition->level_at_fork);
    STORE(stat_table->shards[0][number], definition->common_bins);
    STORE(definition->written_sum, 0);
    RELEASE(entry->kind, tagged_kind(definition));
    RELEASE(stat_table->count, number > defined ? number : defined);
}

/* Call it with the lock. */
static struct jd_stat_table *open_stat_table(void) {
    if (current)
        return current;
    struct jd_stat_table *stat_table = take_from_pool();
    is_shared = stat_table != NULL;
    if (!stat_table) {
        stat_table = jd_map_anonymous(sizeof *stat_table);
        if (!stat_table)
            return NULL;
    }
    stat_table->shard_count = 1;
    for (uint32_t number = 1; number <= defined; number++)
        enter(stat_table, number);
    if (is_shared)
        RELEASE(jd_process.segment->header.stat_table, (uint32_t)((char *)stat_table - (char *)jd_process.segment));
    else if (LOAD(*jd_process.state) == JD_RECORDING)
        jd_count_drop(JD_DROP_SITES);
    RELEASE(current, stat_table);
    return stat_table;
}

struct jd_stat_table *jd_stat_table(void) {
    struct jd_stat_table *stat_table = ACQUIRE(current);
    if (LIKELY(stat_table))
        return stat_table;
    jd_self(); /* which notices a fork that ran no handlers */
    uint64_t mask = lock();
    stat_table = open_stat_table();
    unlock(mask);
    return stat_table;
}

struct jd_definition *jd_definition_at(uint32_t number) {
    return number && number <= ACQUIRE(defined) ? &definitions[number] : NULL;
}

struct jd_definition *jd_definition_of(uint32_t handle) {
    struct jd_definition *definition = &definitions[jd_number_of(handle)];
    uint32_t present = ACQUIRE(definition->handle);
    return present && (present == handle || handle < JD_STAT_CELLS) ? definition : NULL;
}

static uint32_t hash_file(const char *file) {
    uint32_t hash = 2166136261u;
    for (; *file; file++)
        hash = (hash ^ (unsigned char)*file) * 16777619u;
    return hash | 1;
}

/* A file's statistics go by line, since compilers run its constructors in any order. */
static uint64_t order_of(uint32_t file_hash, uint32_t line) {
    definitions_made++;
    for (uint32_t number = 1; file_hash && number <= defined; number++)
        if (definitions[number].file_hash == file_hash)
            return definitions[number].entry.order >> 32 << 32 | line;
    return (uint64_t)definitions_made << 32 | line;
}

/* The number that has or had this key, or 0. */
static uint32_t find_key(const char *key) {
    uint32_t number = defined;
    while (number && strcmp(definitions[number].entry.key, key) != 0)
        number--;
    return number;
}

/* The number that has been free for longest, since the inline path cannot tell that a handle is stale. 0 if none is. */
static uint32_t find_free_number(void) {
    if (defined + 1 < JD_STAT_CELLS)
        return defined + 1;
    uint32_t oldest = 0;
    for (uint32_t number = 1; number <= defined; number++)
        if (!definitions[number].handle && (!oldest || definitions[number].removal < definitions[oldest].removal))
            oldest = number;
    return oldest;
}

/* Returns 1 + the index of free bins in that range, or 0. */
static uint32_t claim_bins(struct jd_stat_table *stat_table, uint32_t first, uint32_t end) {
    for (uint32_t index = first; index < end; index++) {
        if (LOAD(bins_are_taken[index]))
            continue;
        if (!jd_stat_table_commit(&stat_table->bins[index], sizeof *stat_table->bins))
            return 0;
        if (SWAP_IF(bins_are_taken[index], false, true))
            return index + 1;
    }
    return 0;
}

static void clear_cells(struct jd_stat_table *stat_table, uint32_t number) {
    for (uint32_t shard = jd_shard_count(stat_table); shard--;)
        STORE(stat_table->shards[shard][number], 0);
}

static int define(struct jd_definition *wanted, uint32_t line) {
    uint32_t number = find_key(wanted->entry.key);
    if (definitions[number].handle)
        return definitions[number].entry.kind == wanted->entry.kind ? (int)definitions[number].handle : -EEXIST;
    struct jd_stat_table *stat_table = open_stat_table();
    if (!stat_table)
        return -ENOMEM;
    number = number ? number : find_free_number();
    bool is_histogram = wanted->entry.kind == JD_STAT_HISTOGRAM;
    uint32_t bins = number && is_histogram ? claim_bins(stat_table, 0, JD_MAX_HISTOGRAMS) : 0;
    if (!number || (is_histogram && !bins))
        return -ENOSPC;
    histograms = bins > histograms ? bins : histograms;

    struct jd_definition *definition = &definitions[number];
    if (number <= defined) {
        definition->generation = (definition->generation + 1) % JD_GENERATIONS;
        clear_cells(stat_table, number);
    }
    wanted->entry.order = order_of(wanted->file_hash, line);
    jd_copy_stat_entry(&definition->entry, &wanted->entry);
    definition->file_hash = wanted->file_hash;
    STORE(definition->common_bins, bins);
    STORE(definition->level_at_fork, 0);
    STORE(definition->total, 0);
    STORE(definition->total_at_reset, 0);
    RELEASE(definition->handle, number | definition->generation << JD_GENERATION_SHIFT | JD_HAS_GENERATION);
    enter(stat_table, number);
    RELEASE(defined, number > defined ? number : defined);
    return (int)definition->handle;
}

int jd_stat_table_define(enum jd_stat_kind kind, const char *key, const char *description, const char *file,
                         uint32_t line) {
    bool is_recording = jd_self();
    struct jd_definition wanted = {.entry.kind = kind, .file_hash = file ? hash_file(file) : 0};
    wanted.entry.description = is_recording && description ? jd_site_id(description, "", 0) : 0;
    jd_append_text(wanted.entry.key, sizeof wanted.entry.key, key);
    uint64_t mask = lock();
    int handle = define(&wanted, line);
    unlock(mask);
    if (handle < 0 && is_recording)
        jd_count_drop(JD_DROP_SITES);
    return handle;
}

static void clear_histogram(struct jd_stat_table *stat_table, uint32_t number, bool frees_bins) {
    for (uint32_t shard = jd_shard_count(stat_table); shard--;) {
        uint64_t index = LOAD(stat_table->shards[shard][number]) - 1;
        if (index >= JD_BIN_SETS)
            continue;
        struct jd_bins *bins = &stat_table->bins[index];
        for (uint32_t bin = 0; bin < JD_BINS; bin++)
            STORE(bins->counts[bin], 0);
        STORE(bins->sum_low, 0);
        STORE(bins->sum_high, 0);
        STORE(bins->maximum, 0);
        if (frees_bins)
            RELEASE(bins_are_taken[index], false);
    }
}

void jd_stat_table_reset(uint32_t handle) {
    uint32_t number = jd_number_of(handle);
    struct jd_stat_table *stat_table = jd_stat_table();
    uint64_t mask = lock();
    struct jd_definition *definition = stat_table ? jd_definition_of(handle) : NULL;
    uint32_t kind = definition ? definition->entry.kind : 0;
    if (jd_stat_is_sum(kind)) {
        STORE(definition->total_at_reset, LOAD(definition->total));
        STORE(stat_table->levels[number], -jd_sum_cells(stat_table, number));
    } else if (kind == JD_STAT_MAXIMUM) {
        clear_cells(stat_table, number);
    } else if (kind == JD_STAT_HISTOGRAM) {
        clear_histogram(stat_table, number, false);
    }
    unlock(mask);
}

void jd_stat_table_remove(uint32_t handle) {
    uint32_t number = jd_number_of(handle);
    struct jd_stat_table *stat_table = jd_stat_table();
    uint64_t mask = lock();
    struct jd_definition *definition = stat_table ? jd_definition_of(handle) : NULL;
    if (definition) {
        __atomic_store_n(&definition->handle, 0, __ATOMIC_SEQ_CST);
        __atomic_store_n(&stat_table->entries[number].kind, tagged_kind(definition), __ATOMIC_SEQ_CST);
        STORE(definition->callback, NULL);
        definition->removal = ++removals;
        if (definition->common_bins) {
            clear_histogram(stat_table, number, true);
            RELEASE(bins_are_taken[definition->common_bins - 1], false);
        }
    }
    unlock(mask);
}

/* The lowest free shard, so that readers have few to add up. */
uint32_t jd_stat_table_claim_shard(struct jd_stat_table *stat_table) {
    for (uint32_t shard = 1; shard < JD_STAT_SHARDS; shard++) {
        if (shard >= ACQUIRE(stat_table->shard_count)) {
            if (!jd_stat_table_commit(stat_table->shards[shard], sizeof stat_table->shards[shard]))
                return 0;
            SWAP_IF(stat_table->shard_count, shard, shard + 1);
        }
        if (!LOAD(shard_is_taken[shard]) && SWAP_IF(shard_is_taken[shard], false, true))
            return shard;
    }
    return 0;
}

void jd_stat_table_release_shard(uint32_t shard) {
    RELEASE(shard_is_taken[shard], false);
}

uint32_t jd_stat_table_claim_bins(struct jd_stat_table *stat_table) {
    return claim_bins(stat_table, JD_MAX_HISTOGRAMS, JD_BIN_SETS);
}

void jd_stat_table_prepare_fork(void) {
    const struct jd_stat_table *stat_table = ACQUIRE(current);
    for (uint32_t number = stat_table ? ACQUIRE(defined) : 0; number; number--)
        if (LOAD(definitions[number].entry.kind) == JD_STAT_GAUGE)
            STORE(definitions[number].level_at_fork, jd_read_statistic(stat_table, number, JD_STAT_GAUGE).value);
}

void jd_stat_table_forget(void) {
    locked = false;
    if (!current)
        return;
    if (!is_shared)
        SYSTEM_CALL(SYS_munmap, current, sizeof *current);
    current = NULL;
    memset(bins_are_taken + JD_MAX_HISTOGRAMS, 0, (JD_BIN_SETS - JD_MAX_HISTOGRAMS) * sizeof *bins_are_taken);
    memset(shard_is_taken, 0, sizeof shard_is_taken);
    for (uint32_t number = 1; number <= defined; number++) {
        definitions[number].calls = 0;
        definitions[number].total = definitions[number].total_at_reset = 0;
    }
}

/* A pause in proportion to the work keeps this to about 1% of a loop that presents without end, and the records from
 * flooding their ring. The increase at a skipped present goes to the next present. */
void jd_stat_table_write_sums(struct jd_thread *self, uint64_t ticks) {
    enum { PAUSE_PER_CELL_NS = 100, PAUSE_PER_RECORD_NS = 10000 };
    const struct jd_stat_table *stat_table = ACQUIRE(current);
    if (!stat_table || !is_shared || ticks < LOAD(quiet_until_ticks))
        return;
    uint32_t count = ACQUIRE(defined);
    uint64_t pause_ns = 0;
    uint64_t just_before = ticks - jd_ticks_per_ms() / 1000;
    for (uint32_t number = 1; number <= count; number++) {
        struct jd_definition *definition = &definitions[number];
        uint32_t handle = ACQUIRE(definition->handle);
        if (!handle)
            continue;
        pause_ns += (uint64_t)jd_shard_count(stat_table) * PAUSE_PER_CELL_NS;
        uint64_t sum = jd_stat_is_sum(LOAD(definition->entry.kind)) ? jd_sum_cells(stat_table, number) : 0;
        if (sum == LOAD(definition->written_sum) || ACQUIRE(definition->handle) != handle)
            continue;
        STORE(definition->written_sum, sum);
        jd_ring_write(self, JD_RING_WAITS, JD_RECORD_SUM, handle & ~(uint32_t)JD_HAS_GENERATION, sum, just_before);
        pause_ns += PAUSE_PER_RECORD_NS;
    }
    STORE(quiet_until_ticks, ticks + pause_ns * jd_ticks_per_ms() / 1000000);
}

/* Once the process has gone, its recorder can no longer ask the kernel. */
__attribute__((destructor)) static void leave_footprint(void) {
    struct jd_stat_table *stat_table = ACQUIRE(current);
    if (!stat_table || !is_shared || LOAD(*jd_process.state) != JD_RECORDING)
        return;
    stat_table->footprint = jd_own_footprint();
    RELEASE(stat_table->exited, stat_table->footprint.cpu_ns != 0);
}
