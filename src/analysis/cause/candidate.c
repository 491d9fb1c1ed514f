#include "analysis/cause/candidate.h"

#include "analysis/cause/activities.h"
#include "analysis/cause/describe.h"

bool is_producer_step(const struct walked_frame *frame, const struct step *step) {
    const struct link *links = frame->path.links.items;
    int32_t first = step->link;
    while (first != NO_LINK && links[first].outer != NO_LINK)
        first = links[first].outer;
    return first != NO_LINK && !wait_is_on_lock(links[first].wait->wait) && !links[first].from_driver &&
           links[first].wait->kind != KIND_PAUSE && !links[first].wait->state;
}

void examine(struct candidate *candidate, const attributed_array *times, const struct walked_frame *frame,
             weighted_stack_array stacks, uint64_t kind, const struct usual *usual, int64_t excess_ns) {
    struct culprit culprit =
        find_culprit(&stacks, kind, usual, excess_ns, baseline_slack_ns(usual->baseline, &frame->evidence));
    attributed_array inside = times_in_culprit(times, frame, kind, &culprit);
    *candidate = (struct candidate){
        describe_cause(&inside, frame, &culprit, usual, excess_ns),      culprit, kind, *usual, stacks,
        .is_in_producer = is_producer_step(frame, typical_step(&inside))};
    ARRAY_FREE(inside);
}

/* The excess of the whole kind is measured, and that of a function only sampled. So the first is taken, unless the two
 * are further apart than sampling explains. A library is fixed where the program calls it. */
struct excess excess_of(const struct candidate *candidate) {
    const struct cause *cause = &candidate->cause;
    const struct culprit *culprit = &candidate->culprit;
    struct excess excess = {cause->kind == KIND_UNKNOWN ? 0 : cause->excess_ns,
                            candidate->kind,
                            culprit->role,
                            culprit->stack,
                            kind_has_no_place(cause->kind),
                            .from_ns = candidate->from_ns};
    uint64_t unusual = culprit->unusual;
    const struct stack *fixed = frame_to_fix(culprit->stack, unusual);
    for (; excess.extent != fixed && excess.extent->caller; unusual >>= 1)
        excess.extent = excess.extent->caller;
    excess.has_all_kinds = unusual & 1;
    bool is_one_function = excess.extent && excess.extent == culprit->stack && !excess.is_whole_kind &&
                           !culprit->vague && !culprit->several_count && culprit->slowdown <= 0;
    if (is_one_function && excess.ns > culprit->excess_ns + 2 * baseline_sample_period_ns(candidate->usual.baseline))
        excess.ns = culprit->excess_ns;
    return excess;
}
