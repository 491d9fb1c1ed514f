/* Threads that a program schedules itself, and whose states it declares: in a CRIT file, or through the C API.
 *
 * What it says are moments: "a enters this state", "b wakes a". Here they become EVENT_DECLARED spans, each whole in
 * itself, so that a recording can keep some frames and drop the rest. A span also ends where its thread presents or
 * wakes another. The path comes to a thread at those times alone, so it never needs a state that is still open. */
#pragma once

#include "model/entry.h"

/* Set in the serial number of such a thread. */
#define DECLARED_SERIAL (UINT32_C(1) << 31)

/* What a state means for the cause of a hitch. An EVENT_DECLARED has it in `flags`, so new ones go last. */
enum state_class {
    STATE_CLASS_WORKS,
    STATE_CLASS_READY,
    STATE_CLASS_SLEEPS,
    STATE_CLASS_OUTSIDE,
    STATE_CLASS_WAITS,
    STATE_CLASSES
};

/* The name of every wait starts with this. */
#define WAIT_PREFIX "wait "

struct declared_state {
    const char *name; /* as a kind: "run", "wait cv" */
    enum state_class state_class;
};

enum { BUILT_IN_STATES = 9 };

/* A number past the built-in ones is named "sN", and is no wait. */
struct declared_state numbered_state(struct catalog *catalog, uint32_t number);

/* "cv" for "wait cv". */
const char *without_wait_prefix(const char *state);

/* Zeroed but for the first two, it is in no state yet. */
struct declared_thread {
    uint32_t process, serial;
    struct declared_state state;
    uint32_t carrier;
    uint32_t waker; /* the last of this wait, or 0 */
    int64_t entered_ns, woken_ns;
    int64_t written_until_ns;
};

struct span_writer {
    entry_callback *on_entry;
    void *context;
    int64_t lost_until_ns; /* a state entered before this may have been left unseen, so nothing is said of it */
};

/* Calls come in time order. One that is a little late counts as made at the time of the one before. */
void declared_enter(const struct span_writer *writer, struct declared_thread *thread, int64_t time_ns,
                    struct declared_state state, uint32_t carrier);

/* A null `waker` is the host, which is no thread and so leads the path nowhere. */
void declared_wake(const struct span_writer *writer, struct declared_thread *thread, int64_t time_ns,
                   struct declared_thread *waker);

/* Writes the thread's state up to this time: for a present, or its end. */
void declared_flush(const struct span_writer *writer, struct declared_thread *thread, int64_t time_ns);
