#include "analysis/cause/pacing.h"

#include "base/units.h"
#include "model/outsider.h"

enum { MAX_FRAMES = 64, MAX_PLACES = 64, PLACE_DEPTH = 4 };

/* Places that have faded below this are dropped. */
static const int64_t NEGLIGIBLE_NS = 50 * MICROSECOND;
static const int64_t LEAST_VSYNC_WAIT_NS = 300 * MICROSECOND;
/* How far from a refresh a present with vsync may return. */
static const int64_t VSYNC_JITTER_NS = 750 * MICROSECOND;

/* A limiter may spin on the clock instead of sleeping. */
static bool spins_on_clock(const struct step *step) {
    for (const struct stack *stack = step_stack(step);
         step->kind == KIND_CPU && stack && location_is_system(stack->location); stack = stack->caller) {
        const char *function = stack->location->function;
        if (!strcmp(stack->location->module, "[vdso]") || strstr(function, "clock_gettime") ||
            strstr(function, "sched_yield") || strstr(function, "QueryPerformanceCounter"))
            return true;
    }
    return false;
}

static bool can_pace(const struct step *step) {
    return step->kind == KIND_SLEEP || step->kind == KIND_TIMEOUT || step->kind == KIND_IO ||
           step->kind == KIND_PRESENT || spins_on_clock(step);
}

static bool is_swap(const struct step *step) {
    const struct state_interval *interval = step->interval;
    return step->kind == KIND_PRESENT &&
           !(interval && interval->driver_call && is_in_wrapped_wait(interval) && interval->wait == JD_WAIT_SLEEP);
}

/* A display server that waits for the next refresh is idle. */
static bool waits_for_delayed_server(const struct step *step) {
    enum outsider_kind state = outsider_of(step->interval ? step->interval->outsider : NULL).kind;
    return state == OUTSIDER_BUSY_PEER || state == OUTSIDER_STOPPED_PEER || state == OUTSIDER_STARVED_PEER ||
           state == OUTSIDER_PEER_ON_DISK;
}

/* How long the swap may have waited for vsync. It also blocks for the display server, the GPU or a software renderer,
 * but only vsync makes the frame last a whole number of refreshes. */
static int64_t vsync_wait_ns(const struct walked_frame *frame) {
    const struct frame_evidence *evidence = &frame->evidence;
    if (!evidence->period_ns ||
        (evidence->end_ns - evidence->start_ns + VSYNC_JITTER_NS) % evidence->period_ns > 2 * VSYNC_JITTER_NS)
        return 0;
    int64_t wait_ns = 0;
    ARRAY_EACH (step, frame->own_steps)
        wait_ns += is_swap(step) && !waits_for_delayed_server(step) ? step_ns(step) : 0;
    return wait_ns;
}

static uint64_t place_key(const struct walked_frame *frame, const struct step *step) {
    uint64_t key = hash_mix(role_in(frame, step->thread), step_kind_key(step));
    const struct stack *stack = step->kind == KIND_PRESENT ? NULL : step_stack(step);
    while (stack && location_is_system(stack->location))
        stack = stack->caller;
    for (int depth = 0; stack && depth < PLACE_DEPTH; depth++, stack = stack->caller)
        key = hash_mix(key, function_key(stack->location));
    return key;
}

static struct pacing_place *find_place(const struct pacing_places *pacing, uint64_t key) {
    ARRAY_EACH (place, pacing->places)
        if (place->key == key)
            return place;
    return NULL;
}

static void fade(struct pacing_places *pacing) {
    size_t kept = 0;
    ARRAY_EACH (place, pacing->places) {
        place->ns /= 2;
        if (place->ns >= NEGLIGIBLE_NS)
            pacing->places.items[kept++] = *place;
    }
    pacing->places.count = kept;
    pacing->vsync_frames /= 2;
    pacing->frames /= 2;
}

void pacing_learn(struct pacing_places *pacing, const struct walked_frame *on_time) {
    if (pacing->frames == MAX_FRAMES)
        fade(pacing);
    pacing->frames++;
    pacing->vsync_frames += vsync_wait_ns(on_time) >= LEAST_VSYNC_WAIT_NS;
    ARRAY_EACH (step, on_time->own_steps) {
        if (!can_pace(step))
            continue;
        uint64_t key = place_key(on_time, step);
        struct pacing_place *place = find_place(pacing, key);
        if (place)
            place->ns = min_ns(place->ns + step_ns(step), TIME_MAX);
        else if (pacing->places.count < MAX_PLACES)
            ARRAY_PUSH(pacing->places, (struct pacing_place){key, step->kind, step_ns(step)});
    }
}

void pacing_free(struct pacing_places *pacing) {
    ARRAY_FREE(pacing->places);
}

/* A sleep paces the frames if it is among the largest waits. Other waits must be the largest, and a good part of the
 * frame: a read that usually takes a millisecond is no limiter. */
static bool place_paces(const struct pacing_places *pacing, const struct pacing_place *place, int64_t expected_ns) {
    int64_t largest_ns = 0;
    ARRAY_EACH (other, pacing->places)
        largest_ns = max_ns(largest_ns, other->ns);
    if (place->kind == KIND_SLEEP)
        return place->ns >= largest_ns / 4;
    return place->ns == largest_ns && place->ns / pacing->frames >= expected_ns / 5;
}

static bool is_limiter(const struct pacing_places *pacing, const struct walked_frame *frame, const struct step *step) {
    int64_t expected_ns = frame->evidence.expected_ns;
    if (step->kind == KIND_PRESENT)
        return true;
    /* With no wait in an on-time frame to learn from, a sleep that the present follows at once is the limiter. After a
     * near miss it lasts a whole period, and one that was seen only in /proc has its oversleep in it. */
    if (!pacing->places.count)
        return step->kind == KIND_SLEEP && frame->evidence.end_ns - step->end_ns < expected_ns / 4 &&
               step_ns(step) <= expected_ns + expected_ns / 8;
    const struct pacing_place *place = find_place(pacing, place_key(frame, step));
    return place && place_paces(pacing, place, expected_ns);
}

enum pacing_role pacing_role_of(const struct pacing_places *pacing, const struct walked_frame *frame,
                                const struct step *step) {
    struct step own = step_in_own_process(&frame->path, step);
    if (frame->evidence.is_cycle || !can_pace(&own))
        return NOT_PACING;
    return is_swap(&own) ? PACING_SWAP : is_limiter(pacing, frame, &own) ? PACING_LIMITER : NOT_PACING;
}

static bool has_vsync(const struct pacing_places *pacing) {
    return pacing->vsync_frames > pacing->frames / 2;
}

/* A swap that took much over a period began in time for the refresh, so something else held it up. */
bool pacing_missed_vsync(const struct pacing_places *pacing, const struct walked_frame *frame) {
    int64_t wait_ns = vsync_wait_ns(frame), expected_ns = frame->evidence.expected_ns;
    return has_vsync(pacing) && frame->evidence.has_deadline && wait_ns >= expected_ns / 2 &&
           wait_ns <= expected_ns + expected_ns / 8;
}

/* Each may take one period, since a frame that misses waits for the next refresh. But a swap with no vsync gets only
 * what the limiter leaves of that period. A player also waits out the period of each frame that it drops. */
struct pacing_allowance pacing_allowance_of(const struct pacing_places *pacing, const struct walked_frame *frame) {
    int64_t period_ns = frame->evidence.expected_ns + dropped_ns(&frame->evidence);
    struct pacing_allowance allowance = {.allowed_ns = {[PACING_LIMITER] = period_ns, [PACING_SWAP] = period_ns}};
    ARRAY_EACH (step, frame->own_steps)
        allowance.spent_ns[step->interval ? pacing_role_of(pacing, frame, step) : NOT_PACING] += step_ns(step);
    if (!has_vsync(pacing))
        allowance.allowed_ns[PACING_SWAP] = max_ns(0, period_ns - allowance.spent_ns[PACING_LIMITER]);
    return allowance;
}

bool pacing_excuses(const struct pacing_places *pacing, const struct pacing_allowance *allowance,
                    const struct walked_frame *frame, const struct step *step) {
    enum pacing_role role = pacing_role_of(pacing, frame, step);
    int64_t period_ns = frame->evidence.expected_ns;
    return role != NOT_PACING &&
           (!period_ns || allowance->spent_ns[role] <= allowance->allowed_ns[role] + period_ns / 2);
}
