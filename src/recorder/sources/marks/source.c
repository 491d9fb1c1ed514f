/* The source of the marks that `judder mark` and `judder top` send. A program's own marks come through its rings. */
#include "recorder/sources/shared/source.h"
#include "base/memory.h"
#include "recorder/launch/mailbox.h"

struct mark_source {
    struct sink *sink;
    struct mailbox mailbox;
    int64_t polled_ns;
};

static int64_t take_marks(void *state, const struct poll_time *time) {
    struct mark_source *source = state;
    for (struct sent_mark mark; mailbox_take(&source->mailbox, &mark);) {
        /* A sender in another time namespace has another clock. */
        int64_t time_ns = clamp_ns(mark.time_ns, max_ns(source->polled_ns - SECOND, 0), monotonic_ns());
        const char *note = arena_copy_text(&source->sink->batch->arena, mark.note, sizeof mark.note);
        sink_add_entry(source->sink, &(struct entry){ENTRY_MARK, time_ns, .mark = {*note ? note : NULL}});
    }
    source->polled_ns = time->now_ns;
    return TIME_MAX;
}

static void *start(struct source_context *context) {
    struct mailbox mailbox;
    if (!mailbox_open(&mailbox))
        return NULL;
    struct mark_source *source = allocate(sizeof *source);
    *source = (struct mark_source){&context->sink, mailbox, monotonic_ns()};
    return source;
}

static void stop(void *state) {
    struct mark_source *source = state;
    mailbox_close(&source->mailbox);
    free(source);
}

const struct source MARK_SOURCE = {start, .poll = take_marks, .stop = stop};
