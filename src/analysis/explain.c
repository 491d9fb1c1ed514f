#include "analysis/explain.h"

#include "analysis/graph/wait_graph.h"

struct study {
    struct wait_graph wait_graph;
    struct path path;
    struct walked_frame walked;
};

static void begin(struct study *study, const struct frame_to_explain *frame) {
    *study = (struct study){.walked = {frame->timeline, &study->path, frame->end_ns, frame->expected_ns}};
    wait_graph_open(&study->wait_graph, frame->timeline, frame->start_ns, frame->end_ns);
    wait_graph_walk(&study->wait_graph, frame->presenter, &study->path);
}

static void end(struct study *study) {
    path_free(&study->path);
    wait_graph_close(&study->wait_graph);
}

void learn_frame(const struct frame_to_explain *frame, struct baseline *baseline) {
    struct study study;
    begin(&study, frame);
    baseline_add(baseline, &study.walked);
    end(&study);
}

void sum_frame(const struct frame_to_explain *frame, struct path_sum *sum) {
    if (frame->unkept_ns) {
        sum->frames_without_detail++;
        return;
    }
    struct study study;
    begin(&study, frame);
    path_sum_add(sum, &study.walked, frame->presenter);
    end(&study);
}

static struct thread_group thread_group_of(const struct study *study, uint32_t thread) {
    return timeline_thread_group(study->walked.timeline, thread, study->walked.end_ns);
}

static void sum_parts(const struct study *study, struct explanation *explanation) {
    struct map places = {0};
    explanation->parts.count = 0;
    for (size_t index = study->path.steps.count; index--;) {
        const struct step *step = &study->path.steps.items[index];
        uint64_t key = part_key(&study->walked, step);
        if (!map_get(&places, key)) {
            ARRAY_PUSH(explanation->parts,
                       (struct part){thread_group_of(study, step->thread), step->kind, 0, step_state(step)});
            map_put(&places, key, explanation->parts.count);
        }
        explanation->parts.items[map_get(&places, key) - 1].ns +=
            step_ns(step); // NOLINT(clang-analyzer-core.NullDereference)
    }
    map_free(&places);
}

static struct frame_step describe_step(const struct study *study, const struct baseline *baseline,
                                       const struct step *step) {
    struct frame_step described = {step->start_ns, step->end_ns, thread_group_of(study, step->thread), step->kind,
                                   .is_pacing = baseline_is_pacing(baseline, &study->walked, step)};
    const struct state_interval *interval = step->interval;
    if (interval) {
        described.wait = interval->driver_call ? interval->driver_call->wait : interval->wait;
        described.stack = interval->stack;
        described.text = interval->text;
        described.state = interval->state;
    }
    if (step->link >= 0) {
        const struct link *link = &study->path.links.items[step->link];
        described.has_waiter = true;
        const struct state_interval *wait = wait_during(&study->path, step->link, step);
        described.waiter = (struct via_step){thread_group_of(study, link->thread), wait->wait, wait->inferred,
                                             wait->stack, wait->state};
    }
    return described;
}

void explain_frame(const struct frame_to_explain *frame, const struct baseline *baseline,
                   struct explanation *explanation, struct frame_report *detail) {
    struct study study;
    begin(&study, frame);
    find_cause(&explanation->cause, &study.walked, baseline, frame->unkept_ns);
    if (frame->unkept_ns == frame->end_ns - frame->start_ns)
        explanation->cause =
            (struct cause){.missing = MISSING_DETAIL, .thread_group = thread_group_of(&study, frame->presenter)};
    sum_parts(&study, explanation);
    for (size_t index = study.path.steps.count; detail && index--;)
        ARRAY_PUSH(detail->steps, describe_step(&study, baseline, &study.path.steps.items[index]));
    end(&study);
}
