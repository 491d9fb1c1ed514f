#include "analysis/cause/path_sum.h"

#include "base/units.h"
#include "model/declared.h"

bool path_request_holds(const struct path_request *request, uint64_t number, enum frame_class class) {
    if (!range_holds(request->range, number) || class == FRAME_LOST)
        return false;
    return request->choice == CHOOSE_LATE      ? class >= FRAME_LATE
           : request->choice == CHOOSE_ON_TIME ? class == FRAME_ON_TIME
                                               : true;
}

static struct path_thread describe_thread(const struct walked_frame *frame, uint64_t key) {
    struct path_thread thread = {.is_declared = serial_of(key) & DECLARED_SERIAL,
                                 .thread_group = thread_group_in(frame, key)};
    const struct thread_events *events = timelines_thread(frame->evidence.timelines, key);
    if (events) {
        uint32_t pid = timelines_find(frame->evidence.timelines, process_of(key))->pid;
        bool is_main = !thread.is_declared && !thread.thread_group.other_process && events->tid && events->tid == pid;
        thread.id = events->tid;
        thread.priority = events->priority;
        thread.roles = events->roles | (is_main ? ROLE_MAIN : 0);
    }
    return thread;
}

/* A job system ends its fibers and makes them anew all the time, so those with one handle and one name are one. */
static size_t place_of_thread(struct path_sum *sum, const struct walked_frame *frame, uint64_t id) {
    struct path_thread thread = describe_thread(frame, id);
    uint64_t key = thread.is_declared ? hash_mix(thread_group_key(&thread.thread_group), thread.id) : id;
    size_t place = map_get(&sum->thread_places, key);
    if (!place) {
        ARRAY_PUSH(sum->threads, thread);
        map_put(&sum->thread_places, key, sum->threads.count);
        return sum->threads.count - 1;
    }
    struct path_thread *known = &sum->threads.items[place - 1];
    thread.roles |= known->roles;
    thread.ns = known->ns;
    *known = thread;
    return place - 1;
}

static void add_total(path_total_array *totals, struct map *places, struct path_total total) {
    uint64_t key = hash_mix(hash_string(total.kind), total.thread);
    size_t place = map_get(places, key);
    if (place) {
        totals->items[place - 1].ns += total.ns;
        totals->items[place - 1].no_guest_waker_ns += total.no_guest_waker_ns;
    } else {
        ARRAY_PUSH(*totals, total);
        map_put(places, key, totals->count);
    }
}

void path_sum_add(struct path_sum *sum, uint64_t number, const struct walked_frame *frame) {
    size_t place = place_of_thread(sum, frame, frame->evidence.presenter);
    sum->threads.items[place].roles |= ROLE_PRESENTER;
    sum->numbers = (struct frame_range){sum->frames ? sum->numbers.first : number, number};
    sum->frames++;
    ARRAY_EACH (step, frame->path.steps) {
        place = place_of_thread(sum, frame, step->thread);
        const char *kind = kind_label(step->kind, step_state(step));
        int64_t unwoken_ns = step_lacks_guest_waker(step) ? step_ns(step) : 0;
        add_total(&sum->totals, &sum->total_places, (struct path_total){place, kind, step_ns(step), unwoken_ns});
        add_total(&sum->kinds, &sum->kind_places, (struct path_total){0, kind, step_ns(step), unwoken_ns});
        sum->threads.items[place].ns += step_ns(step);
        sum->total_ns += step_ns(step);
    }
}

static int totals_by_time(const void *a, const void *b) {
    const struct path_total *first = a;
    const struct path_total *second = b;
    return first->ns != second->ns           ? COMPARE(second->ns, first->ns)
           : first->thread != second->thread ? COMPARE(first->thread, second->thread)
                                             : strcmp(first->kind, second->kind);
}

void path_sum_sort(struct path_sum *sum) {
    path_total_array order = {0};
    for (size_t index = 0; index < sum->threads.count; index++)
        ARRAY_PUSH(order, (struct path_total){index, "", .ns = sum->threads.items[index].ns});
    ARRAY_SORT(order, totals_by_time);
    __typeof__(sum->threads) sorted = {0};
    struct map new_places = {0};
    ARRAY_EACH (ranked, order) {
        ARRAY_PUSH(sorted, sum->threads.items[ranked->thread]);
        map_put(&new_places, ranked->thread, sorted.count);
    }
    ARRAY_EACH (total, sum->totals)
        total->thread = map_get(&new_places, total->thread) - 1;
    ARRAY_FREE(sum->threads);
    sum->threads = sorted;
    ARRAY_SORT(sum->totals, totals_by_time);
    ARRAY_SORT(sum->kinds, totals_by_time);
    ARRAY_FREE(order);
    map_free(&new_places);
}

void path_sum_free(struct path_sum *sum) {
    ARRAY_FREE(sum->threads);
    ARRAY_FREE(sum->totals);
    ARRAY_FREE(sum->kinds);
    map_free(&sum->thread_places);
    map_free(&sum->total_places);
    map_free(&sum->kind_places);
}
