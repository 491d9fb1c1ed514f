#include "analysis/cause/costs.h"

#include <math.h>

#include "base/units.h"

/* A cost stops at 11 days. Squares are of microseconds, and stop at a second, so that sums of them fit. */
static const uint64_t MAX_COST_NS = UINT64_C(1000000000000000);
static const uint64_t MAX_SQUARED_US = 1000000;

int64_t attributed_total_ns(const attributed_array *times) {
    int64_t ns = 0;
    ARRAY_EACH (time, *times)
        ns += time->ns;
    return ns;
}

static bool has_sampled_stack(const struct step *step) {
    const struct state_interval *interval = step->interval;
    return (step->kind == KIND_CPU || step->kind == KIND_FAULTS) && interval && interval->activity == ACTIVITY_CPU &&
           !interval->enclosing_call && !interval->state;
}

/* A sample stands for one period, unless it comes after much longer, as at the end of a long system call. */
static int64_t weight_of(const struct event *sample, int64_t period_ns) {
    int64_t ns = (int64_t)((sample->cpu_ns + sample->kernel_ns) % (uint64_t)TIME_MAX);
    return ns >= period_ns * 5 / 2 ? ns : period_ns;
}

/* Adds the thread's CPU samples in the frame, by role and stack. */
static void add_samples(struct map *sample_ns, const struct walked_frame *frame, uint64_t thread, int64_t period_ns) {
    const struct frame_evidence *evidence = &frame->evidence;
    const event_array *samples = &timelines_thread(evidence->timelines, thread)->by_type[EVENT_SAMPLE];
    uint64_t role = role_in(frame, thread);
    for (size_t index = first_ending_after(samples, evidence->start_ns);
         index < samples->count && samples->items[index].end_ns <= evidence->end_ns; index++) {
        const struct event *sample = &samples->items[index];
        uint64_t key = hash_mix(role, (uintptr_t)sample->stack);
        if (sample->wait == JD_WAIT_NONE)
            map_put(sample_ns, key,
                    (uint64_t)min_ns((int64_t)map_get(sample_ns, key) + weight_of(sample, period_ns), TIME_MAX));
    }
}

weighted_stack_array weigh_stacks(const attributed_array *times, const struct walked_frame *frame,
                                  int64_t sample_period_ns) {
    weighted_stack_array stacks = {0};
    struct map places = {0}, sampled_threads = {0}, sample_ns = {0};
    ARRAY_EACH (time, *times) {
        const struct step *step = time->step;
        struct weighted_stack added = {step_kind_key(step), role_in(frame, step->thread), step_stack(step),
                                       .is_sampled = has_sampled_stack(step)};
        uint64_t key = hash_mix(hash_mix(added.kind + added.is_sampled, added.role), (uintptr_t)added.stack);
        if (!map_get(&places, key)) {
            ARRAY_PUSH(stacks, added);
            map_put(&places, key, stacks.count);
        }
        stacks.items[map_get(&places, key) - 1].ns += time->ns; // NOLINT(clang-analyzer-core.NullDereference)
        if (added.is_sampled)
            map_put(&sampled_threads, step->thread, 1);
    }
    MAP_EACH (thread, sampled_threads)
        add_samples(&sample_ns, frame, thread->key, sample_period_ns);
    ARRAY_EACH (stack, stacks)
        stack->sample_ns = (int64_t)map_get(&sample_ns, hash_mix(stack->role, (uintptr_t)stack->stack));
    map_free(&places);
    map_free(&sampled_threads);
    map_free(&sample_ns);
    return stacks;
}

void costs_add(struct map *costs, uint64_t key, int64_t ns) {
    uint64_t sum_ns = map_get(costs, key) + (uint64_t)ns;
    map_put(costs, key, sum_ns < MAX_COST_NS ? sum_ns : MAX_COST_NS);
}

void costs_add_stack(struct map *costs, uint64_t kind, const struct weighted_stack *stack, int64_t ns) {
    costs_add(costs, cost_key(kind, WHOLE_KIND), ns);
    costs_add(costs, cost_key(kind, WITH_STACK), stack->stack ? ns : 0);
    costs_add(costs, cost_key(kind, stack->role), ns);
    uint64_t counted[STACK_MAX_DEPTH];
    size_t count = 0;
    for (const struct stack *frame = stack->stack; frame; frame = frame->caller) {
        uint64_t key = cost_key(kind, function_key(frame->location));
        size_t index = 0;
        while (index < count && counted[index] != key)
            index++;
        if (index == count) {
            counted[count++] = key;
            costs_add(costs, key, ns);
        }
    }
}

void costs_add_zones(struct map *costs, const struct walked_frame *frame) {
    const struct frame_evidence *evidence = &frame->evidence;
    const struct thread_events *thread = timelines_thread(evidence->timelines, evidence->presenter);
    const event_array *zones = thread ? &thread->by_type[EVENT_ZONE] : &(event_array){0};
    for (size_t index = first_ending_after(zones, evidence->start_ns);
         index < zones->count && zones->items[index].end_ns <= evidence->end_ns; index++) {
        const struct event *zone = &zones->items[index];
        costs_add(costs, cost_key(ZONE_KIND, (uintptr_t)zone->text),
                  max_ns(0, zone->end_ns - max_ns(zone->start_ns, evidence->start_ns)));
    }
}

/* The arithmetic wraps, so adding a negated amount subtracts it. */
static void add_to(struct map *map, uint64_t key, uint64_t amount) {
    map_put(map, key, map_get(map, key) + amount);
}

void moments_add(struct moments *moments, const struct map *costs, int sign) {
    MAP_EACH (cost, *costs) {
        uint64_t squared_us = cost->value / 1000 < MAX_SQUARED_US ? cost->value / 1000 : MAX_SQUARED_US;
        add_to(&moments->sums, cost->key, (uint64_t)sign * cost->value);
        add_to(&moments->squares, cost->key, (uint64_t)sign * squared_us * squared_us);
        add_to(&moments->frames, cost->key, (uint64_t)sign);
    }
}

static void merge_map(struct map *map, const struct map *more, double factor) {
    MAP_EACH (entry, *more)
        add_to(map, entry->key, (uint64_t)fmin(round((double)entry->value * factor), 0x1p54));
}

void moments_merge(struct moments *moments, const struct moments *more, double weight, double scale) {
    merge_map(&moments->sums, &more->sums, weight * scale);
    merge_map(&moments->squares, &more->squares, weight * scale * scale);
    merge_map(&moments->frames, &more->frames, weight);
}

void moments_free(struct moments *moments) {
    map_free(&moments->sums);
    map_free(&moments->squares);
    map_free(&moments->frames);
}

struct cost_estimate moments_estimate(const struct moments *moments, uint64_t key, double frames) {
    if (frames <= 0)
        return (struct cost_estimate){0};
    double mean_ns = (double)map_get(&moments->sums, key) / frames;
    double variance = fmax(0, (double)map_get(&moments->squares, key) * 1e6 / frames - mean_ns * mean_ns);
    return (struct cost_estimate){mean_ns, variance, (double)map_get(&moments->frames, key) / frames};
}
