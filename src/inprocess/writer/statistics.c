#include "inprocess/writer/statistics.h"

#include <errno.h>
#include <pthread.h>

#include "inprocess/writer/footprint.h"
#include "inprocess/writer/stat_table.h"

enum { MAX_BORROWERS = 4, CALLBACK_WAIT_NS = 2000000000 };

static _Thread_local struct {
    uint32_t shard;
    bool has_asked;                      /* for a shard; it does so once */
    uint64_t **borrowers[MAX_BORROWERS]; /* one for each copy of libjudder */
} own __attribute__((tls_model("initial-exec")));

static pthread_key_t exit_key;
static bool has_exit_key;

static void recall_shard(void) {
    STORE(own.shard, 0);
    SIGNAL_FENCE();
    for (size_t index = 0; index < MAX_BORROWERS && own.borrowers[index]; index++)
        STORE(*own.borrowers[index], NULL);
    SIGNAL_FENCE();
}

/* What later destructors count goes to shard 0. */
static void end_thread(void *unused) {
    (void)unused;
    uint32_t shard = own.shard;
    recall_shard();
    if (shard)
        jd_stat_table_release_shard(shard);
}

void jd_statistics_forget(void) {
    recall_shard();
    own.has_asked = false;
    jd_stat_table_forget();
}

static void prepare(void) {
    RELEASE(has_exit_key, !pthread_key_create(&exit_key, end_thread));
    pthread_atfork(jd_stat_table_prepare_fork, NULL, jd_statistics_forget);
}

static int open_statistic(enum jd_stat_kind kind, const char *key, const char *description, const char *file,
                          uint32_t line) {
    static uint32_t prepared;
    int saved = errno;
    if (SWAP_IF(prepared, false, true))
        prepare();
    errno = saved;
    return jd_stat_table_define(kind, key, description, file, line);
}

static int define(enum jd_stat_kind kind, const char *key, const char *description, const char *file, uint32_t line) {
    int handle = open_statistic(kind, key, description, file, line);
    return handle < 0 ? handle : (int)jd_number_of((uint32_t)handle);
}

/* Atomic, since a reader's statistic may be removed and its number used again at any time. */
static uint32_t kind_of(const struct jd_definition *definition) {
    return LOAD(definition->entry.kind);
}

static uint32_t own_shard(struct jd_stat_table *stat_table) {
    if (!LOAD(own.has_asked) && ACQUIRE(has_exit_key) && !__atomic_exchange_n(&own.has_asked, true, __ATOMIC_RELAXED)) {
        int saved = errno;
        if (!pthread_setspecific(exit_key, &own))
            STORE(own.shard, jd_stat_table_claim_shard(stat_table));
        errno = saved;
    }
    return LOAD(own.shard);
}

static void lend(uint64_t *shard, uint64_t **cells) {
    for (size_t index = 0; index < MAX_BORROWERS; index++) {
        if (own.borrowers[index] == cells || SWAP_IF(own.borrowers[index], NULL, cells)) {
            STORE(*cells, shard);
            return;
        }
    }
}

static void raise_to(uint64_t *cell, uint64_t value) {
    for (uint64_t old; value > (old = LOAD(*cell)) && !SWAP_IF(*cell, old, value);) {
    }
}

static void add_to_histogram(struct jd_stat_table *stat_table, uint64_t *cell, uint32_t common_bins, uint64_t value) {
    if (!LOAD(*cell)) {
        uint32_t claimed = jd_stat_table_claim_bins(stat_table);
        SWAP_IF(*cell, 0, claimed ? claimed : UINT64_MAX);
    }
    uint64_t index = LOAD(*cell) - 1;
    struct jd_bins *bins = &stat_table->bins[index < JD_BIN_SETS ? index : common_bins - 1];
    raise_to(&bins->maximum, value);
    if (FETCH_ADD(bins->sum_low, value) + value < value)
        FETCH_ADD(bins->sum_high, 1);
    FETCH_ADD(bins->counts[jd_bin_of(value)], 1);
}

static void record(uint32_t handle, uint64_t value, uint64_t **cells) {
    struct jd_definition *definition = jd_definition_of(handle);
    struct jd_stat_table *stat_table = definition ? jd_stat_table() : NULL;
    if (!stat_table)
        return;
    uint32_t shard = own_shard(stat_table);
    if (shard && !LOAD(*cells))
        lend(stat_table->shards[shard], cells);
    uint64_t *cell = &stat_table->shards[shard][jd_number_of(handle)];
    uint32_t common_bins = LOAD(definition->common_bins);
    if (common_bins) {
        add_to_histogram(stat_table, cell, common_bins, value);
    } else if (kind_of(definition) == JD_STAT_MAXIMUM) {
        raise_to(cell, value);
    } else {
        if (!LOAD(definition->was_added_to))
            STORE(definition->was_added_to, true);
        FETCH_ADD(*cell, value);
    }
}

/* Other threads' cells cannot be cleared, so the level makes up for them. */
static void set(uint32_t handle, int64_t level) {
    const struct jd_definition *definition = jd_definition_of(handle);
    struct jd_stat_table *stat_table = definition && kind_of(definition) == JD_STAT_GAUGE ? jd_stat_table() : NULL;
    uint32_t number = jd_number_of(handle);
    if (stat_table)
        STORE(stat_table->levels[number],
              (uint64_t)level - (LOAD(definition->was_added_to) ? jd_sum_cells(stat_table, number) : 0));
}

/* A sum gets the change since the last total, so that presents see it rise like any other. A total below the one at the
 * last reset has itself started again from 0. */
static void give(uint32_t handle, int64_t value) {
    struct jd_definition *definition = jd_definition_of(handle);
    struct jd_stat_table *stat_table = definition && jd_stat_is_sum(kind_of(definition)) ? jd_stat_table() : NULL;
    if (!stat_table) {
        set(handle, value);
        return;
    }
    uint64_t total = value > 0 ? (uint64_t)value : 0;
    uint64_t change = total - __atomic_exchange_n(&definition->total, total, __ATOMIC_SEQ_CST);
    if (total < LOAD(definition->total_at_reset))
        change += __atomic_exchange_n(&definition->total_at_reset, 0, __ATOMIC_SEQ_CST);
    FETCH_ADD(stat_table->shards[0][jd_number_of(handle)], change);
}

/* The wait has an end, since the call under way may be the very one that is exiting. */
static void set_callback(uint32_t handle, int64_t (*function)(void *), void *context) {
    struct jd_definition *definition = jd_definition_of(handle);
    if (!definition || (kind_of(definition) != JD_STAT_GAUGE && !jd_stat_is_sum(kind_of(definition))))
        return;
    __atomic_store_n(&definition->callback, NULL, __ATOMIC_SEQ_CST);
    uint64_t deadline_ns = jd_monotonic_ns() + CALLBACK_WAIT_NS;
    while (FETCH_ADD(definition->calls, 0) && jd_monotonic_ns() < deadline_ns)
        jd_nap();
    STORE(definition->context, context);
    RELEASE(definition->callback, function);
}

static void refresh(uint32_t handle) {
    struct jd_definition *definition = jd_definition_of(handle);
    if (!definition || !LOAD(definition->callback))
        return;
    FETCH_ADD(definition->calls, 1);
    int64_t (*function)(void *) = __atomic_load_n(&definition->callback, __ATOMIC_SEQ_CST);
    if (function)
        give(handle, function(LOAD(definition->context)));
    FETCH_ADD(definition->calls, UINT32_MAX);
}

static const struct jd_stat_entry *entry(uint32_t number) {
    const struct jd_definition *definition = jd_definition_at(number);
    return definition ? &definition->entry : NULL;
}

static struct jd_reading read_value(uint32_t handle) {
    struct jd_definition *definition = jd_definition_of(handle);
    const struct jd_stat_table *stat_table = definition ? jd_stat_table() : NULL;
    struct jd_reading reading =
        stat_table ? jd_read_statistic(stat_table, jd_number_of(handle), kind_of(definition)) : (struct jd_reading){0};
    return jd_definition_of(handle) ? reading : (struct jd_reading){0};
}

/* The handle is the entry's sequence lock. */
static uint32_t next(uint32_t after, struct jd_stat_entry *copy) {
    struct jd_definition *definition;
    for (uint32_t number = jd_number_of(after) + 1; (definition = jd_definition_at(number)); number++) {
        uint32_t handle = ACQUIRE(definition->handle);
        if (!handle)
            continue;
        jd_copy_stat_entry(copy, &definition->entry);
        if (LOAD(definition->handle) == handle)
            return handle;
    }
    return 0;
}

static void reset(const char *set_name) {
    struct jd_stat_entry copy;
    for (uint32_t handle = 0; (handle = next(handle, &copy));) {
        if (copy.kind == JD_STAT_GAUGE || !jd_key_in_set(copy.key, set_name))
            continue;
        refresh(handle);
        jd_stat_table_reset(handle);
    }
}

static void remove_set(const char *set_name) {
    struct jd_stat_entry copy;
    for (uint32_t handle = 0; (handle = next(handle, &copy));) {
        if (!jd_key_in_set(copy.key, set_name))
            continue;
        set_callback(handle, NULL, NULL);
        jd_stat_table_remove(handle);
    }
}

const struct jd_statistics_core jd_own_statistics = {
    define,           record,         set,  set_callback, refresh, entry,     read_value,
    jd_own_footprint, open_statistic, next, give,         reset,   remove_set};
