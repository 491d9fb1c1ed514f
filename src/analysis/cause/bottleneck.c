#include "analysis/cause/bottleneck.h"

#include "base/units.h"

/* Detail is kept of an on-time frame about every two seconds. */
static const int64_t MOST_STOOD_FOR_NS = 3 * SECOND;

static bool waits_for_wayland(const struct step *step) {
    for (const struct stack *frame = step_stack(step); frame; frame = frame->caller)
        if (strstr(frame->location->module, "libwayland-client"))
            return true;
    return false;
}

/* A wait on a descriptor may be for a timer, for input or for a server, unless its stack tells. */
static enum bottleneck bottleneck_of_step(const struct walked_frame *frame, const struct pacing_places *pacing,
                                          const struct step *step) {
    if (step->kind == KIND_GPU)
        return BOTTLENECK_GPU;
    enum pacing_role role = step->interval ? pacing_role_of(pacing, frame, step) : NOT_PACING;
    if (role == PACING_SWAP)
        return BOTTLENECK_DRIVER;
    if (role == PACING_LIMITER && step->kind == KIND_IO)
        return waits_for_wayland(step) ? BOTTLENECK_DISPLAY : BOTTLENECK_UNKNOWN;
    if (role == PACING_LIMITER)
        return BOTTLENECK_LIMITER;
    return kind_is_active(step->kind) || step->kind == KIND_WAKE_LATENCY ? BOTTLENECK_CPU : BOTTLENECK_UNKNOWN;
}

/* A frame that has time to spare before its deadline is paced by whatever fills that time, however little it is. Any
 * other is paced by its largest part. The GPU's part is all its time, since it also works while the CPU does. */
static enum bottleneck bottleneck_of(const struct walked_frame *frame, const struct pacing_places *pacing,
                                     int64_t gpu_ns, bool is_on_time) {
    int64_t ns[BOTTLENECKS] = {0};
    ARRAY_EACH (step, frame->own_steps)
        ns[bottleneck_of_step(frame, pacing, step)] += step_ns(step);
    int64_t frame_ns = frame->evidence.end_ns - frame->evidence.start_ns, least_ns = frame_ns / 10;
    if (ns[BOTTLENECK_GPU] >= least_ns && gpu_ns >= frame_ns - least_ns)
        return BOTTLENECK_GPU;
    enum bottleneck spare = BOTTLENECK_LIMITER;
    spare = ns[BOTTLENECK_DRIVER] > ns[spare] ? BOTTLENECK_DRIVER : spare;
    spare = ns[BOTTLENECK_DISPLAY] > ns[spare] ? BOTTLENECK_DISPLAY : spare;
    enum bottleneck found = spare;
    if (ns[spare] < least_ns || !is_on_time || !frame->evidence.has_deadline) {
        ns[BOTTLENECK_GPU] = ns[BOTTLENECK_GPU] >= least_ns ? max_ns(ns[BOTTLENECK_GPU], gpu_ns) : 0;
        for (enum bottleneck each = 0; each < BOTTLENECKS; each++)
            found = ns[each] > ns[found] ? each : found;
    }
    return found == BOTTLENECK_DRIVER && gpu_ns ? BOTTLENECK_DISPLAY : found;
}

void bottlenecks_add(struct bottlenecks *bottlenecks, const struct walked_frame *frame,
                     const struct pacing_places *pacing, int64_t gpu_ns, bool is_on_time) {
    const struct frame_evidence *evidence = &frame->evidence;
    int64_t ns = evidence->end_ns - evidence->start_ns;
    if (evidence->unkept_ns)
        return;
    if (is_on_time && bottlenecks->frames)
        ns = max_ns(ns, min_ns(evidence->end_ns - bottlenecks->last_end_ns, MOST_STOOD_FOR_NS));
    int64_t *sum_ns = &bottlenecks->ns[bottleneck_of(frame, pacing, gpu_ns, is_on_time)];
    *sum_ns = min_ns(*sum_ns + ns, TIME_MAX / BOTTLENECKS);
    bottlenecks->last_end_ns = max_ns(bottlenecks->last_end_ns, evidence->end_ns);
    bottlenecks->frames++;
}
