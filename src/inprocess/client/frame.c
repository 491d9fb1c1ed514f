/* Frames that a program announces itself, and what it notes about them. */
#include <errno.h>
#include <string.h>

#include "inprocess/client/link.h"
#include "inprocess/client/sticky.h"

enum { MAX_HOLD = 65535, LATEST_TIME_LOG2 = 61 };

static void write_present(const struct jd_record_present *present) {
    jd_resend_sticky_records();
    jd_core()->frame(present);
}

void jd_frame(void) {
    write_present(&(struct jd_record_present){.source = JD_SOURCE_API, .hold = 1});
}

static bool is_time(int64_t ns) {
    return ns >= 0 && !(ns >> LATEST_TIME_LOG2);
}

int jd_frame_with(const struct jd_frame_info *given) {
    struct jd_frame_info info = {0};
    if (!given || given->size < sizeof given->size)
        return -EINVAL;
    memcpy(&info, given, given->size < sizeof info ? given->size : sizeof info);
    if (info.hold > MAX_HOLD || info.flags & ~(uint32_t)(JD_FRAME_STATIC | JD_FRAME_DROPPED) ||
        !is_time(info.time_ns) || !is_time(info.due_ns) || !is_time(info.blit_ns) || !is_time(info.wait_ns))
        return -EINVAL;
    uint32_t key = jd_stream_key(info.stream);
    if (!key && info.stream && *info.stream)
        return 0; /* nothing is being recorded, or the loss of the name has been counted */
    write_present(&(struct jd_record_present){.head.word = info.flags,
                                              .key = key,
                                              .source = JD_SOURCE_API,
                                              .fiber = info.fiber,
                                              .hold = info.hold ? info.hold : 1,
                                              .blit_ns = (uint64_t)info.blit_ns,
                                              .wait_ns = (uint64_t)info.wait_ns,
                                              .time_ns = (uint64_t)info.time_ns,
                                              .due_ns = (uint64_t)info.due_ns});
    return 0;
}

static void write_named(enum jd_record_type type, const char *name, uint64_t number) {
    uint32_t site = name ? jd_core()->site(name, "", 0) : 0;
    if (site)
        jd_core()->write_object(type, site, number);
}

void jd_op(const char *name, uint64_t bytes) {
    write_named(JD_RECORD_OP, name, bytes);
}

void jd_op_withdraw(const char *name) {
    write_named(JD_RECORD_OP_WITHDRAWN, name, 0);
}

void jd_mark(const char *note) {
    jd_core()->write_object(JD_RECORD_MARK, note && *note ? jd_core()->site(note, "", 0) : 0, 0);
}

void jd_pause_begin_generation(const char *name, unsigned generation) {
    jd_core()->write_object(JD_RECORD_PAUSE_BEGIN, jd_core()->site(name ? name : "pause", "", 0), generation);
}

void jd_pause_begin(const char *name) {
    jd_pause_begin_generation(name, 0);
}

void jd_pause_end(void) {
    jd_core()->write_object(JD_RECORD_PAUSE_END, 0, 0);
}
