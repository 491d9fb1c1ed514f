#include "analysis/cause/baseline.h"

#include "base/units.h"

enum { MAX_FRAMES = 64, MAX_PACING_WAITS = 64, PACING_WAIT_DEPTH = 4 };

/* Entries that have faded below this are dropped. */
static const uint64_t NEGLIGIBLE_NS = 50 * MICROSECOND;

uint64_t part_key(const struct walked_frame *frame, const struct step *step) {
    struct thread_group thread_group = thread_group_in(frame, step->thread);
    return hash_mix(thread_group_key(&thread_group), (uintptr_t)kind_label(step->kind, step_state(step)));
}

static void add_ns(struct map *map, uint64_t key, int64_t ns) {
    map_put(map, key, (uint64_t)min_ns((int64_t)map_get(map, key) + ns, TIME_MAX));
}

void count_functions(struct map *map, uint64_t part, const struct stack *stack, int64_t ns) {
    uint64_t counted[STACK_MAX_DEPTH];
    size_t count = 0;
    for (; stack; stack = stack->caller) {
        uint64_t key = hash_mix(part, function_key(stack->location));
        size_t index = 0;
        while (index < count && counted[index] != key)
            index++;
        if (index == count) {
            counted[count++] = key;
            add_ns(map, key, ns);
        }
    }
}

/* A limiter may spin on the clock instead of sleeping. */
static bool is_spinning(const struct step *step) {
    for (const struct stack *stack = step_stack(step);
         step->kind == KIND_CPU && stack && location_is_system(stack->location); stack = stack->caller) {
        const char *function = stack->location->function;
        if (!strcmp(stack->location->module, "[vdso]") || strstr(function, "clock_gettime") ||
            strstr(function, "sched_yield"))
            return true;
    }
    return false;
}

static bool can_pace(const struct step *step) {
    return step->kind == KIND_SLEEP || step->kind == KIND_TIMEOUT || step->kind == KIND_IO ||
           step->kind == KIND_PRESENT || is_spinning(step);
}

static uint64_t pacing_wait_key(uint64_t part, const struct step *step) {
    const struct stack *stack = step->kind == KIND_PRESENT ? NULL : step_stack(step);
    while (stack && location_is_system(stack->location))
        stack = stack->caller;
    for (int depth = 0; stack && depth < PACING_WAIT_DEPTH; depth++, stack = stack->caller)
        part = hash_mix(part, function_key(stack->location));
    return part;
}

static void add_pacing_wait(struct baseline *baseline, uint64_t part, const struct step *step) {
    uint64_t key = pacing_wait_key(part, step);
    ARRAY_EACH (pacing_wait, baseline->pacing_waits) {
        if (pacing_wait->key == key) {
            pacing_wait->ns = min_ns(pacing_wait->ns + step_ns(step), TIME_MAX);
            return;
        }
    }
    if (baseline->pacing_waits.count < MAX_PACING_WAITS)
        ARRAY_PUSH(baseline->pacing_waits, (struct pacing_wait){key, part, step->kind, step_ns(step)});
}

static void fade(struct baseline *baseline) {
    struct map faded = {0};
    MAP_EACH (entry, baseline->ns)
        if (entry->value / 2 >= NEGLIGIBLE_NS)
            map_put(&faded, entry->key, entry->value / 2);
    map_free(&baseline->ns);
    baseline->ns = faded;
    size_t kept = 0;
    ARRAY_EACH (pacing_wait, baseline->pacing_waits) {
        pacing_wait->ns /= 2;
        if (pacing_wait->ns >= (int64_t)NEGLIGIBLE_NS)
            baseline->pacing_waits.items[kept++] = *pacing_wait;
    }
    baseline->pacing_waits.count = kept;
    baseline->frames /= 2;
}

void baseline_add(struct baseline *baseline, const struct walked_frame *frame) {
    if (baseline->frames == MAX_FRAMES)
        fade(baseline);
    baseline->frames++;
    ARRAY_EACH (step, frame->own_steps) {
        uint64_t part = part_key(frame, step);
        add_ns(&baseline->ns, part, step_ns(step));
        count_functions(&baseline->ns, part, step_stack(step), step_ns(step));
        count_functions(&baseline->ns, ANY_PART, step_stack(step), step_ns(step));
        if (can_pace(step))
            add_pacing_wait(baseline, part, step);
    }
}

void baseline_free(struct baseline *baseline) {
    map_free(&baseline->ns);
    ARRAY_FREE(baseline->pacing_waits);
}

/* A sleep paces the frames if it is among the largest waits. Other waits must be the largest, and a good part of the
 * frame: a read that usually takes a millisecond is no limiter. */
static bool pacing_wait_paces(const struct baseline *baseline, const struct pacing_wait *pacing_wait,
                              int64_t expected_ns) {
    int64_t largest_ns = 0;
    ARRAY_EACH (other, baseline->pacing_waits)
        largest_ns = max_ns(largest_ns, other->ns);
    if (pacing_wait->kind == KIND_PRESENT || pacing_wait->kind == KIND_SLEEP)
        return pacing_wait->kind == KIND_PRESENT || pacing_wait->ns >= largest_ns / 4;
    return pacing_wait->ns == largest_ns && pacing_wait->ns / baseline->frames >= expected_ns / 5;
}

static int64_t mean_ns(const struct baseline *baseline, int64_t total_ns) {
    return baseline->frames ? max_ns(total_ns, 0) / baseline->frames : 0;
}

int64_t baseline_part_ns(const struct baseline *baseline, uint64_t part, int64_t expected_ns) {
    int64_t total_ns = (int64_t)map_get(&baseline->ns, part);
    ARRAY_EACH (pacing_wait, baseline->pacing_waits)
        if (pacing_wait->part == part && pacing_wait_paces(baseline, pacing_wait, expected_ns))
            total_ns = max_ns(0, total_ns - pacing_wait->ns);
    return mean_ns(baseline, total_ns);
}

int64_t baseline_function_ns(const struct baseline *baseline, uint64_t part, const struct location *location) {
    return mean_ns(baseline, (int64_t)map_get(&baseline->ns, hash_mix(part, function_key(location))));
}

bool baseline_is_pacing(const struct baseline *baseline, const struct walked_frame *frame, const struct step *step) {
    struct step own = step_in_own_process(&frame->path, step);
    step = &own;
    if (!can_pace(step) || step->kind == KIND_PRESENT)
        return step->kind == KIND_PRESENT;
    /* With no wait in an on-time frame to learn from, a sleep that the present follows at once is the limiter. After a
     * near miss it lasts a whole period, and one that was seen from outside has its oversleep in it. */
    if (!baseline->pacing_waits.count)
        return step->kind == KIND_SLEEP && frame->evidence.end_ns - step->end_ns < frame->evidence.expected_ns / 4 &&
               step_ns(step) <= frame->evidence.expected_ns + frame->evidence.expected_ns / 8;
    uint64_t key = pacing_wait_key(part_key(frame, step), step);
    ARRAY_EACH (pacing_wait, baseline->pacing_waits)
        if (pacing_wait->key == key)
            return pacing_wait_paces(baseline, pacing_wait, frame->evidence.expected_ns);
    return false;
}
