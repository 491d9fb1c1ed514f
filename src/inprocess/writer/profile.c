#include "inprocess/writer/profile.h"

#include <errno.h>

#include "inprocess/writer/calls.h"
#include "inprocess/writer/sampler.h"
#include "inprocess/writer/session.h"
#include "inprocess/writer/thread_discovery.h"

static const uint64_t TIMEOUT_NS = UINT64_C(10000000000);

static uint32_t depth;
static uint32_t results_offset, results_room, last_ticket, is_requesting;

static bool is_active(void) {
    return __atomic_load_n(&depth, __ATOMIC_SEQ_CST);
}

/* When a start and a stop race, the loop makes sure that the last thread to publish has seen both. */
static void publish_state(bool to_recorder) {
    bool active;
    do {
        active = is_active();
        jd_calls_set_inside(active);
        if (to_recorder)
            jd_write_object(JD_RECORD_PROFILE, active, 0);
    } while (is_active() != active);
}

static void take_samples(void) {
    if (!jd_process.hooks && jd_self() && jd_has_recorder())
        jd_thread_discovery_start(is_active);
}

static void resend(void) {
    if (is_active()) {
        take_samples();
        publish_state(true);
    }
}

/* The outermost start may be another thread's, and not be finished yet. */
static void start(void) {
    if (FETCH_ADD(depth, 1))
        publish_state(false);
    else
        resend();
}

static int stop(void) {
    uint32_t before;
    do {
        before = LOAD(depth);
        if (!before)
            return -EINVAL;
    } while (!SWAP_IF(depth, before, before - 1));
    if (before == 1)
        publish_state(true);
    return 0;
}

static int reset(void) {
    if (is_active())
        return -EBUSY;
    if (jd_self())
        jd_calls_reset();
    jd_write_object(JD_RECORD_PROFILE_RESET, 0, 0);
    return 0;
}

/* Returns 0, or a negative errno if waiting longer is useless. */
static int nap_until(uint64_t deadline_ns) {
    SYSTEM_CALL(SYS_nanosleep, &((long[]){0, 1000000}), 0);
    return !jd_has_recorder() ? -ENOTCONN : jd_monotonic_ns() > deadline_ns ? -ETIMEDOUT : 0;
}

static int request_results(uint64_t deadline_ns, int (*take)(const struct jd_results *, uint32_t, void *),
                           void *context) {
    if (!results_offset) {
        results_room = LOAD(jd_process.size) / JD_RESULTS_SHARE & ~7u;
        results_offset = jd_take_from_pool(results_room, sizeof(struct jd_results));
    }
    if (!results_offset)
        return -ENOMEM;
    jd_calls_enter_inherited();
    const struct jd_results *results = (const void *)((char *)jd_process.segment + results_offset);
    jd_write_object(JD_RECORD_PROFILE_REQUEST, ++last_ticket, (uint64_t)results_room << 32 | results_offset);
    for (int failure; ACQUIRE(results->ticket) != last_ticket;)
        if ((failure = nap_until(deadline_ns)))
            return failure;
    return take(results, results_room, context);
}

static int read_results(int (*take)(const struct jd_results *, uint32_t, void *), void *context) {
    uint64_t deadline_ns = jd_monotonic_ns() + TIMEOUT_NS;
    if (!jd_self() || !jd_has_recorder())
        return -ENOTCONN;
    for (int failure; !SWAP_IF(is_requesting, false, true);)
        if ((failure = nap_until(deadline_ns)))
            return failure;
    int result = request_results(deadline_ns, take, context);
    RELEASE(is_requesting, false);
    return result;
}

const struct jd_profile_core jd_own_profile = {start,           stop,      reset,  jd_sampler_set_rate,
                                               jd_sampler_rate, is_active, resend, read_results};

void jd_profile_follow_fork(void) {
    results_offset = 0;
    is_requesting = false;
    jd_thread_discovery_forget();
    if (is_active())
        publish_state(true);
}
