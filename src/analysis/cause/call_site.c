#include "analysis/cause/call_site.h"

#include <string.h>

#include "analysis/graph/direct3d.h"

/* A call into a library that on-time frames make too may be an event loop, which says nothing of what ran inside it.
 * Such a call stands for no more frames than this. */
enum { MOST_FRAMES_IN_USUAL_CALL = 8 };

bool stack_matters(enum kind kind) {
    return kind != KIND_PREEMPTED && kind != KIND_STOPPED && kind != KIND_WAKE_LATENCY && kind != KIND_OVERSLEEP;
}

static bool same_text(const char *a, const char *b) {
    return a == b || (a && b && !strcmp(a, b));
}

static bool same_but_for_numbers(const char *a, const char *b) {
    static const char DIGITS[] = "0123456789#";
    for (;; a++, b++) {
        a += strspn(a, DIGITS);
        b += strspn(b, DIGITS);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

bool same_role(const struct thread_group *a, const struct thread_group *b, bool did_the_same) {
    if (!same_text(a->routine, b->routine) || !same_text(a->other_process, b->other_process))
        return false;
    if (same_text(a->name, b->name) || (a->routine && did_the_same))
        return true;
    return same_but_for_numbers(a->name, b->name);
}

static bool is_named(const struct stack *frame) {
    return !(frame->location->flags & LOCATION_UNNAMED);
}

static bool is_own(const struct stack *frame) {
    return !location_is_third_party(frame->location);
}

/* Everything happens inside a thread's outermost function, so that is worth naming only with a line. */
static bool is_telling(const struct stack *frame) {
    return frame->caller || frame->location->line || frame->incomplete;
}

static bool is_script_line(const struct stack *frame) {
    return location_is_in_script(frame->location);
}

static bool is_own_and_named(const struct stack *frame) {
    return is_own(frame) && is_named(frame) && is_telling(frame);
}

static bool is_own_and_telling(const struct stack *frame) {
    return is_own(frame) && is_telling(frame);
}

static bool is_named_outside_runtime(const struct stack *frame) {
    return is_named(frame) && !location_is_system(frame->location);
}

typedef bool frame_test(const struct stack *frame);

static const struct stack *innermost(const struct stack *stack, frame_test *passes) {
    while (stack && !passes(stack))
        stack = stack->caller;
    return stack;
}

/* The outermost named frame of a library inside the innermost frame of the program; null if there is none. */
static const struct stack *library_call(const struct stack *stack) {
    const struct stack *call = NULL;
    for (; stack && !is_own(stack); stack = stack->caller)
        call = is_named(stack) ? stack : call;
    return call;
}

/* Lists the program's function that asked for the activity at `match`, or else made the wait `stack`, and its caller.
 */
static void list_frames(struct call_site *site, const struct stack *stack, const struct stack *match) {
    /* In order of preference. The last suits a program whose engine is a library. */
    static frame_test *const TESTS[] = {is_script_line, is_own_and_named, is_own_and_telling, is_named_outside_runtime};
    const struct stack *call = match && is_own(match) ? match : library_call(match ? match : stack);
    const struct stack *frame = NULL;
    frame_test *const *test = TESTS;
    while (!(frame = innermost(match ? match->caller : stack, *test)) && test + 1 < TESTS + COUNT_OF(TESTS))
        test++;
    if (call && (!frame || (site->activity->traits & TRAIT_NAMES_CALL && call->depth > frame->depth)))
        site->call = call;
    for (bool is_caller = false; frame && !site->has_caller && site->frame_count < SITE_MAX_FRAMES;) {
        const struct location *location = frame->location;
        site->frames[site->frame_count++] = frame;
        site->has_caller = is_caller;
        is_caller = !(location->flags & LOCATION_INLINED);
        while (frame && frame->location->function == location->function)
            frame = innermost(frame->caller, *test);
    }
}

static bool fits_kind(const struct known_activity *activity, const struct cause *cause) {
    if (cause_is_work(cause))
        return true;
    if (activity->traits & TRAIT_IS_BROAD)
        return false;
    return cause->kind == KIND_IO || cause->kind == KIND_SLEEP || cause->kind == KIND_TIMEOUT ||
           (cause->kind == KIND_WAKE_LATENCY && activity->traits & TRAIT_IS_WAIT);
}

static bool find_activity_site(struct call_site *site, const struct cause *cause) {
    struct activity_match match = find_activity(cause->stack, cause->thread_group.name);
    /* A thread that is named for its job was at that job whenever it could run. */
    bool was_ready = cause->via_count && (cause->kind == KIND_PREEMPTED || cause->kind == KIND_WAKE_LATENCY);
    if (!match.activity || !(match.frame ? fits_kind(match.activity, cause) : was_ready || cause_is_work(cause)))
        return false;
    site->activity = match.activity;
    size_t waiter = innermost(cause->stack, is_own) && match.frame ? 0 : cause->via_count;
    while (waiter > 1 && !innermost(cause->via[waiter - 1].stack, is_own))
        waiter--;
    if (waiter) {
        site->via_count = (uint8_t)(waiter - 1);
        site->thread_group = cause->via[waiter - 1].thread_group;
        list_frames(site, cause->via[waiter - 1].stack, NULL);
    } else {
        list_frames(site, cause->stack, match.frame);
    }
    return true;
}

/* The frame at which the program entered an injected library that spent the time itself; null if there is none. A hook
 * that only passes a call on to the function of its own name is innocent. */
static const struct stack *injected_entry(const struct stack *stack) {
    const struct stack *callee = NULL;
    for (; stack && location_is_system(stack->location); stack = stack->caller)
        callee = stack;
    if (!stack || !injected_as(stack->location) ||
        (callee && strstr(callee->location->function, stack->location->function)))
        return NULL;
    while (stack->caller && stack->caller->location->module == stack->location->module)
        stack = stack->caller;
    return stack;
}

static void start_at(struct call_site *site, const struct stack *frame) {
    uint32_t dropped = site->stack->depth - frame->depth;
    site->unusual = dropped < 64 ? site->unusual >> dropped : 0;
    site->stack = frame;
}

/* The frame that a managed program's own method had called; null if there is none. */
static const struct stack *call_from_jit_code(const struct stack *stack) {
    while (stack && stack->caller && !is_script_line(stack) && !is_script_line(stack->caller))
        stack = stack->caller;
    return stack && stack->caller && !is_script_line(stack) && location_is_jit(stack->caller->location) ? stack : NULL;
}

static struct call_site find_site(const struct cause *cause) {
    struct call_site site = {.thread_group = cause->thread_group,
                             .via_count = cause->via_count,
                             .stack = cause->stack,
                             .unusual = cause->unusual};
    if (cause->state || cause->slowdown > 0 || cause->kind == KIND_GPU)
        return site;
    const struct stack *entry =
        stack_matters(cause->kind) || cause_is_work(cause) ? injected_entry(cause->stack) : NULL;
    if (entry) {
        site.injected = entry->location;
        start_at(&site, entry);
        return site;
    }
    /* What led to a collection says more than where the collector happened to be sampled. */
    if (cause->kind == KIND_PAUSE && call_from_jit_code(cause->stack))
        start_at(&site, call_from_jit_code(cause->stack));
    if (find_activity_site(&site, cause) || innermost(cause->stack, is_script_line))
        return site;
    const struct stack *call = library_call(cause->stack);
    const struct stack *own = innermost(cause->stack, is_own_and_telling);
    uint32_t inside = call ? cause->stack->depth - call->depth : 0;
    if (call && own && (inside <= MOST_FRAMES_IN_USUAL_CALL || (inside < 64 && cause->unusual >> inside & 1)))
        start_at(&site, call);
    return site;
}

struct call_site call_site_of(const struct cause *cause) {
    struct call_site site = find_site(cause);
    size_t first = 0;
    while (first < site.via_count && is_direct3d_thread(cause->via[first].thread_group.name) &&
           !cause->via[first].or_thread.name)
        first++;
    /* The path may end in the layer, or go on to the graphics driver's threads. */
    const struct thread_group *reached = first < site.via_count ? &cause->via[first].thread_group : &site.thread_group;
    site.via_first =
        is_direct3d_thread(reached->name) || (first && cause->via[first - 1].in_driver) ? 0 : (uint8_t)first;
    return site;
}

static bool same_function(const struct stack *a, const struct stack *b) {
    return a && b && same_text(a->location->function, b->location->function);
}

bool same_call_site(const struct call_site *a, const struct call_site *b) {
    int count = a->frame_count - a->has_caller;
    if (count != b->frame_count - b->has_caller)
        return false;
    for (int index = 0; index < count; index++)
        if (!same_function(a->frames[index], b->frames[index]))
            return false;
    return true;
}

void call_site_keep_shared(struct call_site *site, const struct call_site *other) {
    if (!same_function(site->call, other->call))
        site->call = NULL;
    if (site->has_caller && !(other->has_caller && same_function(site->frames[site->frame_count - 1],
                                                                 other->frames[other->frame_count - 1]))) {
        site->frame_count--;
        site->has_caller = false;
    }
}
