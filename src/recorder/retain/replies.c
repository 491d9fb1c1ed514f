#include "recorder/retain/replies.h"

#include <judder.h>
#include <unistd.h>

static void count_frame(void *totals, const struct frame *frame) {
    totals_add(totals, frame);
}

void reply_with_totals(const struct request *request, const struct totals *settled, const struct judge *judge) {
    struct totals all = {0};
    struct rate rate = {0};
    if (settled)
        totals_merge(&all, settled);
    if (judge)
        judge_peek(judge, count_frame, &all, &rate);
    struct jd_totals answer = {
        .frames = all.frames,
        .moving_frames = all.moving_frames,
        .timed_frames = all.timed_frames,
        .late_frames = all.late_frames,
        .missed_refreshes = all.missed_refreshes,
        .early_frames = all.early_frames,
        .freezes = all.freezes,
        .handover_freezes = all.handover_freezes,
        .gaps = all.gaps,
        .freeze_ns = all.freeze_ns,
        .worst_interval_ns = all.worst_interval_ns,
        .refresh_hz = rate.refresh_hz,
    };
    totals_free(&all);
    /* Through the file, not the mapping, which is the collector's and may be gone. The ticket goes last. */
    size_t size = sizeof answer - offsetof(struct jd_totals, frames);
    if (pwrite(request->fd, (const char *)&answer + sizeof answer - size, size,
               offsetof(struct jd_header, control.answer)) == (ssize_t)size)
        (void)!pwrite(request->fd, &request->number, sizeof request->number,
                      offsetof(struct jd_header, control.answered));
    close(request->fd);
}
