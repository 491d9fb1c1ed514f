/* A process's statistics, and how the program and its recorder both read them.
 *
 * The table lies in the segment's pool, so the recorder can read it at any time, also after a crash.
 * With no segment the table is private memory. Its pages are committed as they come into use.
 *
 * A thread claims a shard, which has a cell for each statistic, and is then its only writer. A shard is never cleared:
 * the next thread carries on where the last left off, so a value is always the sum, or the largest, of its cells in all
 * shards. Shard 0 is for threads without a shard, which add to it atomically. A histogram's cell holds 1 + the
 * index of that shard's bins. Cells are the one use of 64-bit atomics. A reset cannot clear the cells of a sum, which
 * their threads add to with no lock, so it sets the level to make up for them.
 *
 * The number of a removed statistic goes to a later one, whose cells start from 0. How often that has happened is the
 * number's generation. An entry's `kind` carries the generation, and so serves as its sequence lock:
 *
 *     define  store JD_STAT_CHANGING, fill in the entry and clear the cells, then store the kind and the generation
 *     read    load `kind`, copy the entry and the values, and drop them if `kind` has changed
 */
#pragma once

#include <judder.h>
#include <stdbool.h>
#include <string.h>

#include "wire/footprint.h"

enum {
    JD_STAT_CELLS = 512, /* statistics are numbered from 1 */
    JD_STAT_SHARDS = 256,
    JD_STAT_KEY_BYTES = 80,
    JD_MAX_HISTOGRAMS = 64,
    JD_BIN_SETS = 320, /* the first JD_MAX_HISTOGRAMS are shard 0's */
    JD_EXACT_BITS = 10,
    JD_EXACT_BINS = 1 << JD_EXACT_BITS,
    JD_BINS = JD_EXACT_BINS + 64 - JD_EXACT_BITS,
};

/* A generation stands above the kind in an entry, and above the number in a handle and in a JD_RECORD_SUM. */
enum {
    JD_STAT_KIND_MASK = 0xFF,
    JD_STAT_REMOVED = 0x100,
    JD_STAT_CHANGING = JD_STAT_REMOVED, /* with no kind */
    JD_GENERATION_SHIFT = 9,
    JD_GENERATIONS = 1 << 21,
};

_Static_assert(JD_STAT_CELLS == 1 << JD_GENERATION_SHIFT, "a number must fit below its generation");

struct jd_stat_entry {
    uint32_t kind;        /* an enum jd_stat_kind; in the table, with JD_STAT_REMOVED and the generation */
    uint32_t description; /* a site, or 0 */
    uint64_t order;       /* they are printed in rising order of this, and then of their numbers */
    char key[JD_STAT_KEY_BYTES];
};

struct jd_bins {
    _Alignas(64) uint64_t sum_low;
    uint64_t sum_high, maximum;
    uint64_t counts[JD_BINS];
};

struct jd_stat_table {
    uint32_t count; /* stored after the entry */
    uint32_t shard_count;
    uint32_t exited; /* the footprint is the one at exit */
    uint32_t unused;
    struct jd_footprint footprint;
    struct jd_stat_entry entries[JD_STAT_CELLS];
    _Alignas(64) uint64_t levels[JD_STAT_CELLS]; /* what the cells of a gauge or a sum are added to */
    uint64_t shards[JD_STAT_SHARDS][JD_STAT_CELLS];
    struct jd_bins bins[JD_BIN_SETS];
};

_Static_assert(sizeof(struct jd_stat_table) == 3887168, "the layout must not depend on the compiler");

/* `value` is a histogram's maximum, and the rest is 0 for other kinds. */
struct jd_reading {
    uint64_t value;
    uint64_t median, mean;
    uint64_t mean_billionths;
};

/* For either side of a sequence lock: the copy comes after the stores before it, and before the loads after it. */
static inline void jd_copy_stat_entry(struct jd_stat_entry *to, const struct jd_stat_entry *from) {
    typedef uint32_t __attribute__((may_alias)) word;
    for (size_t index = 0; index < sizeof *to / sizeof(word); index++)
        __atomic_store_n((word *)to + index, __atomic_load_n((const word *)from + index, __ATOMIC_ACQUIRE),
                         __ATOMIC_RELEASE);
}

static inline uint32_t jd_bin_of(uint64_t value) {
    return value < JD_EXACT_BINS ? (uint32_t)value : (uint32_t)(JD_BINS - 1 - __builtin_clzll(value));
}

static inline uint64_t jd_bin_floor(uint32_t bin) {
    return bin < JD_EXACT_BINS ? bin : UINT64_C(1) << (bin - JD_EXACT_BINS + JD_EXACT_BITS);
}

static inline uint64_t jd_load_cell(const uint64_t *cell) {
    return __atomic_load_n(cell, __ATOMIC_RELAXED);
}

static inline uint32_t jd_shard_count(const struct jd_stat_table *stat_table) {
    uint32_t count = __atomic_load_n(&stat_table->shard_count, __ATOMIC_ACQUIRE);
    return count < JD_STAT_SHARDS ? count : JD_STAT_SHARDS;
}

static inline uint64_t jd_sum_cells(const struct jd_stat_table *stat_table, uint32_t number) {
    uint64_t sum = 0;
    for (uint32_t shard = jd_shard_count(stat_table); shard--;)
        sum += jd_load_cell(&stat_table->shards[shard][number]);
    return sum;
}

/* Long division, a bit at a time, since not every machine has integers of 128 bits. */
static inline void jd_set_mean(struct jd_reading *reading, uint64_t high, uint64_t low, uint64_t count) {
    uint64_t rest = high % count;
    for (int bit = 63; bit >= 0; bit--) {
        bool carries = rest >> 63;
        rest = rest << 1 | (low >> bit & 1);
        if (carries || rest >= count) {
            rest -= count;
            reading->mean |= UINT64_C(1) << bit;
        }
    }
    reading->mean_billionths = (uint64_t)((double)rest * 1e9 / (double)count);
}

/* Of an even count, the median is the lower of the middle two. */
static inline struct jd_reading jd_read_histogram(const struct jd_stat_table *stat_table, uint32_t number) {
    struct jd_reading reading = {0};
    const struct jd_bins *sets[JD_STAT_SHARDS];
    uint32_t set_count = 0;
    uint64_t count = 0, low = 0, high = 0;
    for (uint32_t shard = jd_shard_count(stat_table); shard--;) {
        uint64_t index = __atomic_load_n(&stat_table->shards[shard][number], __ATOMIC_ACQUIRE) - 1;
        if (index >= JD_BIN_SETS)
            continue;
        const struct jd_bins *bins = sets[set_count++] = &stat_table->bins[index];
        for (uint32_t bin = 0; bin < JD_BINS; bin++)
            count += jd_load_cell(&bins->counts[bin]);
        high += jd_load_cell(&bins->sum_high) + __builtin_add_overflow(low, jd_load_cell(&bins->sum_low), &low);
        uint64_t maximum = jd_load_cell(&bins->maximum);
        reading.value = maximum > reading.value ? maximum : reading.value;
    }
    if (!count)
        return reading;
    jd_set_mean(&reading, high, low, count);
    uint64_t below = 0;
    for (uint32_t bin = 0; bin < JD_BINS && below < count - count / 2; bin++) {
        for (uint32_t set = 0; set < set_count; set++)
            below += jd_load_cell(&sets[set]->counts[bin]);
        reading.median = jd_bin_floor(bin);
    }
    return reading;
}

/* `number` is below JD_STAT_CELLS. Even in a corrupt table, this reads nothing outside the table. */
static inline struct jd_reading jd_read_statistic(const struct jd_stat_table *stat_table, uint32_t number,
                                                  uint32_t kind) {
    struct jd_reading reading = {0};
    if (kind == JD_STAT_HISTOGRAM)
        return jd_read_histogram(stat_table, number);
    if (kind != JD_STAT_MAXIMUM) {
        reading.value = jd_load_cell(&stat_table->levels[number]) + jd_sum_cells(stat_table, number);
        return reading;
    }
    for (uint32_t shard = jd_shard_count(stat_table); shard--;) {
        uint64_t value = jd_load_cell(&stat_table->shards[shard][number]);
        reading.value = value > reading.value ? value : reading.value;
    }
    return reading;
}

static inline bool jd_stat_is_sum(uint32_t kind) {
    return kind == JD_STAT_COUNTER || kind == JD_STAT_SECONDS;
}

/* What follows "SET." in a key, or null if the key is not in that set. A null set holds every key, whole. */
static inline const char *jd_key_in_set(const char *key, const char *set) {
    size_t length = set ? strlen(set) : 0;
    return !set ? key : !strncmp(key, set, length) && key[length] == '.' ? key + length + 1 : NULL;
}

/* Such a key needs no quoting in a line, in JSON or on a terminal. */
static inline bool jd_is_stat_key(const char *key) {
    size_t length = strspn(key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.");
    return length && length < JD_STAT_KEY_BYTES && !key[length];
}
