#include "recorder/sources/requests.h"

#include <fcntl.h>

#include "wire/profile.h"

void pass_on_profile_request(struct live_process *process, struct workbench *bench, const struct mark *mark) {
    struct batch *batch = bench->batch;
    struct request request = {REQUEST_RESET, batch->items.count, mark->time_ns, .process = process->id};
    if (record_type(&mark->head) == JD_RECORD_PROFILE_REQUEST) {
        request.kind = REQUEST_RESULTS;
        request.number = mark->head.word;
        request.offset = (uint32_t)mark->object.object;
        request.room = (uint32_t)(mark->object.object >> 32);
        if (request.offset < JD_POOL_OFFSET || request.room <= sizeof(struct jd_results) ||
            (uint64_t)request.offset + request.room > process->view.size || batch->replies_due >= MAX_REQUESTS ||
            bench->shedding_presents || (request.fd = fcntl(process->fd, F_DUPFD_CLOEXEC, 0)) < 0)
            return;
        request.calls = call_tables_since_reset(process, bench);
        batch->replies_due++;
    }
    ARRAY_PUSH(batch->requests, request);
}
