#include "analysis/graph/timeline.h"

#include "base/memory.h"
#include "base/units.h"

const struct thread_line *timeline_thread(const struct timeline *timeline, uint32_t serial) {
    return map_get_pointer(&timeline->threads, serial);
}

static struct thread_line *thread_for(struct timeline *timeline, uint32_t serial) {
    struct thread_line *thread = map_get_pointer(&timeline->threads, serial);
    if (!thread) {
        thread = allocate(sizeof *thread);
        thread->serial = serial;
        map_put_pointer(&timeline->threads, serial, thread);
    }
    return thread;
}

void timeline_add_event(struct timeline *timeline, const struct event *event) {
    if (event->type >= EVENT_TYPES || event->wait >= JD_WAITS)
        return;
    event_array *events = event->type == EVENT_RELEASE ? &timeline->releases
                          : event->type == EVENT_STOP  ? &timeline->stops
                          : event->type == EVENT_PAUSE ? &timeline->pauses
                                                       : &thread_for(timeline, event->thread)->events[event->type];
    timeline->unsorted |= events->count && event->end_ns < ARRAY_LAST(*events).end_ns;
    ARRAY_PUSH(*events, *event);
    timeline->event_count++;
}

void timeline_add_thread(struct timeline *timeline, int64_t time_ns, const struct thread_entry *entry) {
    struct thread_line *thread = thread_for(timeline, entry->serial);
    thread->tid = entry->tid;
    thread->roles = entry->roles;
    if (entry->priority.scale < PRIORITY_SCALES)
        thread->priority = entry->priority;
    if (entry->routine)
        thread->routine = entry->routine->location->function;
    if (!thread->names.count || ARRAY_LAST(thread->names).name != entry->name)
        ARRAY_PUSH(thread->names, (struct thread_name){time_ns, entry->name});
}

void timeline_end_thread(struct timeline *timeline, int64_t time_ns, uint32_t serial) {
    thread_for(timeline, serial)->ended_ns = max_ns(time_ns, 1);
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

static void sort_events(event_array *events) {
    for (size_t index = 1; index < events->count; index++) {
        if (events->items[index].end_ns < events->items[index - 1].end_ns) {
            ARRAY_SORT(*events, by_end);
            return;
        }
    }
}

void timeline_sort(struct timeline *timeline) {
    if (!timeline->unsorted)
        return;
    timeline->unsorted = false;
    sort_events(&timeline->releases);
    sort_events(&timeline->stops);
    sort_events(&timeline->pauses);
    MAP_EACH (entry, timeline->threads) {
        struct thread_line *thread = map_entry_pointer(entry);
        for (size_t type = 0; type < COUNT_OF(thread->events); type++)
            sort_events(&thread->events[type]);
    }
}

size_t first_ending_after(const event_array *events, int64_t time_ns) {
    size_t low = 0;
    size_t high = events->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (events->items[middle].end_ns > time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Returns how many are left. */
static size_t forget_events(event_array *events, int64_t time_ns) {
    ARRAY_REMOVE(*events, 0, first_ending_after(events, time_ns - 1));
    if (!events->count)
        ARRAY_FREE(*events);
    return events->count;
}

static void free_thread(struct thread_line *thread) {
    for (size_t type = 0; type < COUNT_OF(thread->events); type++)
        ARRAY_FREE(thread->events[type]);
    ARRAY_FREE(thread->names);
    free(thread);
}

void timeline_forget(struct timeline *timeline, int64_t time_ns) {
    timeline_sort(timeline);
    timeline->event_count = forget_events(&timeline->releases, time_ns) + forget_events(&timeline->stops, time_ns) +
                            forget_events(&timeline->pauses, time_ns);
    ARRAY(struct thread_line *) gone = {0};
    MAP_EACH (entry, timeline->threads) {
        struct thread_line *thread = map_entry_pointer(entry);
        size_t left = 0;
        for (size_t type = 0; type < COUNT_OF(thread->events); type++)
            left += forget_events(&thread->events[type], time_ns);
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

void timeline_free(struct timeline *timeline) {
    MAP_EACH (entry, timeline->threads)
        free_thread(map_entry_pointer(entry));
    map_free(&timeline->threads);
    ARRAY_FREE(timeline->releases);
    ARRAY_FREE(timeline->stops);
    ARRAY_FREE(timeline->pauses);
    timeline->event_count = 0;
}

struct thread_group timeline_thread_group(const struct timeline *timeline, uint32_t serial, int64_t time_ns) {
    const struct thread_line *thread = timeline_thread(timeline, serial);
    if (!thread || !thread->names.count)
        return (struct thread_group){.name = "(unknown thread)"};
    size_t newest = thread->names.count - 1;
    while (newest && thread->names.items[newest].since_ns > time_ns)
        newest--;
    const char *name = thread->names.items[newest].name;
    bool is_main = thread->tid == timeline->pid;
    return (struct thread_group){name, is_main ? NULL : thread->routine, !is_main && name == timeline->name};
}

char *thread_group_label(const struct thread_group *group) {
    if (!group->name_is_inherited)
        return copy_string(group->name);
    return format_string("%s/%s", group->name, group->routine ? group->routine : "thread");
}
