/* Samples say where CPU time went. Usage says how long the thread was off its CPU, and the waits that overlap such an
 * absence claim their share of it, so a call that only worked counts as no wait. */
#include "recorder/retain/timesheet.h"

#include "base/units.h"

/* Smaller amounts are saved up. The agent takes a stack whenever the waits of one kind add up to as much. */
static const int64_t LEAST_WEIGHTED_SAMPLE_NS = 2 * MILLISECOND;
/* A call into the driver claims its time only as it returns. */
static const int64_t CLAIM_WITHIN_NS = 250 * MILLISECOND;

enum { MAX_ABSENCES = 64 };

bool timesheet_wants(const struct event *event) {
    bool is_wait = (event->type == EVENT_WAIT || event->type == EVENT_DRIVER) && event->wait != JD_WAIT_START;
    bool is_seen_blocked = event->type == EVENT_PROC_SAMPLE && !(event->flags & THREAD_RUNNABLE);
    return event->wait < JD_WAITS &&
           (is_wait || is_seen_blocked || event->type == EVENT_USAGE || event->type == EVENT_SAMPLE);
}

int timesheet_order(const struct event *first, const struct event *second) {
    _Static_assert(EVENT_USAGE < EVENT_WAIT && EVENT_DRIVER < EVENT_SAMPLE, "a wait's usage is first, its stack last");
    return first->end_ns != second->end_ns ? COMPARE(first->end_ns, second->end_ns)
                                           : COMPARE(first->type, second->type);
}

static void spend(const struct timesheet *sheet, struct weighted_sample weighted_sample, int64_t start_ns,
                  int64_t end_ns) {
    weighted_sample.profiled_thread = sheet->profiled_thread;
    if (weighted_sample.ns > 0 || weighted_sample.samples)
        sheet->on_weighted_sample(sheet->context,
                                  &(struct timed_sample){weighted_sample, start_ns, end_ns, sheet->process});
}

static void spend_blocked(struct timesheet *sheet, uint8_t wait, const struct raw_stack *stack, int64_t start_ns,
                          int64_t end_ns) {
    spend(sheet,
          (struct weighted_sample){
              .stack = stack, sheet->stackless_ns[wait], stack != NULL, .activity = ACTIVITY_BLOCKED, wait},
          start_ns, end_ns);
    sheet->stackless_ns[wait] = 0;
}

static void spend_runnable(struct timesheet *sheet, int64_t start_ns, int64_t end_ns) {
    spend(sheet, (struct weighted_sample){.ns = sheet->runnable_ns, .activity = ACTIVITY_RUNNABLE}, start_ns, end_ns);
    sheet->runnable_ns = 0;
}

static int64_t overlap_ns(const struct absence *absence, int64_t start_ns, int64_t end_ns) {
    return min_ns(absence->end_ns, end_ns) - max_ns(absence->start_ns, start_ns);
}

static void explain_by_sighting(struct timesheet *sheet, struct absence *absence) {
    const struct absence *sighting = &sheet->sighting;
    if (absence->stack || !sighting->stack || overlap_ns(absence, sighting->start_ns, sighting->end_ns) < 0)
        return;
    absence->stack = stack_pool_hold(sheet->pool, sighting->stack);
    absence->wait = sighting->wait;
}

/* No wrapped call has claimed the oldest absence, so the thread was blocked somewhere else. */
static void give_up_oldest(struct timesheet *sheet) {
    struct absence absence = sheet->absences.items[0];
    ARRAY_REMOVE(sheet->absences, 0, 1);
    if (absence.stack && absence.ns) {
        spend(
            sheet,
            (struct weighted_sample){.stack = absence.stack, absence.ns, 1, .activity = ACTIVITY_BLOCKED, absence.wait},
            absence.start_ns, absence.end_ns);
    } else {
        sheet->stackless_ns[JD_WAIT_NONE] += absence.ns;
        if (sheet->stackless_ns[JD_WAIT_NONE] >= LEAST_WEIGHTED_SAMPLE_NS)
            spend_blocked(sheet, JD_WAIT_NONE, NULL, absence.start_ns, absence.end_ns);
    }
    stack_pool_release(sheet->pool, absence.stack);
}

static void add_usage(struct timesheet *sheet, const struct event *usage) {
    int64_t cpu_ns = (int64_t)(usage->cpu_ns < (uint64_t)TIME_MAX ? usage->cpu_ns : 0);
    int64_t off_ns = usage->end_ns - usage->start_ns - cpu_ns;
    bool blocked = usage->blocks && off_ns > 0;
    sheet->unsampled_ns = min_ns(sheet->unsampled_ns + cpu_ns, TIME_MAX);
    sheet->read_ns = usage->end_ns;
    for (size_t wait = 0; wait < JD_WAITS; wait++) {
        int64_t claimed_ns = blocked ? min_ns(sheet->unread_ns[wait], off_ns) : 0;
        sheet->stackless_ns[wait] += claimed_ns;
        sheet->unread_ns[wait] = 0;
        off_ns -= claimed_ns;
    }
    while (sheet->absences.count && (sheet->absences.count == MAX_ABSENCES || !sheet->absences.items[0].ns ||
                                     sheet->absences.items[0].end_ns < usage->end_ns - CLAIM_WITHIN_NS))
        give_up_oldest(sheet);
    if (blocked) {
        ARRAY_PUSH(sheet->absences, (struct absence){usage->start_ns, usage->end_ns, .ns = off_ns});
        explain_by_sighting(sheet, &ARRAY_LAST(sheet->absences));
        return;
    }
    /* The two clocks are read a moment apart, so one reading's surplus is the next one's lack. */
    sheet->runnable_ns = max_ns(sheet->runnable_ns + off_ns, -LEAST_WEIGHTED_SAMPLE_NS);
    if (sheet->runnable_ns >= LEAST_WEIGHTED_SAMPLE_NS)
        spend_runnable(sheet, usage->start_ns, usage->end_ns);
}

static void add_wait(struct timesheet *sheet, const struct event *wait) {
    /* So much would have come with a stack, which must have been lost. */
    if (sheet->stackless_ns[wait->wait] >= 2 * LEAST_WEIGHTED_SAMPLE_NS)
        spend_blocked(sheet, wait->wait, NULL, sheet->wait_start_ns, sheet->wait_end_ns);
    for (size_t index = sheet->absences.count; index-- && sheet->absences.items[index].end_ns > wait->start_ns;) {
        struct absence *absence = &sheet->absences.items[index];
        int64_t claimed_ns = clamp_ns(overlap_ns(absence, wait->start_ns, wait->end_ns), 0, absence->ns);
        absence->ns -= claimed_ns;
        sheet->stackless_ns[wait->wait] += claimed_ns;
    }
    sheet->unread_ns[wait->wait] += max_ns(0, wait->end_ns - max_ns(wait->start_ns, sheet->read_ns));
    sheet->wait_start_ns = wait->start_ns;
    sheet->wait_end_ns = wait->end_ns;
}

static void add_sighting(struct timesheet *sheet, const struct event *seen, const struct raw_stack *stack) {
    stack_pool_release(sheet->pool, sheet->sighting.stack);
    sheet->sighting =
        (struct absence){seen->start_ns, seen->end_ns, 0, stack_pool_hold(sheet->pool, stack), seen->wait};
    ARRAY_EACH (absence, sheet->absences)
        explain_by_sighting(sheet, absence);
}

/* A sample stands for the time since the last, but it belongs to the frame in which it was taken. */
static void add_sample(struct timesheet *sheet, const struct event *sample, const struct raw_stack *stack) {
    int64_t ns = (int64_t)(sample->cpu_ns < (uint64_t)TIME_MAX ? sample->cpu_ns : 0);
    int64_t unseen_ns = (int64_t)(sample->kernel_ns < (uint64_t)TIME_MAX ? sample->kernel_ns : 0);
    sheet->unsampled_ns = max_ns(sheet->unsampled_ns - ns - unseen_ns, -TIME_MAX);
    spend(sheet, (struct weighted_sample){.stack = stack, ns, 1}, sample->end_ns, sample->end_ns);
    spend(sheet, (struct weighted_sample){.ns = unseen_ns}, sample->end_ns - unseen_ns, sample->end_ns);
}

void timesheet_add(struct timesheet *sheet, const struct event *event, const struct raw_stack *stack) {
    if (event->type == EVENT_USAGE)
        add_usage(sheet, event);
    else if (event->type == EVENT_PROC_SAMPLE)
        add_sighting(sheet, event, stack);
    else if (event->type != EVENT_SAMPLE)
        add_wait(sheet, event);
    else if (event->wait == JD_WAIT_NONE)
        add_sample(sheet, event, stack);
    else if (sheet->stackless_ns[event->wait])
        spend_blocked(sheet, event->wait, stack, sheet->wait_start_ns, max_ns(sheet->wait_end_ns, event->end_ns));
}

void timesheet_close(struct timesheet *sheet) {
    while (sheet->absences.count)
        give_up_oldest(sheet);
    for (size_t wait = 0; wait < JD_WAITS; wait++)
        spend_blocked(sheet, (uint8_t)wait, NULL, sheet->read_ns, sheet->read_ns);
    spend_runnable(sheet, sheet->read_ns, sheet->read_ns);
    spend(sheet, (struct weighted_sample){.ns = sheet->unsampled_ns}, sheet->read_ns, sheet->read_ns);
    stack_pool_release(sheet->pool, sheet->sighting.stack);
    ARRAY_FREE(sheet->absences);
}
