/* The recent events of one process, by thread and in time order. */
#pragma once

#include "base/array.h"
#include "model/entry.h"

typedef ARRAY(struct event) event_array;

struct thread_name {
    int64_t since_ns;
    const char *name;
};

struct thread_line {
    uint32_t serial, tid;
    const char *routine; /* null if not known */
    int64_t ended_ns;    /* 0 while it lives */
    struct priority priority;
    uint32_t roles;
    ARRAY(struct thread_name) names;
    event_array events[EVENT_TYPES]; /* by type, each in order of their ends */
};

/* A zeroed one is empty. */
struct timeline {
    uint32_t pid;
    const char *name;
    struct map threads; /* by serial number */
    event_array releases, stops, pauses;
    size_t event_count;
    bool unsorted;
};

/* Who a part of a frame belongs to. Threads with one name and one start routine are one thread group. */
struct thread_group {
    const char *name;
    const char *routine; /* null for the main thread, or if not known */
    bool name_is_inherited;
};

void timeline_add_event(struct timeline *timeline, const struct event *event);
void timeline_add_thread(struct timeline *timeline, int64_t time_ns, const struct thread_entry *thread);
void timeline_end_thread(struct timeline *timeline, int64_t time_ns, uint32_t serial);

/* Must come between adding events and looking them up. */
void timeline_sort(struct timeline *timeline);

/* Forgets what ended before `time_ns`. */
void timeline_forget(struct timeline *timeline, int64_t time_ns);
void timeline_free(struct timeline *timeline);

/* Null if nothing is known of it. */
const struct thread_line *timeline_thread(const struct timeline *timeline, uint32_t serial);

/* With the name that the thread had at that time. */
struct thread_group timeline_thread_group(const struct timeline *timeline, uint32_t serial, int64_t time_ns);

/* The index of the first event that ends after `time_ns`, or the count. */
size_t first_ending_after(const event_array *events, int64_t time_ns);

static inline uint64_t thread_group_key(const struct thread_group *thread_group) {
    return hash_mix((uintptr_t)thread_group->name, (uintptr_t)thread_group->routine);
}

/* "loader", or "game/worker_main" for a thread that has only its process's name. The caller frees the result. */
char *thread_group_label(const struct thread_group *group);
