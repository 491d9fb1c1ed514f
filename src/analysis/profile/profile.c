#include "analysis/profile/profile.h"

#include "base/memory.h"
#include "base/units.h"

/* A file may hold any numbers, so sums stop short of overflowing. */
static int64_t add_ns(int64_t a, int64_t b) {
    return min_ns(a + b, TIME_MAX);
}

static void add_frames(struct slice_frames *sum, struct slice_frames more) {
    sum->on_time += more.on_time;
    sum->hitches += more.hitches;
}

static bool is_wanted(const struct profile *profile, const struct entry *entry, int64_t from_ns, int64_t to_ns) {
    int64_t start_ns = entry->slice.start_ns;
    int64_t overlap_ns = min_ns(entry->time_ns, to_ns) - max_ns(start_ns, from_ns);
    if (entry->slice.repeated) /* news only at the start of the file, and it cannot be cut at a time */
        return !profile->state.has_slice && from_ns <= start_ns && entry->time_ns <= to_ns;
    return overlap_ns >= min_ns(entry->time_ns - start_ns, to_ns - from_ns) / 2;
}

static void add_slice(struct profile *profile, const struct entry *entry, int64_t from_ns, int64_t to_ns) {
    const struct slice_entry *slice = &entry->slice;
    profile->state.takes_slice = is_wanted(profile, entry, from_ns, to_ns);
    profile->state.has_slice = true;
    profile->state.slice_end_ns = entry->time_ns;
    profile->state.slice_is_repeated = slice->repeated;
    profile->in_regions |= slice->has_regions;
    if (!profile->state.takes_slice)
        return;
    profile->start_ns = profile->end_ns ? min_ns(profile->start_ns, slice->start_ns) : slice->start_ns;
    profile->end_ns = max_ns(profile->end_ns, entry->time_ns);
    profile->wall_ns = add_ns(profile->wall_ns, entry->time_ns - slice->start_ns);
    profile->state.regions_ns = add_ns(profile->state.regions_ns, slice->regions_ns);
    add_frames(&profile->frames, slice->frames);
    add_frames(&profile->state.region_frames, slice->region_frames);
}

const struct profile_thread *profile_thread_for(struct profile *profile, const struct spent_entry *spent) {
    struct thread_group thread_group = {spent->thread,
                                        spent->routine && !spent->is_main ? spent->routine->location->function : NULL,
                                        .name_is_inherited = !spent->is_main && spent->thread == spent->process};
    uint64_t key = hash_mix(hash_mix(thread_group_key(&thread_group), (uintptr_t)spent->process),
                            (uint64_t)spent->pid << 1 | thread_group.name_is_inherited);
    struct profile_thread *thread = map_get_pointer(&profile->state.threads, key);
    if (!thread) {
        thread = allocate(sizeof *thread);
        *thread = (struct profile_thread){spent->process, thread_group, .pid = spent->pid};
        map_put_pointer(&profile->state.threads, key, thread);
        ARRAY_PUSH(profile->threads, thread);
    }
    thread->several_threads |= spent->several_threads;
    return thread;
}

/* The cost of counting calls stands by itself, and so is in no function's total. */
static const struct stack *without_counting(const struct stack *stack) {
    static const struct location PLACE = {JD_COUNTING_FUNCTION, "", "", "", .address = 0};
    static const struct stack COUNTING = {NULL, &PLACE, 1, false};
    return is_counting_calls(stack) ? &COUNTING : stack;
}

static void add_spent(struct profile *profile, const struct spent_entry *spent) {
    if (spent->activity >= ACTIVITIES)
        return;
    struct profile_stack added = {without_counting(spent->stack),
                                  profile_thread_for(profile, spent),
                                  .during = spent->during < DURINGS ? spent->during : DURING_OTHER,
                                  .activity = spent->activity,
                                  .wait = spent->wait < JD_WAITS ? spent->wait : JD_WAIT_NONE,
                                  .in_region = spent->in_region};
    uint64_t kind = (uint64_t)added.wait << 24 | added.activity << 16 | added.during << 8 | added.in_region;
    uint64_t key = hash_mix(hash_mix((uintptr_t)added.stack, (uintptr_t)added.thread), kind);
    if (!map_get(&profile->state.stacks, key)) {
        ARRAY_PUSH(profile->stacks, added);
        map_put(&profile->state.stacks, key, profile->stacks.count);
    }
    struct profile_stack *stack = &profile->stacks.items[map_get(&profile->state.stacks, key) - 1];
    stack->ns = add_ns(stack->ns, spent->ns);
    stack->samples += spent->samples;
}

void profile_add(struct profile *profile, const struct entry *entry, int64_t from_ns, int64_t to_ns) {
    /* The slice that a row belongs to may have been in a damaged chunk. */
    if (entry->type == ENTRY_SLICE)
        add_slice(profile, entry, from_ns, to_ns);
    else if (profile->state.takes_slice && entry->time_ns == profile->state.slice_end_ns &&
             entry->spent.repeated == profile->state.slice_is_repeated)
        add_spent(profile, &entry->spent);
}

struct ranked_thread {
    struct profile_thread *thread;
    int64_t cpu_ns;
    size_t place;
};

static int by_cpu_time(const void *a, const void *b) {
    const struct ranked_thread *first = a;
    const struct ranked_thread *second = b;
    return first->cpu_ns != second->cpu_ns ? COMPARE(second->cpu_ns, first->cpu_ns)
                                           : COMPARE(first->place, second->place);
}

static void rank_threads(struct profile *profile) {
    struct map cpu_ns = {0};
    ARRAY_EACH (stack, profile->stacks) {
        int64_t before_ns = (int64_t)map_get(&cpu_ns, (uintptr_t)stack->thread);
        if (stack->activity == ACTIVITY_CPU)
            map_put(&cpu_ns, (uintptr_t)stack->thread, (uint64_t)add_ns(before_ns, stack->ns));
    }
    ARRAY(struct ranked_thread) ranks = {0};
    ARRAY_EACH (thread, profile->threads)
        ARRAY_PUSH(ranks, (struct ranked_thread){*thread, (int64_t)map_get(&cpu_ns, (uintptr_t)*thread), ranks.count});
    ARRAY_SORT(ranks, by_cpu_time);
    for (size_t index = 0; index < ranks.count; index++)
        profile->threads.items[index] = ranks.items[index].thread;
    ARRAY_FREE(ranks);
    map_free(&cpu_ns);
}

void profile_finish(struct profile *profile) {
    if (profile->in_regions) {
        size_t kept = 0;
        ARRAY_EACH (stack, profile->stacks)
            if (stack->in_region)
                profile->stacks.items[kept++] = *stack;
        profile->stacks.count = kept;
        profile->frames = profile->state.region_frames;
        profile->wall_ns = profile->state.regions_ns;
    }
    rank_threads(profile);
    map_free(&profile->state.stacks);
    map_free(&profile->state.threads);
    map_free(&profile->state.calls);
}

void profile_free(struct profile *profile) {
    ARRAY_EACH (thread, profile->threads)
        free(*thread);
    ARRAY_FREE(profile->threads);
    ARRAY_FREE(profile->stacks);
    ARRAY_FREE(profile->calls);
    map_free(&profile->state.stacks);
    map_free(&profile->state.threads);
    map_free(&profile->state.calls);
}

bool profile_filter_holds(const struct profile_filter *filter, const struct profile_stack *stack) {
    return filter->off_cpu == (stack->activity != ACTIVITY_CPU) &&
           (!filter->hitches_only || stack->during == DURING_HITCH) &&
           (!filter->thread || stack->thread == filter->thread);
}

void profile_amount_add(struct profile_amount *amount, const struct profile_stack *stack) {
    amount->ns = add_ns(amount->ns, stack->ns);
    amount->hitch_ns = add_ns(amount->hitch_ns, stack->during == DURING_HITCH ? stack->ns : 0);
    amount->on_time_ns = add_ns(amount->on_time_ns, stack->during == DURING_ON_TIME ? stack->ns : 0);
    amount->samples += stack->samples;
}

struct profile_sum profile_sum(const struct profile *profile, const struct profile_filter *filter) {
    struct profile_sum sum = {0};
    ARRAY_EACH (stack, profile->stacks) {
        if (!profile_filter_holds(filter, stack))
            continue;
        profile_amount_add(&sum.all, stack);
        if (!stack->stack || stack->stack->incomplete)
            profile_amount_add(stack->stack ? &sum.incomplete : &sum.stackless, stack);
    }
    return sum;
}

double profile_sample_hz(const struct profile *profile) {
    struct profile_sum sum = profile_sum(profile, &(struct profile_filter){0});
    int64_t sampled_ns = sum.all.ns - sum.stackless.ns;
    return sampled_ns > 0 ? (double)(sum.all.samples - sum.stackless.samples) / to_seconds(sampled_ns) : 0;
}

static int64_t mean_ns(int64_t ns, uint64_t frames) {
    return frames ? (int64_t)((uint64_t)ns / frames) : 0;
}

int64_t profile_excess_ns(const struct profile *profile, const struct profile_amount *amount) {
    return mean_ns(amount->hitch_ns, profile->frames.hitches) - mean_ns(amount->on_time_ns, profile->frames.on_time);
}

const char *profile_stack_label(const struct profile_stack *stack) {
    if (stack->activity == ACTIVITY_CPU)
        return stack->stack ? NULL : "[no stack]";
    if (stack->activity == ACTIVITY_RUNNABLE)
        return "[waiting for a CPU]";
    return wait_words(stack->wait)->profile_name;
}
