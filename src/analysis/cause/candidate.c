#include "analysis/cause/candidate.h"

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
    *candidate = (struct candidate){describe_cause(&inside, frame, &culprit, usual, excess_ns),
                                    culprit,
                                    kind,
                                    *usual,
                                    stacks,
                                    is_producer_step(frame, typical_step(&inside))};
    ARRAY_FREE(inside);
}
