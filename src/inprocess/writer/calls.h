/* Counting calls. wire/calls.h explains the tables. */
#pragma once

#include "inprocess/writer/thread.h"
#include "wire/calls.h"

struct jd_calls_core {
    /* The gate's address, which never changes. */
    const uint32_t *(*gate)(void);

    /* The calling thread's cursor, which is in static thread-local storage. */
    const struct jd_call_cursor *(*cursor)(void);

    /* Counts one call of anything, by any thread. Safe in a signal handler. */
    void (*count)(uint64_t key);
};

extern const struct jd_calls_core jd_own_calls;

/* Points the gate at the counts inside a profile, or at those outside. */
void jd_calls_set_inside(bool inside);

/* Resets the counts inside a profile, by noting their present values. */
void jd_calls_reset(void);

/* The library that is entry `module` in the segment has been unloaded. */
void jd_calls_retire(uint32_t module, uintptr_t start, uintptr_t end);

/* In a child after fork: drops the parent's tables. */
void jd_calls_forget(void);

/* Gives the functions that were called before a fork an entry with no calls. For one thread at a time. */
void jd_calls_enter_inherited(void);

static inline struct jd_call_entry *jd_call_home(struct jd_call_entry *entries, uintptr_t mask, uint64_t key) {
    return entries + (key * JD_CALL_HASH >> JD_CALL_HASH_SHIFT & mask) / sizeof *entries;
}

/* Returns false where the core must do it. `gate` is JD_GATE_OUTSIDE or JD_GATE_INSIDE. */
static inline __attribute__((always_inline)) bool jd_count_known_call(const struct jd_call_cursor *cursor,
                                                                      uint32_t gate, uint64_t key) {
    uintptr_t mask = LOAD(cursor->mask);
    SIGNAL_FENCE();
    struct jd_call_entry *entry = LOAD(cursor->entries);
    if (!LIKELY(entry))
        return false;
    entry = jd_call_home(entry, mask, key);
    for (int probes = 1; !LIKELY(LOAD(entry->key) == key); probes++, entry++)
        if (probes == JD_CALL_PROBES)
            return false;
    uint64_t *count = (uint64_t *)((char *)entry + gate);
#ifdef __x86_64__
    /* One instruction, which no signal handler can split. It needs no lock, since no other thread writes the count. */
    __asm__ volatile("addq $1, %0" : "+m"(*count) : : "cc");
#else
    __atomic_fetch_add(count, 1, __ATOMIC_RELAXED);
#endif
    return true;
}
