#include "analysis/cause/walked_frame.h"

void walk_frame(struct walked_frame *frame, const struct frame_evidence *evidence) {
    *frame = (struct walked_frame){.evidence = *evidence};
    wait_graph_open(&frame->graph, evidence->timelines, evidence->start_ns, evidence->end_ns);
    wait_graph_walk(&frame->graph, evidence->presenter, &frame->path);
    int32_t last_crossing = NO_LINK;
    ARRAY_EACH (step, frame->path.steps) {
        int32_t crossing = step_crossing(&frame->path, step);
        if (crossing != NO_LINK && crossing == last_crossing)
            ARRAY_LAST(frame->own_steps).start_ns = step->start_ns;
        else
            ARRAY_PUSH(frame->own_steps, step_in_own_process(&frame->path, step));
        last_crossing = crossing;
    }
}

void walked_frame_free(struct walked_frame *frame) {
    ARRAY_FREE(frame->own_steps);
    path_free(&frame->path);
    wait_graph_close(&frame->graph);
}
