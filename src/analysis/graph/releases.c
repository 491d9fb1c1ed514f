#include "analysis/graph/releases.h"

#include "base/memory.h"
#include "base/search.h"
#include "base/units.h"

/* A thread may have been woken a little before the span began, and get its CPU only after. */
static const int64_t EARLY_RELEASE_NS = 50 * MILLISECOND;

enum { ALL_PROCESSES = 0 };

typedef ARRAY(const struct event *) release_index;

static int by_object_and_time(const void *a, const void *b) {
    const struct event *first = *(const struct event *const *)a;
    const struct event *second = *(const struct event *const *)b;
    int order = COMPARE(first->sync_object, second->sync_object);
    order = order ? order : COMPARE(first->end_ns, second->end_ns);
    order = order ? order : COMPARE(first->process, second->process);
    return order ? order : COMPARE(first, second);
}

static void gather(release_index *index, const struct timeline *timeline, const struct thread_states *span,
                   bool shared) {
    const event_array *all = &timeline->releases;
    int64_t from_ns = span->start_ns - min_ns(EARLY_RELEASE_NS, span->end_ns - span->start_ns);
    for (size_t at = first_ending_after(all, from_ns); at < all->count && all->items[at].end_ns <= span->end_ns; at++)
        if (!(all->items[at].sync_object & JD_OBJECT_SHARED) != shared)
            ARRAY_PUSH(*index, &all->items[at]);
}

static const release_index *index_of(struct releases *releases, const struct thread_states *span, uint32_t process) {
    release_index *index = map_get_pointer(&releases->by_process, process);
    if (index)
        return index;
    index = allocate(sizeof *index);
    map_put_pointer(&releases->by_process, process, index);
    if (process == ALL_PROCESSES) {
        MAP_EACH (entry, span->timelines->by_process)
            gather(index, map_entry_pointer(entry), span, true);
    } else {
        gather(index, timelines_find(span->timelines, process), span, false);
    }
    ARRAY_SORT(*index, by_object_and_time);
    return index;
}

/* In the order of a release_index. */
static bool is_no_later(const struct event *release, uint64_t sync_object, int64_t time_ns) {
    return release->sync_object < sync_object || (release->sync_object == sync_object && release->end_ns <= time_ns);
}

const struct event *last_release(struct releases *releases, const struct thread_states *span, uint64_t sync_object,
                                 uint64_t waiter, int64_t from_ns, int64_t until_ns) {
    if (!sync_object)
        return NULL;
    const release_index *index =
        index_of(releases, span, sync_object & JD_OBJECT_SHARED ? ALL_PROCESSES : process_of(waiter));
    size_t place = PARTITION_POINT(at, index->count, is_no_later(index->items[at], sync_object, until_ns));
    while (place-- && index->items[place]->sync_object == sync_object && index->items[place]->end_ns >= from_ns)
        if (event_thread(index->items[place]) != waiter)
            return index->items[place];
    return NULL;
}

void releases_free(struct releases *releases) {
    MAP_EACH (entry, releases->by_process) {
        release_index *index = map_entry_pointer(entry);
        ARRAY_FREE(*index);
        free(index);
    }
    map_free(&releases->by_process);
}
