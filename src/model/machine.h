/* States of the machine that are known to cause stutter. The recorder notes when each holds, and the analysis tests
 * whether it went with the hitches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Recordings store each row's number, so new rows go last. The columns are: the identifier, the name in JSON and in
 * metrics, the noun in a list, and what a finding says. */
// clang-format off
#define CONDITION_TABLE(ROW)                                                                                          \
    ROW(MEMORY_PRESSURE, "memory pressure", "memory pressure",    "programs were stalled for memory")                 \
    ROW(RECLAIM,         "reclaim",         "memory reclaim",     "the kernel was short of memory, and reclaimed it") \
    ROW(COMPACTION,      "compaction",      "memory compaction",  "the kernel compacted memory")                      \
    ROW(SWAPPING,        "swapping",        "swapping",           "the machine was swapping")                         \
    ROW(BUSY_DISK,       "busy disk",       "a busy disk",        "a disk was busy")                                  \
    ROW(LOW_FREQUENCY,   "low frequency",   "a low CPU frequency", "the CPU ran at a low frequency")                  \
    ROW(THERMAL,         "thermal",         "thermal throttling", "the CPU was throttled for its temperature")        \
    ROW(POWER,           "power",           "voltage or power throttling", "the CPU was throttled for low voltage or a power limit") \
    ROW(SLOW_CLOCK,      "slow clock",      "a slow clocksource", "the kernel used a slow clocksource")       \
    ROW(GPU_EVICTION,    "gpu eviction",    "eviction from video memory", "the program's video memory was evicted")   \
    ROW(GPU_SHARED,      "gpu shared",      "your other programs' use of the GPU", "another program used the GPU heavily")
// clang-format on

#define CONDITION_IDENTIFIER(id, ...) CONDITION_##id,
enum condition { CONDITION_TABLE(CONDITION_IDENTIFIER) CONDITIONS };

/* One reading of the machine, for the time up to the entry's. Sets of conditions have a bit for each. */
struct machine_entry {
    int64_t since_ns;
    uint32_t watched; /* the conditions that this machine lets judder read */
    uint32_t active;
    const char *disk;      /* the busiest one, with CONDITION_BUSY_DISK; or null */
    const char *disk_user; /* the process that did most of its I/O; or null */
    uint32_t disk_user_pid;
    bool hides_processes; /* /proc does not show other users' */
};

struct condition_words {
    const char *key, *noun, *clause;
};

#define CONDITION_WORDS(id, ...) {__VA_ARGS__},
static inline const struct condition_words *condition_words(enum condition condition) {
    static const struct condition_words WORDS[CONDITIONS] = {CONDITION_TABLE(CONDITION_WORDS)};
    return &WORDS[condition];
}
