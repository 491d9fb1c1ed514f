/* Somebody who held a thread up and is not on its critical path: a contender that took the thread's CPU, or the peer at
 * the other end of its wait. The recorder finds them in /proc, whether they are recorded or not. */
#pragma once

#include "model/event.h"

/* Recordings store these numbers, so new ones go last. The second column is the name in JSON and in metrics. */
#define OUTSIDER_TABLE(ROW)                   \
    ROW(NONE, "")                             \
    ROW(PROCESS, "process")                   \
    ROW(OWN_THREAD, "own thread")             \
    ROW(KERNEL_THREAD, "kernel thread")       \
    ROW(INTERRUPTS, "interrupts")             \
    ROW(QUOTA, "quota")                       \
    ROW(HYPERVISOR, "hypervisor")             \
    ROW(PEER, "peer") /* in no known state */ \
    ROW(BUSY_PEER, "busy peer")               \
    ROW(STOPPED_PEER, "stopped peer")         \
    ROW(STARVED_PEER, "starved peer")         \
    ROW(WAITING_PEER, "waiting peer")         \
    ROW(PEER_ON_DISK, "peer on disk")

#define OUTSIDER_IDENTIFIER(id, key) OUTSIDER_##id,
enum outsider_kind { OUTSIDER_TABLE(OUTSIDER_IDENTIFIER) OUTSIDER_KINDS };

/* Why the scheduler preferred the contender. Recordings store these numbers. */
enum handicap {
    HANDICAP_NONE,
    HANDICAP_IDLE_POLICY,
    HANDICAP_NICE,
    HANDICAP_REAL_TIME, /* the contender has a real-time priority */
    HANDICAP_AFFINITY,  /* a CPU that the thread may not use was idle */
    HANDICAPS,
};

/* Recordings store these bits. */
enum outsider_flag {
    OUTSIDER_AMONG_OTHERS = 1, /* other contenders took much of the CPU too */
    OUTSIDER_INFERRED = 2,     /* it ran at about that time, but was not seen at it */
    OUTSIDER_READS_OUTPUT = 4, /* the wait was on standard output */
    OUTSIDER_HOLDS_LOCK = 8,   /* the wait was for a lock on a file */
    OUTSIDER_IS_DISPLAY = 16,  /* the peer is an X server or a Wayland compositor */
    OUTSIDER_IS_RECORDER = 32, /* the contender is the judder that made the recording */
};

/* A zeroed one is nobody. */
struct outsider {
    uint8_t kind;     /* an enum outsider_kind */
    uint8_t handicap; /* an enum handicap */
    uint8_t flags;    /* enum outsider_flag */
    uint32_t id;      /* of the process or thread; 0 if it has none, or if several had the name */
    const char *name; /* of the process, thread or cgroup; or null */
};

static inline bool outsider_is_peer(const struct outsider *outsider) {
    return outsider->kind >= OUTSIDER_PEER && outsider->kind <= OUTSIDER_PEER_ON_DISK;
}

/* The EVENT_CONTENDER or EVENT_PEER, which lacks its times and its thread. */
struct event outsider_to_event(const struct outsider *outsider);

/* Nobody for a null event, or for a kind that only a newer judder knows. */
struct outsider outsider_of(const struct event *event);

const char *outsider_key(enum outsider_kind kind);
const char *handicap_key(enum handicap handicap);

/* Its name, or a noun for one that is no process or thread. */
const char *outsider_label(const struct outsider *outsider);
