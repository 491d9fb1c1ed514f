/* The kinds of wait, and all that judder knows about each. The agent, the recorder and the reports all read this table.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What ends a wait. This decides how its time is reported when no waking thread is known. */
enum jd_wait_class {
    JD_ENDED_BY_UNKNOWN,
    JD_ENDED_BY_UNLOCK, /* a thread gives up a lock; that thread matters only while the wait lasts */
    JD_ENDED_BY_THREAD, /* a thread signals; all that it did to get there matters */
    JD_ENDED_BY_TIMER,
    JD_ENDED_BY_IO,     /* a file, a device, or whoever is at the other end of a pipe or socket */
    JD_ENDED_BY_EXIT,   /* of another process */
    JD_ENDED_BY_DRIVER, /* the graphics driver; such a wait encloses whatever else the driver waits for */
};

/* How the agent's handling of a wait differs from the usual. */
enum jd_wait_trait {
    JD_TRAIT_NONE,
    JD_TRAIT_IDLE,      /* an event loop waits for input this way, so the time is idle time */
    JD_TRAIT_UNCOUNTED, /* the wrapper of the release needs no count of waiters to tell whether to record it */
    JD_TRAIT_REPEATS,   /* one wait is a series of calls, so even a very short call is recorded: it may be the last */
};

/* Recordings store each row's number, so new rows go last. The columns are: the identifier, the class, the trait, the
 * name in JSON, the row's name in a profile, the noun in a sentence, and for I/O the verb that comes before the file.
 */
// clang-format off
#define JD_WAIT_TABLE(ROW)                                                                                                    \
    ROW(NONE,        UNKNOWN, NONE,      "unknown",          "[unseen wait]",      "a system call",        "was blocked on")  \
    ROW(MUTEX,       UNLOCK,  UNCOUNTED, "mutex",            "[mutex]",            "a mutex",              "")                \
    ROW(RWLOCK,      UNLOCK,  NONE,      "rwlock",           "[rwlock]",           "a read-write lock",    "")                \
    ROW(CONDITION,   THREAD,  NONE,      "condition",        "[condition]",        "a condition",          "")                \
    ROW(SEMAPHORE,   THREAD,  NONE,      "semaphore",        "[semaphore]",        "a semaphore",          "")                \
    ROW(BARRIER,     THREAD,  NONE,      "barrier",          "[barrier]",          "a barrier",            "")                \
    ROW(FUTEX,       THREAD,  UNCOUNTED, "futex",            "[futex]",            "a futex",              "")                \
    ROW(JOIN,        THREAD,  NONE,      "join",             "[join]",             "a join",               "")                \
    /* From pthread_create to the new thread's first instruction. */                                                          \
    ROW(START,       THREAD,  NONE,      "start",            "[thread start]",     "its start",            "")                \
    ROW(SLEEP,       TIMER,   NONE,      "sleep",            "[sleep]",            "a sleep",              "")                \
    ROW(READ,        IO,      NONE,      "read",             "[read]",             "a read",               "waited to read")  \
    ROW(WRITE,       IO,      NONE,      "write",            "[write]",            "a write",              "waited to write") \
    ROW(POLL,        IO,      IDLE,      "poll",             "[poll]",             "a poll",               "waited for")      \
    ROW(SYNC,        IO,      NONE,      "fsync",            "[fsync]",            "an fsync",             "synced")          \
    /* Any other system call. */                                                                                              \
    ROW(CALL,        IO,      NONE,      "system call",      "[system call]",      "a system call",        "was blocked on")  \
    ROW(CHILD,       EXIT,    NONE,      "child",            "[child]",            "another process",      "")                \
    ROW(PRESENT,     DRIVER,  NONE,      "present",          "[present]",          "the present",          "")                \
    ROW(ACQUIRE,     DRIVER,  NONE,      "acquire",          "[acquire]",          "the next image",       "")                \
    ROW(FENCE,       DRIVER,  NONE,      "fence",            "[fence]",            "a GPU fence",          "")                \
    /* For the lock that lets one thread run a script. */                                                                     \
    ROW(INTERPRETER, UNLOCK,  REPEATS,   "interpreter lock", "[interpreter lock]", "the interpreter lock", "")                \
    /* A thread spins, yields or naps until another finishes. Only the analysis finds these. */                               \
    ROW(SPIN,        THREAD,  NONE,      "spin",             "[spin]",             "a spin loop",          "")                \
    ROW(YIELD,       THREAD,  NONE,      "yield",            "[yield]",            "a yield loop",         "")                \
    ROW(POLLING,     THREAD,  NONE,      "polling",          "[polling]",          "a polling loop",       "")                \
    /* For the kernel's lock on a process's mappings. Only the recorder sees these. */                                        \
    ROW(ADDRESS_SPACE, UNLOCK, NONE, "address space lock", "[address space lock]", "the address space's lock",                \
        "waited on the address space's lock for")                                                                             \
    /* The kernel puts a thread to sleep for an atomic operation across two cache lines. */                                   \
    ROW(SPLIT_LOCK, IO, NONE, "split lock", "[split-lock penalty]", "the kernel's penalty for a split lock", "")                 \
    /* Under Wine: from a request to its reply; and for an event, a semaphore, a mutex, a thread or the like. */              \
    ROW(WINESERVER, IO, UNCOUNTED, "wineserver", "[wineserver]", "a request to wineserver", "waited for")                     \
    ROW(WINDOWS_OBJECT, THREAD, UNCOUNTED, "windows object", "[Windows object]", "a Windows object", "waited for")            \
    /* The analysis tells by the stack whether the first of these is one of the others, or a condition. */                    \
    ROW(WINDOWS_LOCK, UNLOCK, UNCOUNTED, "windows lock", "[Windows lock]", "a Windows lock or condition", "")                 \
    ROW(CRITICAL_SECTION, UNLOCK, NONE, "critical section", "[critical section]", "a critical section", "")                   \
    ROW(SRW_LOCK, UNLOCK, NONE, "srw lock", "[SRW lock]", "an SRW lock", "")
// clang-format on

#define JD_WAIT_IDENTIFIER(id, ...) JD_WAIT_##id,
enum jd_wait { JD_WAIT_TABLE(JD_WAIT_IDENTIFIER) JD_WAITS };

#define JD_WAIT_CLASS(id, class, ...) JD_ENDED_BY_##class,
static inline enum jd_wait_class jd_wait_class_of(uint32_t wait) {
    static const uint8_t CLASSES[JD_WAITS] = {JD_WAIT_TABLE(JD_WAIT_CLASS)};
    return wait < JD_WAITS ? CLASSES[wait] : JD_ENDED_BY_UNKNOWN;
}

#define JD_WAIT_TRAIT(id, class, trait, ...) JD_TRAIT_##trait,
static inline bool jd_wait_has(enum jd_wait wait, enum jd_wait_trait trait) {
    static const uint8_t TRAITS[JD_WAITS] = {JD_WAIT_TABLE(JD_WAIT_TRAIT)};
    return wait < JD_WAITS && TRAITS[wait] == trait;
}

static inline bool jd_wait_is_in_driver(uint32_t wait) {
    return jd_wait_class_of(wait) == JD_ENDED_BY_DRIVER;
}
