#include "analysis/explain.h"

#include "analysis/cause/describe.h"

static void add_to_part(part_array *parts, struct map *places, const struct walked_frame *frame,
                        const struct step *step) {
    struct thread_group group = thread_group_in(frame, step->thread);
    uint64_t key = hash_mix(thread_group_key(&group), step_kind_key(step));
    if (!map_get(places, key)) {
        ARRAY_PUSH(*parts, (struct part){group, step->kind, 0, step_state(step)});
        map_put(places, key, parts->count);
    }
    parts->items[map_get(places, key) - 1].ns += step_ns(step); // NOLINT(clang-analyzer-core.NullDereference)
}

static void sum_parts(const struct walked_frame *frame, struct explanation *explanation) {
    struct map places = {0};
    explanation->parts.count = explanation->peer_parts.count = 0;
    for (size_t index = frame->own_steps.count; index--;)
        add_to_part(&explanation->parts, &places, frame, &frame->own_steps.items[index]);
    map_free(&places);
    for (size_t index = frame->path.steps.count; index--;)
        if (step_crossing(&frame->path, &frame->path.steps.items[index]) != NO_LINK)
            add_to_part(&explanation->peer_parts, &places, frame, &frame->path.steps.items[index]);
    map_free(&places);
}

static struct frame_step describe_step(const struct walked_frame *frame, const struct step *step, bool is_pacing) {
    struct frame_step described = {step->start_ns, step->end_ns, thread_group_in(frame, step->thread), step->kind,
                                   .is_pacing = is_pacing};
    const struct state_interval *interval = step->interval;
    if (interval) {
        described.wait = outermost_wait(interval);
        described.stack = interval->stack;
        described.text = interval->text;
        described.state = interval->state;
        described.lacks_guest_waker = step_lacks_guest_waker(step);
        described.outsider = outsider_of(interval->outsider);
    }
    described.has_waiter = step->link != NO_LINK;
    if (described.has_waiter)
        described.waiter = via_step_of(frame, step->link, step);
    return described;
}

void explain_frame(const struct walked_frame *frame, const struct baseline *baseline, struct explanation *explanation,
                   struct frame_report *detail) {
    sum_parts(frame, explanation);
    if (!detail)
        return;
    struct pacing_allowance allowance = pacing_allowance_of(&baseline->pacing, frame);
    for (size_t index = frame->path.steps.count; index--;) {
        const struct step *step = &frame->path.steps.items[index];
        ARRAY_PUSH(detail->steps,
                   describe_step(frame, step, pacing_excuses(&baseline->pacing, &allowance, frame, step)));
    }
}
