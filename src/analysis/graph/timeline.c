#include "analysis/graph/timeline.h"

#include <string.h>

#include "base/memory.h"
#include "base/search.h"
#include "base/units.h"
#include "model/declared.h"

struct timeline *timelines_find(const struct timelines *timelines, uint32_t process) {
    return map_get_pointer(&timelines->by_process, process);
}

const struct thread_events *timelines_thread(const struct timelines *timelines, uint64_t thread) {
    const struct timeline *timeline = timelines_find(timelines, process_of(thread));
    return timeline ? map_get_pointer(&timeline->threads, serial_of(thread)) : NULL;
}

const struct thread_events *timeline_main_thread(const struct timeline *timeline) {
    MAP_EACH (entry, timeline->threads) {
        const struct thread_events *thread = map_entry_pointer(entry);
        if (thread->tid == timeline->pid && !(thread->serial & DECLARED_SERIAL))
            return thread;
    }
    return NULL;
}

static struct timeline *timeline_for(struct timelines *timelines, uint32_t process) {
    struct timeline *timeline = timelines_find(timelines, process);
    if (!timeline) {
        timeline = allocate(sizeof *timeline);
        timeline->id = process;
        map_put_pointer(&timelines->by_process, process, timeline);
    }
    return timeline;
}

static struct thread_events *thread_for(struct timeline *timeline, uint32_t serial) {
    struct thread_events *thread = map_get_pointer(&timeline->threads, serial);
    if (!thread) {
        thread = allocate(sizeof *thread);
        thread->serial = serial;
        map_put_pointer(&timeline->threads, serial, thread);
    }
    return thread;
}

static void add_event(struct timeline *timeline, const struct event *event) {
    if (event->type >= EVENT_TYPES || event->wait >= JD_WAITS)
        return;
    event_array *events = event->type == EVENT_RELEASE    ? &timeline->releases
                          : event->type == EVENT_STOP     ? &timeline->stops
                          : event->type == EVENT_PAUSE    ? &timeline->pauses
                          : event->type == EVENT_GPU_WORK ? &timeline->gpu_work
                          : event->type == EVENT_GPU_SUBMIT
                              ? &timeline->gpu_submits
                              : &thread_for(timeline, event->thread)->by_type[event->type];
    timeline->unsorted |= events->count && event->end_ns < ARRAY_LAST(*events).end_ns;
    ARRAY_PUSH(*events, *event);
    timeline->event_count++;
}

static void add_thread(struct timeline *timeline, int64_t time_ns, const struct thread_entry *entry) {
    struct thread_events *thread = thread_for(timeline, entry->serial);
    thread->tid = entry->tid;
    thread->roles = entry->roles;
    if (entry->priority.scale < PRIORITY_SCALES)
        thread->priority = entry->priority;
    if (entry->routine)
        thread->routine = entry->routine->location->function;
    if (!thread->names.count || ARRAY_LAST(thread->names).name != entry->name)
        ARRAY_PUSH(thread->names, (struct thread_name){time_ns, entry->name});
}

void timelines_add(struct timelines *timelines, const struct entry *entry) {
    if (entry->type == ENTRY_EVENT || entry->type == ENTRY_PAUSE) {
        struct timeline *timeline = timeline_for(timelines, entry->event.process);
        add_event(timeline, &entry->event);
        timelines->unsorted |= timeline->unsorted;
    } else if (entry->type == ENTRY_THREAD) {
        add_thread(timeline_for(timelines, entry->thread.process), entry->time_ns, &entry->thread);
    } else if (entry->type == ENTRY_THREAD_END) {
        struct timeline *timeline = timeline_for(timelines, entry->thread.process);
        thread_for(timeline, entry->thread.serial)->ended_ns = max_ns(entry->time_ns, 1);
    } else if (entry->type == ENTRY_PROCESS) {
        struct timeline *timeline = timeline_for(timelines, entry->process.id);
        timeline->pid = entry->process.pid;
        timeline->name = entry->process.name;
    } else if (entry->type == ENTRY_PROCESS_END) {
        timeline_for(timelines, entry->process.id)->ended = true;
    }
}

void timelines_note_sound_thread(struct timelines *timelines, uint64_t thread) {
    struct timeline *timeline = timelines_find(timelines, process_of(thread));
    struct thread_events *events = timeline ? map_get_pointer(&timeline->threads, serial_of(thread)) : NULL;
    if (events)
        events->makes_sound = true;
}

static int by_end(const void *a, const void *b) {
    const struct event *first = a;
    const struct event *second = b;
    if (first->end_ns != second->end_ns)
        return COMPARE(first->end_ns, second->end_ns);
    /* Zones that end together, as those do that the watchdog found open, still come from the inside out. */
    if (first->type == EVENT_ZONE && first->zone_depth != second->zone_depth)
        return COMPARE(second->zone_depth, first->zone_depth);
    return COMPARE(first->start_ns, second->start_ns);
}

void events_sort(event_array *events) {
    for (size_t index = 1; index < events->count; index++) {
        if (events->items[index].end_ns < events->items[index - 1].end_ns) {
            ARRAY_SORT(*events, by_end);
            return;
        }
    }
}

static void timeline_sort(struct timeline *timeline) {
    if (!timeline->unsorted)
        return;
    timeline->unsorted = false;
    events_sort(&timeline->releases);
    events_sort(&timeline->stops);
    events_sort(&timeline->pauses);
    events_sort(&timeline->gpu_work);
    events_sort(&timeline->gpu_submits);
    MAP_EACH (entry, timeline->threads) {
        struct thread_events *thread = map_entry_pointer(entry);
        for (size_t type = 0; type < COUNT_OF(thread->by_type); type++)
            events_sort(&thread->by_type[type]);
    }
}

void timelines_sort(struct timelines *timelines) {
    if (!timelines->unsorted)
        return;
    timelines->unsorted = false;
    MAP_EACH (entry, timelines->by_process)
        timeline_sort(map_entry_pointer(entry));
}

size_t first_ending_after(const event_array *events, int64_t time_ns) {
    return PARTITION_POINT(at, events->count, events->items[at].end_ns <= time_ns);
}

/* Returns how many are left. */
static size_t forget_events(event_array *events, int64_t time_ns) {
    ARRAY_REMOVE(*events, 0, first_ending_after(events, time_ns - 1));
    if (!events->count)
        ARRAY_FREE(*events);
    return events->count;
}

static void free_thread(struct thread_events *thread) {
    for (size_t type = 0; type < COUNT_OF(thread->by_type); type++)
        ARRAY_FREE(thread->by_type[type]);
    ARRAY_FREE(thread->names);
    free(thread);
}

void timeline_forget(struct timeline *timeline, int64_t time_ns) {
    timeline_sort(timeline);
    timeline->event_count = forget_events(&timeline->releases, time_ns) + forget_events(&timeline->stops, time_ns) +
                            forget_events(&timeline->pauses, time_ns) + forget_events(&timeline->gpu_work, time_ns) +
                            forget_events(&timeline->gpu_submits, time_ns);
    ARRAY(struct thread_events *) gone = {0};
    MAP_EACH (entry, timeline->threads) {
        struct thread_events *thread = map_entry_pointer(entry);
        size_t left = 0;
        for (size_t type = 0; type < COUNT_OF(thread->by_type); type++)
            left += forget_events(&thread->by_type[type], time_ns);
        size_t outdated = 0;
        while (outdated + 1 < thread->names.count && thread->names.items[outdated + 1].since_ns < time_ns)
            outdated++;
        ARRAY_REMOVE(thread->names, 0, outdated);
        timeline->event_count += left;
        if (!left && (thread->ended_ns ? thread->ended_ns < time_ns : !thread->names.count))
            ARRAY_PUSH(gone, thread);
    }
    ARRAY_EACH (thread, gone) {
        map_put(&timeline->threads, (*thread)->serial, 0);
        free_thread(*thread);
    }
    ARRAY_FREE(gone);
}

static void free_timeline(struct timeline *timeline) {
    MAP_EACH (entry, timeline->threads)
        free_thread(map_entry_pointer(entry));
    map_free(&timeline->threads);
    ARRAY_FREE(timeline->releases);
    ARRAY_FREE(timeline->stops);
    ARRAY_FREE(timeline->pauses);
    ARRAY_FREE(timeline->gpu_work);
    ARRAY_FREE(timeline->gpu_submits);
    free(timeline);
}

void timelines_remove_thread(struct timelines *timelines, uint64_t thread) {
    struct timeline *timeline = timelines_find(timelines, process_of(thread));
    struct thread_events *events = map_get_pointer(&timeline->threads, serial_of(thread));
    for (size_t type = 0; type < EVENT_TYPES; type++)
        timeline->event_count -= events->by_type[type].count;
    map_put(&timeline->threads, serial_of(thread), 0);
    free_thread(events);
}

void timelines_remove(struct timelines *timelines, uint32_t process) {
    free_timeline(timelines_find(timelines, process));
    map_put(&timelines->by_process, process, 0);
}

void timelines_free(struct timelines *timelines) {
    MAP_EACH (entry, timelines->by_process)
        free_timeline(map_entry_pointer(entry));
    map_free(&timelines->by_process);
}

/* Null for a thread with no name. */
static const char *name_at(const struct thread_events *thread, int64_t time_ns) {
    if (!thread || !thread->names.count)
        return NULL;
    size_t newest = thread->names.count - 1;
    while (newest && thread->names.items[newest].since_ns > time_ns)
        newest--;
    return thread->names.items[newest].name;
}

struct thread_group timelines_thread_group(const struct timelines *timelines, uint64_t thread, int64_t time_ns,
                                           uint32_t own_process) {
    const struct timeline *timeline = timelines_find(timelines, process_of(thread));
    const struct thread_events *events = timelines_thread(timelines, thread);
    struct thread_group group = {.name = name_at(events, time_ns)};
    if (serial_of(thread) == GPU_SERIAL)
        return (struct thread_group){.name = GPU_TRACK_NAME};
    if (!group.name)
        return (struct thread_group){.name = "(unknown thread)"};
    if (events->tid != timeline->pid) {
        group.routine = events->routine;
        group.makes_sound = events->makes_sound;
        group.name_is_inherited = group.name == timeline->name;
    }
    /* As in ps, a process goes by the name of its main thread, which a server often changes after a fork. */
    if (timeline->id != own_process) {
        const char *renamed = name_at(timeline_main_thread(timeline), time_ns);
        group.other_process = renamed ? renamed : timeline->name;
    }
    return group;
}

char *thread_group_label(const struct thread_group *group) {
    bool has_prefix = group->other_process && group->other_process != group->name;
    const char *routine = !group->name_is_inherited ? "" : group->routine ? group->routine : "thread";
    if (group->makes_sound && strstr(routine, "+0x"))
        routine = "(sound)";
    /* The kernel cuts a name at 15 bytes, which may be just after a space. */
    int length = (int)strlen(group->name);
    length -= length > 1 && group->name[length - 1] == ' ';
    return format_string("%s%s%.*s%s%s", has_prefix ? group->other_process : "", has_prefix ? ":" : "", length,
                         group->name, routine[0] ? "/" : "", routine);
}
