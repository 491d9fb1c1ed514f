#include "writer/ledger.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "writer/footprint.h"
#include "writer/lane.h"
#include "writer/sites.h"

static struct jd_definition definitions[JD_STAT_CELLS];
static uint32_t defined, histograms;

static struct jd_ledger *current;
static bool is_shared;
static uint32_t sheet_is_taken[JD_STAT_SHEETS];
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

bool jd_ledger_commit(void *start, size_t size) {
    return !is_shared || jd_commit_pages(start, size);
}

/* Null unless the pool can spare the room. What is defined so far gets its pages now. */
static struct jd_ledger *take_from_pool(void) {
    if (LOAD(*jd_process.state) != JD_RECORDING)
        return NULL;
    uint32_t used, offset;
    struct jd_ledger *ledger;
    do {
        used = ACQUIRE(jd_process.pool_used);
        offset = (used + 63) & ~63u;
        ledger = (struct jd_ledger *)((char *)jd_process.segment + offset);
        if (offset + sizeof *ledger > LOAD(jd_process.size) / 4 * 3 ||
            !jd_commit_pages(ledger, offsetof(struct jd_ledger, sheets[1])) ||
            (histograms && !jd_commit_pages(ledger->bins, histograms * sizeof *ledger->bins)))
            return NULL;
    } while (!SWAP_IF(jd_process.pool_used, used, offset + (uint32_t)sizeof *ledger));
    return ledger;
}

static void enter(struct jd_ledger *ledger, uint32_t number) {
    struct jd_definition *definition = &definitions[number];
    ledger->entries[number] = definition->entry;
    STORE(ledger->levels[number], definition->level_at_fork);
    STORE(ledger->sheets[0][number], definition->common_bins);
    STORE(definition->told, 0);
    RELEASE(ledger->count, number);
}

/* Call it with the lock. */
static struct jd_ledger *open_ledger(void) {
    if (current)
        return current;
    struct jd_ledger *ledger = take_from_pool();
    is_shared = ledger != NULL;
    if (!ledger) {
        int saved = errno;
        ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        errno = saved;
        if (ledger == MAP_FAILED)
            return NULL;
    }
    ledger->sheet_count = 1;
    for (uint32_t number = 1; number <= defined; number++)
        enter(ledger, number);
    if (is_shared)
        RELEASE(jd_process.segment->header.ledger, (uint32_t)((char *)ledger - (char *)jd_process.segment));
    else if (LOAD(*jd_process.state) == JD_RECORDING)
        jd_count_drop(JD_DROP_SITES);
    RELEASE(current, ledger);
    return ledger;
}

struct jd_ledger *jd_ledger(void) {
    struct jd_ledger *ledger = ACQUIRE(current);
    if (LIKELY(ledger))
        return ledger;
    jd_self(); /* which notices a fork that ran no handlers */
    uint64_t mask = lock();
    ledger = open_ledger();
    unlock(mask);
    return ledger;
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
    struct jd_ledger *ledger = open_ledger();
    uint32_t number = defined + 1;
    if (!ledger)
        return -ENOMEM;
    if (number == JD_STAT_CELLS)
        return -ENOSPC;
    if (wanted->entry.kind == JD_STAT_HISTOGRAM) {
        if (histograms == JD_MAX_HISTOGRAMS || !jd_ledger_commit(&ledger->bins[histograms], sizeof *ledger->bins))
            return -ENOSPC;
        wanted->common_bins = ++histograms;
    }
    wanted->entry.order = order_of(wanted->file_hash, line);
    definitions[number] = *wanted;
    enter(ledger, number);
    RELEASE(defined, number);
    return (int)number;
}

int jd_ledger_define(enum jd_stat_kind kind, const char *key, const char *description, const char *file,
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

/* The lowest free one, so that readers have few to add up. */
uint32_t jd_ledger_claim_sheet(struct jd_ledger *ledger) {
    for (uint32_t sheet = 1; sheet < JD_STAT_SHEETS; sheet++) {
        if (sheet >= ACQUIRE(ledger->sheet_count)) {
            if (!jd_ledger_commit(ledger->sheets[sheet], sizeof ledger->sheets[sheet]))
                return 0;
            SWAP_IF(ledger->sheet_count, sheet, sheet + 1);
        }
        if (!LOAD(sheet_is_taken[sheet]) && SWAP_IF(sheet_is_taken[sheet], false, true))
            return sheet;
    }
    return 0;
}

void jd_ledger_release_sheet(uint32_t sheet) {
    RELEASE(sheet_is_taken[sheet], false);
}

uint32_t jd_ledger_claim_bins(struct jd_ledger *ledger) {
    uint32_t index;
    do {
        index = JD_MAX_HISTOGRAMS + LOAD(bins_claimed);
        if (index == JD_BIN_SETS || !jd_ledger_commit(&ledger->bins[index], sizeof *ledger->bins))
            return 0;
    } while (!SWAP_IF(bins_claimed, index - JD_MAX_HISTOGRAMS, index - JD_MAX_HISTOGRAMS + 1));
    return index + 1;
}

void jd_ledger_prepare_fork(void) {
    const struct jd_ledger *ledger = ACQUIRE(current);
    for (uint32_t number = ledger ? ACQUIRE(defined) : 0; number; number--)
        if (definitions[number].entry.kind == JD_STAT_GAUGE)
            STORE(definitions[number].level_at_fork, jd_read_statistic(ledger, number, JD_STAT_GAUGE).value);
}

void jd_ledger_forget(void) {
    locked = false;
    if (!current)
        return;
    if (!is_shared)
        SYSTEM_CALL(SYS_munmap, current, sizeof *current);
    current = NULL;
    bins_claimed = 0;
    memset(sheet_is_taken, 0, sizeof sheet_is_taken);
    for (uint32_t number = 1; number <= defined; number++)
        definitions[number].calls = 0;
}

/* A pause in proportion to the work keeps this to about 1% of a loop that presents without end, and the records from
 * flooding their lane. What a skipped present would have told goes to the next. */
void jd_ledger_tell(struct jd_thread *self, uint64_t ticks) {
    enum { PAUSE_PER_CELL_NS = 100, PAUSE_PER_RECORD_NS = 10000 };
    const struct jd_ledger *ledger = ACQUIRE(current);
    if (!ledger || !is_shared || ticks < LOAD(quiet_until_ticks))
        return;
    uint32_t count = ACQUIRE(defined);
    uint64_t pause_ns = (uint64_t)count * jd_sheet_count(ledger) * PAUSE_PER_CELL_NS;
    uint64_t just_before = ticks - jd_ticks_per_ms() / 1000;
    for (uint32_t number = 1; number <= count; number++) {
        struct jd_definition *definition = &definitions[number];
        uint64_t sum = jd_stat_is_sum(definition->entry.kind) ? jd_sum_cells(ledger, number) : 0;
        if (sum == LOAD(definition->told))
            continue;
        STORE(definition->told, sum);
        jd_lane_write(self, JD_LANE_WAITS, JD_RECORD_SUM, number, sum, just_before);
        pause_ns += PAUSE_PER_RECORD_NS;
    }
    STORE(quiet_until_ticks, ticks + pause_ns * jd_ticks_per_ms() / 1000000);
}

/* Once the process has gone, its recorder can no longer ask the kernel. */
__attribute__((destructor)) static void leave_footprint(void) {
    struct jd_ledger *ledger = ACQUIRE(current);
    if (!ledger || !is_shared || LOAD(*jd_process.state) != JD_RECORDING)
        return;
    ledger->footprint = jd_own_footprint();
    RELEASE(ledger->exited, ledger->footprint.cpu_ns != 0);
}
