#include "inprocess/writer/bell.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>

#include "inprocess/writer/session.h"

static struct jd_bell *bell; /* null if this process cannot ring */

void jd_bell_open(void) {
    char path[JD_PATH_BYTES] = "";
    if (!jd_session_folder() || !jd_may_always_call(SYS_futex))
        return;
    jd_append_text(path, sizeof path, jd_session_folder());
    jd_append_text(path, sizeof path, "/" JD_BELL_FILE);
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    bell = jd_map(NULL, sizeof *bell, MAP_SHARED, (int)fd);
    SYSTEM_CALL(SYS_close, fd);
}

/* The kernel wakes at the first address in any case, and adds at the second. */
static bool ring(uint32_t *word) {
    return SYSTEM_CALL(SYS_futex, word, FUTEX_WAKE_OP, INT_MAX, 0, word,
                       FUTEX_OP(FUTEX_OP_ADD, 1, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

static void stop_ringing(void) {
    STORE(bell, NULL);
    __atomic_fetch_and(&jd_process.segment->header.flags, ~(uint32_t)JD_RINGS_BELL, __ATOMIC_SEQ_CST);
}

/* This first ring also maps the page, so that no later one takes the address space's lock. */
void jd_bell_announce_segment(void) {
    if (!bell)
        return;
    __atomic_fetch_or(&jd_process.segment->header.flags, JD_RINGS_BELL, __ATOMIC_SEQ_CST);
    if (!ring(&bell->any))
        stop_ringing();
}

void jd_bell_stop(void) {
    struct jd_bell *last = LOAD(bell);
    if (!last)
        return;
    stop_ringing();
    ring(&last->any);
}

void jd_bell_stop_if_forbidden(void) {
    if (!jd_may_always_call(SYS_futex))
        jd_bell_stop();
}

void jd_bell_ring_awaited(uint32_t happened) {
    uint32_t awaited = __atomic_fetch_and(&jd_process.segment->header.awaited, ~happened, __ATOMIC_SEQ_CST) & happened;
    struct jd_bell *known = LOAD(bell);
    if (known && awaited & ~(uint32_t)JD_AWAIT_RECORD &&
        (!ring(&known->any) || (awaited & JD_AWAIT_URGENT && !ring(&known->urgent))))
        stop_ringing();
}

void jd_bell_tell_present(const struct jd_record_present *present, uint64_t ticks) {
    struct jd_extension *extension = jd_extension_of(jd_process.segment);
    uint64_t mixed = (present->key * 31 + present->source) * 0x9E3779B97F4A7C15u + present->hold;
    uint32_t signature = (uint32_t)((mixed * 31 + present->head.word) * 0xBF58476D1CE4E5B9u >> 32);
    bool is_news = signature != LOAD(extension->present_signature);
    STORE(extension->present_signature, signature);
    if (!(present->head.word & JD_FRAME_DROPPED))
        STORE(extension->present_time, (uint32_t)(ticks >> JD_PRESENT_TIME_SHIFT));
    jd_bell_tell_surely(JD_AWAIT_PRESENT | (is_news ? JD_AWAIT_NEWS : 0u));
}
