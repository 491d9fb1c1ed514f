/* judder: tells why a frame was late. This header is valid as C11 and as C++17.
 *
 * Any thread may call any function. None ends the program or changes errno, and unless its comment says otherwise, none
 * waits or allocates and each is safe in a signal handler. Those that return an int give 0, or a negative errno.
 * Names are copied, up to 1,023 bytes. A structure starts with its size, so that it can grow in later releases.
 * Names that end in an underscore serve the macros, and are not for programs to use.
 */
#ifndef JUDDER_H
#define JUDDER_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* With JD_DISABLE defined, all of judder is compiled out and the program needs no library. */
#ifdef JD_DISABLE
#define JD_API static inline __attribute__((unused, no_instrument_function))
#else
#define JD_API __attribute__((visibility("default")))
#endif

/* ---- Frames. docs/frames.md says how they are judged. A null `stream` is the one that jd_frame feeds. ---- */

/* Says that a frame was presented just now. From then on, this replaces the presents that judder sees by itself on
 * the calling thread. */
JD_API void jd_frame(void);

enum jd_frame_flag {
    JD_FRAME_STATIC = 1,  /* nothing in the picture moves, so a delay does not show */
    JD_FRAME_DROPPED = 2, /* a video frame that was given up, not shown */
};

/* Set `size` to the structure's, and zero whatever is not known. */
struct jd_frame_info {
    uint32_t size;
    uint32_t flags;
    const char *stream;
    int64_t time_ns; /* when the present returned, on CLOCK_MONOTONIC; 0 for now */
    int64_t due_ns;  /* when a video frame should have been shown, on the same clock */
    int64_t blit_ns; /* spent copying the picture */
    int64_t wait_ns; /* spent blocked in the swap */
    uint32_t hold;   /* the refreshes that should have passed since the present before; 0 for 1 */
    uint32_t fiber;  /* the one that presented; 0 for the calling thread */
};

/* The full form of jd_frame. */
JD_API int jd_frame_with(const struct jd_frame_info *info);

/* Tags the process's next frame with something that was done for it. A frame takes up to 16 names, and the bytes of
 * one name add up. "handover" marks a change of screen, whose freeze is no fault. */
JD_API void jd_op(const char *name, uint64_t bytes);

/* Takes back the notes of that name that no frame has taken yet. */
JD_API void jd_op_withdraw(const char *name);

/* A garbage collection or another pause of a runtime, on the calling thread. Of nested ones, the outermost counts. */
JD_API void jd_pause_begin(const char *name);
JD_API void jd_pause_begin_generation(const char *name, unsigned generation);
JD_API void jd_pause_end(void);

/* These three hold until they are said again. A null `stream` means every stream that has not been named in such a
 * call, those that judder sees by itself too. Together they keep up to 128 things. */

/* The display's true rate, or 0 to have it inferred. */
JD_API int jd_set_refresh(const char *stream, double hz);

/* Whether motion is going on now. While it is not, presents are static and their absence is no stall. Once it is again,
 * a frame is owed. */
JD_API int jd_set_moving(const char *stream, int moving);

/* A fact about the rig, such as "panel" and "128x64", for reports and the stats file. Each is up to 255 bytes. */
JD_API int jd_set_fact(const char *key, const char *value);

/* Calls `swap`, which must block until the next refresh, for about `seconds` (8 to 256 times), and gives the rate.
 * -EAGAIN if it does not block or is not steady. Waits, and is as safe in a signal handler as `swap` is. */
JD_API int jd_measure_refresh(void (*swap)(void *context), void *context, double seconds, double *hz);

/* ---- Fibers: threads that the program schedules itself, such as jobs or an emulator's guests. See docs/path.md. ----
 *
 * A fiber is known by a handle that the program picks; calls for the handle 0 do nothing. Any thread may speak of any
 * fiber, and calls take effect in the order in which they were made. None waits or allocates, and each is safe in a
 * signal handler. With no recorder they have no effect. */

enum jd_role { JD_ROLE_MAIN = 1, JD_ROLE_PRESENTER = 2 };

enum jd_built_in_state {
    JD_STATE_OFF,  /* not started, or suspended */
    JD_STATE_RUN,  /* say this on the real thread that runs it, whose stacks it is then given */
    JD_STATE_CORE, /* could run, but has no core */
    JD_STATE_HOST, /* in a call to the host */
    JD_STATE_SLEEP,
    JD_STATE_WAIT_SYNC, /* this and the rest are waits, which a wake can end */
    JD_STATE_WAIT_CV,
    JD_STATE_WAIT_LOCK,
    JD_STATE_WAIT_ADDR,
};

/* Names a fiber, or changes what was said of it. Reports show the first 63 bytes of the name, and the priority as it
 * is. Up to 16,384 fibers may be alive at once. */
JD_API void jd_fiber_name(uint32_t fiber, const char *name, int32_t priority, uint32_t roles);

/* Comes after its last wake of another. The handle is then free for a new fiber. */
JD_API void jd_fiber_end(uint32_t fiber);

/* Returns a state of the program's own, the same for the same arguments. A wait is reported as "wait NAME". */
JD_API uint32_t jd_fiber_declare_state(const char *name, int is_wait);

/* The fiber is in this state from now on: an enum jd_built_in_state, or one that was declared. */
JD_API void jd_fiber_state(uint32_t fiber, uint32_t state);

/* `waker` ends the wait that `fiber` was said to be in. 0 is the host, which is no fiber: a timer, or a device. */
JD_API void jd_fiber_wake(uint32_t fiber, uint32_t waker);

/* As jd_frame, but the frame's path starts at this fiber. With 0, it is jd_frame. */
JD_API void jd_fiber_frame(uint32_t fiber);

/* ---- The recorder ---- */

/* Starts `judder attach` on this process, with `flags`, a list that ends with a null, or null. Waits until it has
 * attached. -EALREADY if there is a recorder, -ENOENT if judder is not installed, -EIO if it refused, and said why on
 * standard error. Allocates, and is not safe in a signal handler. */
JD_API int jd_start_recorder(const char *const *flags);

/* Set `size` to the structure's. docs/frames.md defines the counts. */
struct jd_totals {
    uint32_t size;
    uint32_t reserved;
    uint64_t frames, moving_frames, timed_frames;
    uint64_t late_frames, missed_refreshes, early_frames;
    uint64_t freezes, handover_freezes, gaps;
    int64_t freeze_ns, worst_interval_ns;
    double refresh_hz; /* 0 unless the rate is fixed */
};

/* A stream's totals since its recorder began, with every frame before this call. If jd_frame has not been called, a
 * null `stream` is the one with most frames. Waits for the recorder, usually under 20 ms, so keep it off the thread
 * that presents. -ENOTCONN with no recorder, -ETIMEDOUT after 2 s. Not safe in a signal handler. */
JD_API int jd_get_totals(const char *stream, struct jd_totals *totals);

/* ---- Zones ---- */

/* Times the rest of the enclosing scope under `name`, a string literal. */
#define JD_ZONE(name) JD_ZONE_NUMBERED_(name, __COUNTER__)

/* A place in the source. It must be static, and start with an `id` of 0. */
struct jd_site {
    uint32_t id;
    uint32_t line;
    const char *name;
    const char *file;
};

/* The halves of JD_ZONE, for other languages and for zones that are not a scope. They nest on one thread. */
JD_API void jd_zone_begin(struct jd_site *site);
JD_API void jd_zone_end(struct jd_site *site);

/* ---- The inline path. src/wire/segment.h explains the protocol that it follows. ---- */

#define JD_INLINE_ static inline __attribute__((always_inline, no_instrument_function))
#define JD_LIKELY_(condition) __builtin_expect(!!(condition), 1)

#define JD_ZONE_NUMBERED_(name, number) JD_ZONE_DECLARE_(name, number)
#define JD_ZONE_DECLARE_(name, number)                                                           \
    static struct jd_site jd_site_##number##_ = {0, __LINE__, "" name "", __FILE__};             \
    struct jd_site *const jd_zone_##number##_ __attribute__((cleanup(jd_zone_leave_), unused)) = \
        jd_zone_enter_(&jd_site_##number##_)

enum { JD_BLOCK_BYTES_ = 16368, JD_RECORD_ZONE_BEGIN_ = 1, JD_RECORD_ZONE_END_ = 2 };

struct jd_record_ {
    uint32_t type_and_size;
    uint32_t word;
    uint64_t ticks;
};

struct jd_block_ {
    uint32_t used;
    uint32_t reserved[3];
    unsigned char bytes[JD_BLOCK_BYTES_];
};

struct jd_cursor_ {
    struct jd_block_ *block; /* null until the library lends one, and wherever there is no cycle counter */
    uint32_t busy;           /* an append is under way, so a signal handler must keep out */
};

extern __thread struct jd_cursor_ jd_thread_cursor_ __attribute__((visibility("default"), tls_model("initial-exec")));

#ifdef __cplusplus
#define JD_CAST_(type, value) static_cast<type>(value)
#else
#define JD_CAST_(type, value) ((type)(value))
#endif

JD_INLINE_ uint64_t jd_cycles_(void) {
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#else
    return 0;
#endif
}

/* Returns 0 where the library must do it. */
JD_INLINE_ int jd_append_(uint32_t type, const struct jd_site *site) {
    const uint32_t size = sizeof(struct jd_record_);
    uint32_t id = __atomic_load_n(&site->id, __ATOMIC_RELAXED);
    int appended = 0;
    if (!JD_LIKELY_(id && !jd_thread_cursor_.busy))
        return 0;
    jd_thread_cursor_.busy = 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    struct jd_block_ *block = jd_thread_cursor_.block;
    if (JD_LIKELY_(block)) {
        uint32_t used = __atomic_load_n(&block->used, __ATOMIC_RELAXED);
        if (JD_LIKELY_((used & 0xFFFF) <= JD_BLOCK_BYTES_ - size)) {
            struct jd_record_ *record = JD_CAST_(struct jd_record_ *, JD_CAST_(void *, block->bytes + (used & 0xFFFF)));
            record->type_and_size = type | size << 16;
            record->word = id;
            record->ticks = jd_cycles_();
            __atomic_store_n(&block->used, used + 0x10000 + size, __ATOMIC_RELEASE);
            appended = 1;
        }
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    jd_thread_cursor_.busy = 0;
    return appended;
}

JD_INLINE_ struct jd_site *jd_zone_enter_(struct jd_site *site) {
    if (!JD_LIKELY_(jd_append_(JD_RECORD_ZONE_BEGIN_, site)))
        jd_zone_begin(site);
    return site;
}

JD_INLINE_ void jd_zone_leave_(struct jd_site *const *site) {
    if (!JD_LIKELY_(jd_append_(JD_RECORD_ZONE_END_, *site)))
        jd_zone_end(*site);
}

#ifdef __cplusplus
}
#endif

#include <judder/profile.h>
#include <judder/stats.h>
#include <judder/traces.h>

#ifdef JD_DISABLE
#include <judder/disabled.h>
#endif

#endif
