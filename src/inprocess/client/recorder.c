/* Starting a recorder, and asking the recorder for a stream's totals. */
#include <errno.h>
#include <string.h>

#include "inprocess/client/link.h"
#include "inprocess/client/spawn.h"
#include "inprocess/client/sticky.h"

enum { NAP_NS = 500000, MOST_NAPS = 4000 };

_Static_assert(sizeof(struct jd_totals) - offsetof(struct jd_totals, frames) <=
                   sizeof((struct jd_header *)0)->control.answer,
               "the answer must fit");

/* Not nanosleep, which is a cancellation point. */
static void nap(void) {
    SYSTEM_CALL(SYS_nanosleep, &((long[]){0, NAP_NS}), 0);
}

int jd_start_recorder(const char *const *flags) {
    int result = jd_spawn_recorder(jd_core(), flags);
    if (!result)
        jd_resend_sticky_records();
    return result;
}

static int request_totals(const struct jd_header *header, uint32_t key, struct jd_totals *totals) {
    static uint32_t last_ticket;
    uint32_t ticket = ++last_ticket;
    jd_resend_sticky_records();
    jd_core()->write_object(JD_RECORD_REQUEST, key, ticket);
    for (int naps = 0; ACQUIRE(header->control.answered) != ticket; naps++) {
        if (naps == MOST_NAPS)
            return -ETIMEDOUT;
        nap();
    }
    size_t size = totals->size < sizeof *totals ? totals->size : sizeof *totals;
    memcpy((char *)totals + offsetof(struct jd_totals, frames), header->control.answer,
           size - offsetof(struct jd_totals, frames));
    return 0;
}

int jd_get_totals(const char *stream, struct jd_totals *totals) {
    static uint32_t requesting_pid; /* one request at a time; a lock that a fork leaves open */
    if (!totals || totals->size < offsetof(struct jd_totals, frames))
        return -EINVAL;
    const struct jd_header *header = jd_core()->header();
    if (!header || !jd_core()->has_recorder())
        return -ENOTCONN;
    for (int naps = 0; __atomic_exchange_n(&requesting_pid, header->pid, __ATOMIC_ACQUIRE) == header->pid; naps++) {
        if (naps == MOST_NAPS)
            return -ETIMEDOUT;
        nap();
    }
    int result = request_totals(header, jd_stream_key(stream), totals);
    RELEASE(requesting_pid, 0);
    return result;
}
