/* Starting and stopping the profile, with a recorder of its own where the process has none. */
#include "inprocess/client/profile.h"

#include <errno.h>

#include "inprocess/client/link.h"

static int start_recorder(const struct jd_header *header) {
    static const char *const FLAGS[] = {"--quiet", "--output", "/dev/null", "--stall", "0", NULL};
    static uint32_t starting_pid; /* a lock that a fork leaves open */
    static uint32_t failed_pid;
    static int failure;
    while (__atomic_exchange_n(&starting_pid, header->pid, __ATOMIC_ACQUIRE) == header->pid)
        jd_nap();
    /* A program may start its profile in every frame, and must not pay for a failure each time. */
    int result = failed_pid == header->pid ? failure : jd_start_recorder(FLAGS);
    if (result && result != -EALREADY) {
        failed_pid = header->pid;
        failure = result;
    }
    RELEASE(starting_pid, 0);
    return result == -EALREADY ? 0 : result;
}

int jd_profile_find_recorder(void) {
    static uint32_t sent_pid, sent_attachments;
    const struct jd_header *header = jd_core()->header();
    if (!header)
        return -ENOTSUP;
    if (header->flags & JD_HAS_AGENT)
        return 0;
    int result = jd_core()->has_recorder() ? 0 : start_recorder(header);
    uint32_t attachments = LOAD(header->control.attachments);
    if (!result && (LOAD(sent_pid) != header->pid || LOAD(sent_attachments) != attachments)) {
        STORE(sent_pid, header->pid);
        STORE(sent_attachments, attachments);
        jd_core()->profile->resend();
    }
    return result;
}

int jd_profile_start(void) {
    jd_profile_find_recorder();
    jd_core()->profile->start();
    return 0;
}

int jd_profile_stop(void) {
    return jd_core()->profile->stop();
}

int jd_profile_reset(void) {
    return jd_core()->profile->reset();
}

int jd_profile_is_active(void) {
    return jd_core()->profile->is_active();
}

int jd_profile_set_rate(uint32_t hz) {
    if (!hz || hz > JD_MOST_SAMPLE_HZ)
        return -EINVAL;
    jd_core()->profile->set_rate(hz);
    return 0;
}

uint32_t jd_profile_rate(void) {
    return jd_core()->profile->rate();
}
