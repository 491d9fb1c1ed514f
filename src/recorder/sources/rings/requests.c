#include "recorder/sources/rings/requests.h"

#include <fcntl.h>

#include "wire/profile.h"

void pass_on_profile_request(struct reader *reader, const struct ordered_record *ordered) {
    struct batch *batch = reader->sink->batch;
    struct request request = {REQUEST_RESET, batch->items.count, ordered->time_ns, .process = reader->process->id};
    if (record_type(&ordered->head) == JD_RECORD_PROFILE_REQUEST) {
        request.kind = REQUEST_RESULTS;
        request.number = ordered->head.word;
        request.offset = (uint32_t)ordered->object.object;
        request.room = (uint32_t)(ordered->object.object >> 32);
        if (request.offset < JD_POOL_OFFSET || request.room <= sizeof(struct jd_results) ||
            (uint64_t)request.offset + request.room > reader->process->view.size ||
            batch->replies_due >= MAX_REQUESTS || reader->sink->shedding_presents ||
            (request.fd = fcntl(reader->process->fd, F_DUPFD_CLOEXEC, 0)) < 0)
            return;
        request.calls = call_tables_since_reset(reader);
        batch->replies_due++;
    }
    ARRAY_PUSH(batch->requests, request);
}
