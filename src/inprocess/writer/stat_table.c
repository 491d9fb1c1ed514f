#include "inprocess/writer/stat_table.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "inprocess/writer/footprint.h"
#include "inprocess/writer/ring.h"
#include "inprocess/writer/sites.h"

static struct jd_definition definitions[JD_STAT_CELLS];
static uint32_t defined, histograms;

static struct jd_stat_table *current;
static bool is_shared;
static uint32_t shard_is_taken[JD_STAT_SHARDS];
static uint32_t bins_claimed;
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
    uint32_t used, offset;
    struct jd_stat_table *stat_table;
    do {
        used = ACQUIRE(jd_process.pool_used);
        offset = (used + 63) & ~63u;
        stat_table = (struct jd_stat_table *)((char *)jd_process.segment + offset);
        if (offset + sizeof *stat_table > LOAD(jd_process.size) / 4 * 3 ||
            !jd_commit_pages(stat_table, offsetof(struct jd_stat_table, shards[1])) ||
            (histograms && !jd_commit_pages(stat_table->bins, histograms * sizeof *stat_table->bins)))
            return NULL;
    } while (!SWAP_IF(jd_process.pool_used, used, offset + (uint32_t)sizeof *stat_table));
    return stat_table;
}

static void enter(struct jd_stat_table *stat_table, uint32_t number) {
    struct jd_definition *definition = &definitions[number];
    stat_table->entries[number] = definition->entry;
    STORE(stat_table->levels[number], definition->level_at_fork);
    STORE(stat_table->shards[0][number], definition->common_bins);
    STORE(definition->written_sum, 0);
    RELEASE(stat_table->count, number);
}

/* Call it with the lock. */
static struct jd_stat_table *open_stat_table(void) {
    if (current)
        return current;
    struct jd_stat_table *stat_table = take_from_pool();
    is_shared = stat_table != NULL;
    if (!stat_table) {
        int saved = errno;
        stat_table =
            mmap(NULL, sizeof *stat_table, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        errno = saved;
        if (stat_table == MAP_FAILED)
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

struct jd_definition *jd_definition_of(uint32_t number) {
    return number && number <= ACQUIRE(defined) ? &definitions[number] : NULL;
}

static uint32_t hash_file(const char *file) {
    uint32_t hash = 2166136261u;
    for (; *file; file++)
        hash = (hash ^ (unsigned char)*file) * 16777619u;
    return hash | 1;
}

/* A file's statistics go by line, since compilers run its constructors in any order. */
static uint64_t order_of(uint32_t file_hash, uint32_t line) {
    uint32_t first = 1;
    while (first <= defined && (!file_hash || definitions[first].file_hash != file_hash))
        first++;
    return (uint64_t)first << 32 | line;
}

static int define(struct jd_definition *wanted, uint32_t line) {
    for (uint32_t number = 1; number <= defined; number++)
        if (!strcmp(definitions[number].entry.key, wanted->entry.key))
            return definitions[number].entry.kind == wanted->entry.kind ? (int)number : -EEXIST;
    struct jd_stat_table *stat_table = open_stat_table();
    uint32_t number = defined + 1;
    if (!stat_table)
        return -ENOMEM;
    if (number == JD_STAT_CELLS)
        return -ENOSPC;
    if (wanted->entry.kind == JD_STAT_HISTOGRAM) {
        if (histograms == JD_MAX_HISTOGRAMS ||
            !jd_stat_table_commit(&stat_table->bins[histograms], sizeof *stat_table->bins))
            return -ENOSPC;
        wanted->common_bins = ++histograms;
    }
    wanted->entry.order = order_of(wanted->file_hash, line);
    definitions[number] = *wanted;
    enter(stat_table, number);
    RELEASE(defined, number);
    return (int)number;
}

int jd_stat_table_define(enum jd_stat_kind kind, const char *key, const char *description, const char *file,
                         uint32_t line) {
    bool is_recording = jd_self();
    struct jd_definition wanted = {.entry.kind = kind, .file_hash = file ? hash_file(file) : 0};
    wanted.entry.description = is_recording && description ? jd_site_id(description, "", 0) : 0;
    jd_append_text(wanted.entry.key, sizeof wanted.entry.key, key);
    uint64_t mask = lock();
    int number = define(&wanted, line);
    unlock(mask);
    if (number < 0 && is_recording)
        jd_count_drop(JD_DROP_SITES);
    return number;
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
    uint32_t index;
    do {
        index = JD_MAX_HISTOGRAMS + LOAD(bins_claimed);
        if (index == JD_BIN_SETS || !jd_stat_table_commit(&stat_table->bins[index], sizeof *stat_table->bins))
            return 0;
    } while (!SWAP_IF(bins_claimed, index - JD_MAX_HISTOGRAMS, index - JD_MAX_HISTOGRAMS + 1));
    return index + 1;
}

void jd_stat_table_prepare_fork(void) {
    const struct jd_stat_table *stat_table = ACQUIRE(current);
    for (uint32_t number = stat_table ? ACQUIRE(defined) : 0; number; number--)
        if (definitions[number].entry.kind == JD_STAT_GAUGE)
            STORE(definitions[number].level_at_fork, jd_read_statistic(stat_table, number, JD_STAT_GAUGE).value);
}

void jd_stat_table_forget(void) {
    locked = false;
    if (!current)
        return;
    if (!is_shared)
        SYSTEM_CALL(SYS_munmap, current, sizeof *current);
    current = NULL;
    bins_claimed = 0;
    memset(shard_is_taken, 0, sizeof shard_is_taken);
    for (uint32_t number = 1; number <= defined; number++)
        definitions[number].calls = 0;
}

/* A pause in proportion to the work keeps this to about 1% of a loop that presents without end, and the records from
 * flooding their ring. The increase at a skipped present goes to the next present. */
void jd_stat_table_write_sums(struct jd_thread *self, uint64_t ticks) {
    enum { PAUSE_PER_CELL_NS = 100, PAUSE_PER_RECORD_NS = 10000 };
    const struct jd_stat_table *stat_table = ACQUIRE(current);
    if (!stat_table || !is_shared || ticks < LOAD(quiet_until_ticks))
        return;
    uint32_t count = ACQUIRE(defined);
    uint64_t pause_ns = (uint64_t)count * jd_shard_count(stat_table) * PAUSE_PER_CELL_NS;
    uint64_t just_before = ticks - jd_ticks_per_ms() / 1000;
    for (uint32_t number = 1; number <= count; number++) {
        struct jd_definition *definition = &definitions[number];
        uint64_t sum = jd_stat_is_sum(definition->entry.kind) ? jd_sum_cells(stat_table, number) : 0;
        if (sum == LOAD(definition->written_sum))
            continue;
        STORE(definition->written_sum, sum);
        jd_ring_write(self, JD_RING_WAITS, JD_RECORD_SUM, number, sum, just_before);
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
