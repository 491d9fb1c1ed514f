#include "analysis/profile/calls.h"

const char UNCOUNTED_BEFORE_START[] = "on the stack before the start";
const char UNCOUNTED_NOT_INSTRUMENTED[] = "not instrumented";
const char UNCOUNTED_PART[] = "not counted for just this part of the run";
const char UNCOUNTED_THREAD[] = "not counted by thread";

struct tallied_function {
    const struct location *location;
    uint64_t calls;
    const char *uncounted_reason;
};

/* A file may hold any numbers, and JSON's integers are signed. */
static uint64_t add_calls(uint64_t a, uint64_t b) {
    return a < INT64_MAX && b < INT64_MAX - a ? a + b : INT64_MAX;
}

static struct tallied_function *function_in(struct call_tally *tally, const struct location *location) {
    uint64_t key = function_key(location);
    if (!map_get(&tally->places, key)) {
        ARRAY_PUSH(tally->functions, (struct tallied_function){.location = location});
        map_put(&tally->places, key, tally->functions.count);
    }
    return &tally->functions.items[map_get(&tally->places, key) - 1];
}

void call_tally_add(struct call_tally *tally, const struct location *function, uint64_t calls) {
    struct tallied_function *row = function_in(tally, function);
    row->calls = add_calls(row->calls, calls);
}

static void give_calls(struct profile_function *row, const struct tallied_function *tallied) {
    row->uncounted_reason = !tallied                    ? UNCOUNTED_NOT_INSTRUMENTED
                            : tallied->uncounted_reason ? tallied->uncounted_reason
                            : !tallied->calls           ? UNCOUNTED_BEFORE_START
                                                        : NULL;
    row->counted = !row->uncounted_reason;
    row->calls = tallied && row->counted ? tallied->calls : 0;
}

static void join(const struct call_tally *tally, profile_function_array *rows, bool adds_rows) {
    struct map present = {0};
    ARRAY_EACH (row, *rows) {
        uint64_t place = map_get(&tally->places, row->key);
        if (row->location && strcmp(row->name, JD_COUNTING_FUNCTION) != 0)
            give_calls(row, place ? &tally->functions.items[place - 1] : NULL);
        map_put(&present, row->key, 1);
    }
    ARRAY_EACH (function, tally->functions) {
        const struct location *location = function->location;
        uint64_t key = function_key(location);
        if (adds_rows && function->calls && !function->uncounted_reason && !map_get(&present, key))
            ARRAY_PUSH(*rows,
                       (struct profile_function){location->function, location, key, .counted = true, function->calls});
    }
    map_free(&present);
    profile_functions_sort(rows);
}

void call_tally_join(const struct call_tally *tally, profile_function_array *rows) {
    join(tally, rows, true);
}

void call_tally_free(struct call_tally *tally) {
    ARRAY_FREE(tally->functions);
    map_free(&tally->places);
}

static uint64_t rise_to(uint64_t *last, uint64_t now) {
    uint64_t rise = now > *last ? now - *last : 0;
    *last += rise;
    return rise;
}

static struct profile_calls *calls_for(struct profile *profile, const struct calls_entry *entry) {
    uint64_t place = map_get(&profile->state.calls, entry->number);
    if (place || !entry->function)
        return place ? &profile->calls.items[place - 1] : NULL;
    struct spent_entry caller = {.process = entry->process,
                                 .thread = entry->thread,
                                 .routine = entry->routine,
                                 .is_main = entry->is_main,
                                 .pid = entry->pid};
    ARRAY_PUSH(profile->calls,
               (struct profile_calls){entry->function->location,
                                      .thread = entry->any_thread ? NULL : profile_thread_for(profile, &caller)});
    map_put(&profile->state.calls, entry->number, profile->calls.count);
    return &ARRAY_LAST(profile->calls);
}

void profile_add_calls(struct profile *profile, const struct entry *entry, int64_t from_ns, int64_t to_ns) {
    struct profile_calls *calls = calls_for(profile, &entry->calls);
    if (!calls)
        return;
    uint64_t outside = rise_to(&calls->last_outside, entry->calls.outside);
    uint64_t inside = rise_to(&calls->last_inside, entry->calls.inside);
    if (entry->calls.since_ns >= from_ns && entry->time_ns <= to_ns) {
        calls->all = add_calls(calls->all, add_calls(outside, inside));
        calls->inside = add_calls(calls->inside, inside);
    } else if (entry->calls.since_ns < to_ns && entry->time_ns > from_ns) {
        calls->all_is_cut |= outside || inside;
        calls->inside_is_cut |= inside != 0;
    }
}

void profile_join_calls(const struct profile *profile, const struct profile_filter *filter,
                        profile_function_array *rows) {
    struct call_tally tally = {0};
    ARRAY_EACH (calls, profile->calls) {
        uint64_t count = profile->in_regions ? calls->inside : calls->all;
        bool is_cut = profile->in_regions ? calls->inside_is_cut : calls->all_is_cut;
        bool is_others = filter->thread && calls->thread && calls->thread != filter->thread;
        call_tally_add(&tally, calls->function, is_others ? 0 : count);
        if (filter->hitches_only || (is_cut && !is_others))
            function_in(&tally, calls->function)->uncounted_reason = UNCOUNTED_PART;
        else if (filter->thread && !calls->thread && count)
            function_in(&tally, calls->function)->uncounted_reason = UNCOUNTED_THREAD;
    }
    join(&tally, rows, !filter->off_cpu);
    call_tally_free(&tally);
}
