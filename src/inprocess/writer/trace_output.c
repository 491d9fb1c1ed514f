#include "inprocess/writer/trace_output.h"

#include "inprocess/writer/thread.h"

static jd_trace_handler *handler;
static uint64_t first_line_ns;

static void set_handler(jd_trace_handler *wanted) {
    RELEASE(handler, wanted);
}

static bool hand_over(const struct jd_trace_line *line) {
    static THREAD_LOCAL bool is_inside;
    jd_trace_handler *handle = ACQUIRE(handler);
    if (handle && !is_inside) {
        is_inside = true;
        handle(line);
        is_inside = false;
    }
    return handle;
}

const struct jd_trace_output_core jd_own_trace_output = {set_handler, hand_over, &first_line_ns};
