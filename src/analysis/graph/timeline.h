/* The recent events of all recorded processes, by thread and in time order. */
#pragma once

#include "base/array.h"
#include "model/entry.h"

typedef ARRAY(struct event) event_array;

struct thread_name {
    int64_t since_ns;
    const char *name;
};

struct thread_events {
    uint32_t serial, tid;
    const char *routine; /* null if not known */
    int64_t ended_ns;    /* 0 while it lives */
    struct priority priority;
    uint32_t roles;
    bool makes_sound;
    ARRAY(struct thread_name) names;
    event_array by_type[EVENT_TYPES]; /* each in order of their ends */
};

/* One process. A zeroed one is empty. */
struct timeline {
    uint32_t id, pid;
    const char *name;
    bool ended;
    struct map threads; /* by serial number */
    event_array releases, stops, pauses, gpu_work, gpu_submits;
    size_t event_count;
    bool unsorted;
};

/* A zeroed one is empty. */
struct timelines {
    struct map by_process;
    bool unsorted;
};

/* Threads with one name and one start routine, in one process. Reports add them up. */
struct thread_group {
    const char *name;
    const char *routine;    /* null for the main thread, or if not known */
    bool name_is_inherited; /* the program never named the thread */
    bool makes_sound;
    const char *other_process; /* the process's name, if that is not the process that the report is about; or null */
};

/* Takes the entries about processes, threads and events, and ignores the others. */
void timelines_add(struct timelines *timelines, const struct entry *entry);

/* `thread` is a thread_key. One that is not known is left alone. */
void timelines_note_sound_thread(struct timelines *timelines, uint64_t thread);

/* Must come between adding events and looking them up. */
void timelines_sort(struct timelines *timelines);

/* These two return null if nothing is known. `thread` is a thread_key. */
struct timeline *timelines_find(const struct timelines *timelines, uint32_t process);
const struct thread_events *timelines_thread(const struct timelines *timelines, uint64_t thread);

/* With the names of that time, as seen from `own_process`. */
struct thread_group timelines_thread_group(const struct timelines *timelines, uint64_t thread, int64_t time_ns,
                                           uint32_t own_process);

void timelines_remove_thread(struct timelines *timelines, uint64_t thread);
void timelines_remove(struct timelines *timelines, uint32_t process);
void timelines_free(struct timelines *timelines);

/* Null if it is not known. */
const struct thread_events *timeline_main_thread(const struct timeline *timeline);

/* Forgets what ended before `time_ns`. */
void timeline_forget(struct timeline *timeline, int64_t time_ns);

void events_sort(event_array *events);

/* The index of the first event that ends after `time_ns`, or the count. */
size_t first_ending_after(const event_array *events, int64_t time_ns);

static inline uint64_t event_thread(const struct event *event) {
    return thread_key(event->process, event->thread);
}

static inline uint64_t thread_group_key(const struct thread_group *group) {
    return hash_mix(hash_mix((uintptr_t)group->name, (uintptr_t)group->routine), (uintptr_t)group->other_process);
}

/* "loader"; "game/worker_main" for a thread that has only its process's name; "server:loader" in another process;
 * "game/(sound)" for a sound thread whose routine has no name either. The caller frees the result. */
char *thread_group_label(const struct thread_group *group);
