/* judder: tells why a frame was late. This header is valid as C11 and as C++17.
 *
 * Any thread may call any function. None ends the program or changes errno, and unless its comment says otherwise, none
 * waits or allocates and each is safe in a signal handler. Those that can fail return 0, or a negative errno.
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

/* A cycle: work that has a deadline of its own, such as one turn of a control loop. It is late if it ends after
 * `deadline_ns`. `due_ns` is when it should have begun, or 0 if that is not known; both are on CLOCK_MONOTONIC.
 * `stream` may be null. A thread has one open cycle, and another begin drops it. After a thread's first cycle, neither
 * call blocks, allocates or takes a page fault. */
JD_API int jd_deadline_begin(const char *stream, int64_t due_ns, int64_t deadline_ns);
JD_API void jd_deadline_end(void);

/* Tags the process's next frame with something that was done for it. A frame takes up to 16 names, and the bytes of
 * one name add up. "handover" marks a change of screen, whose freeze is no fault. */
JD_API void jd_op(const char *name, uint64_t bytes);

/* Takes back the notes of that name that no frame has taken yet. */
JD_API void jd_op_withdraw(const char *name);

/* Says "I just saw one", as `judder mark` does: the last seconds are kept in detail, and the report opens with them.
 * `note` may be null. */
JD_API void jd_mark(const char *note);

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

/* ---- Fibers: threads that the program schedules itself, such as jobs. See docs/guides/emulator.md. ----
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
 * attached. -EALREADY if there is a recorder, -ENOENT if judder is not installed, -ENOTSUP with JUDDER_ATTACH=0,
 * -E2BIG for too many flags, -EIO if it refused, and said why on standard error. Allocates, and is not safe in a signal
 * handler. */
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

#ifdef __cplusplus
}
#endif

#include <judder/inline.h>

#include <judder/profile.h>
#include <judder/stats.h>
#include <judder/traces.h>

#ifdef JD_DISABLE
#include <judder/disabled.h>
#endif

#endif
