#include "inprocess/agent/graphics/drm.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "inprocess/agent/graphics/pictures.h"
#include "inprocess/agent/graphics/presents.h"

/* As in the kernel's drm.h and drm_mode.h, which most systems' headers lack. */
struct crtc_request {
    uint64_t connectors;
    uint32_t connector_count, crtc, framebuffer, x, y, gamma_size, has_mode;
    uint32_t clock_khz;
    uint16_t width, hsync_start, hsync_end, total_width, hskew, height, vsync_start, vsync_end, total_height, scans;
    uint32_t rounded_hz, mode_flags, mode_type;
    char mode_name[32];
};

struct plane_request {
    uint32_t plane, crtc, framebuffer, possible_crtcs, gamma_size, format_count;
    uint64_t formats;
};

struct flip_request {
    uint32_t crtc, framebuffer, flags, target;
    uint64_t user_data;
};

struct atomic_request {
    uint32_t flags, object_count;
    uint64_t objects, property_counts, properties, values, reserved, user_data;
};

struct flip_event {
    uint32_t type, size;
    uint64_t user_data;
    uint32_t seconds, microseconds, sequence, crtc;
};

#define GET_CRTC _IOWR('d', 0xA1, struct crtc_request)
#define SET_CRTC _IOWR('d', 0xA2, struct crtc_request)
#define PAGE_FLIP _IOWR('d', 0xB0, struct flip_request)
#define GET_PLANE _IOWR('d', 0xB6, struct plane_request)
#define ATOMIC_COMMIT _IOWR('d', 0xBC, struct atomic_request)

enum { WANTS_EVENT = 1, MAY_TEAR = 2, ONLY_TESTS = 0x100, MAY_SET_MODE = 0x400 };
enum { INTERLACED = 1 << 4, DOUBLE_SCAN = 1 << 5, FLIP_COMPLETE = 2, TARGETS = 16 };

/* What a flip names: a CRTC, or the first object of an atomic commit, which is a plane as a rule. A CRTC has one flip
 * under way at a time, so threads that share an entry take turns. */
static struct target {
    uint32_t object; /* 0 when free */
    uint32_t crtc, refresh_ns;
    uint32_t asked_at; /* the count of changes of mode by then */
    uint32_t awaited;  /* the serial number of the flip whose event is to come, or 0 */
    bool may_tear;
} targets[TARGETS];

static uint32_t mode_changes = 1, last_serial;
int jd_drm_event_fd;

static struct target *target_for(uint32_t object) {
    for (struct target *each = targets; each < targets + TARGETS; each++)
        if (LOAD(each->object) == object || (!LOAD(each->object) && SWAP_IF(each->object, 0, object)))
            return each;
    return NULL;
}

static uint32_t refresh_ns_of(const struct crtc_request *crtc) {
    uint64_t pixels = (uint64_t)crtc->total_width * crtc->total_height * (crtc->scans ? crtc->scans : 1);
    if (!crtc->has_mode || !crtc->clock_khz || pixels > UINT32_MAX)
        return 0;
    uint64_t ns = pixels * 1000000 / crtc->clock_khz * (crtc->mode_flags & DOUBLE_SCAN ? 2 : 1) /
                  (crtc->mode_flags & INTERLACED ? 2 : 1);
    return ns < UINT32_MAX ? (uint32_t)ns : 0;
}

/* Two calls that only read, at a target's first flip and after each change of mode. */
static void ask_for_mode(int fd, struct target *target, bool may_be_plane) {
    struct plane_request plane = {.plane = target->object};
    struct crtc_request crtc = {.crtc = target->object};
    target->asked_at = LOAD(mode_changes);
    STORE(target->crtc, 0);
    if (!jd_may_always_call(SYS_ioctl))
        return;
    int saved_errno = errno;
    if (may_be_plane && !NEXT(ioctl)(fd, GET_PLANE, &plane))
        crtc.crtc = plane.crtc;
    if (!NEXT(ioctl)(fd, GET_CRTC, &crtc)) {
        STORE(target->refresh_ns, refresh_ns_of(&crtc));
        STORE(target->crtc, crtc.crtc);
        jd_picture_write(JD_PICTURE_RATE, (struct jd_record_picture){
                                              .window = crtc.crtc, JD_DISPLAY_DRM, .refresh_ns = target->refresh_ns});
    }
    errno = saved_errno;
}

struct flip {
    uint32_t object, flags;
    bool is_atomic;
};

/* A commit that blocks returns only once its picture is shown, so the picture is recorded first. If the flip then
 * fails, that picture never gets a fate. */
static struct jd_window hand_over(int fd, struct flip flip, uint32_t picture_flags) {
    struct target *target = jd_self_following_pictures() ? target_for(flip.object) : NULL;
    if (target && target->asked_at != LOAD(mode_changes))
        ask_for_mode(fd, target, flip.is_atomic);
    if (!target || !target->crtc)
        return (struct jd_window){0};
    if (flip.flags & WANTS_EVENT && !LOAD(target->awaited)) {
        uint32_t serial = FETCH_ADD(last_serial, 1) + 1;
        STORE(target->may_tear, (flip.flags & MAY_TEAR) != 0);
        RELEASE(target->awaited, serial);
        STORE(jd_drm_event_fd, fd + 1);
        jd_picture_write(
            JD_PICTURE_HANDED_OVER,
            (struct jd_record_picture){.window = target->crtc, JD_DISPLAY_DRM, serial, .flags = picture_flags});
    }
    return (struct jd_window){target->crtc, .api = JD_DISPLAY_DRM};
}

static void take_back(uint32_t object) {
    struct target *target = target_for(object);
    if (target)
        STORE(target->awaited, 0);
}

/* With GBM, eglSwapBuffers is the present, and the flip follows it. */
static int make_flip(int fd, unsigned long request, void *argument, struct flip flip) {
    bool is_inside = jd_inside_present();
    bool follows_present = !is_inside && jd_window_drawn_earlier((struct jd_window){0});
    struct jd_window window = hand_over(fd, flip, follows_present ? JD_PICTURE_AFTER_PRESENT : 0);
    struct jd_driver_call driver;
    jd_driver_enter(&driver, JD_WAIT_PRESENT, (uintptr_t)make_flip);
    int result = NEXT(ioctl)(fd, request, argument);
    uint64_t ticks = jd_driver_leave(&driver);
    if (result) {
        if (errno != EBUSY) /* which says that the flip before is still under way */
            take_back(flip.object);
    } else if (follows_present) {
        jd_window_drawn_earlier(window);
    } else {
        jd_window_drawn(window);
        jd_present(JD_SOURCE_DRM, flip.object, ticks);
    }
    return result;
}

bool jd_drm_ioctl(int fd, unsigned long request, void *argument, int *result) {
    const struct flip_request *legacy = (uint32_t)request == PAGE_FLIP ? argument : NULL;
    const struct atomic_request *atomic = (uint32_t)request == ATOMIC_COMMIT ? argument : NULL;
    if (atomic && (atomic->flags & ONLY_TESTS || !atomic->object_count || !atomic->objects))
        return false;
    if (legacy) {
        *result = make_flip(fd, request, argument, (struct flip){legacy->crtc, legacy->flags, false});
    } else if (atomic) {
        uint32_t first = *(const uint32_t *)(uintptr_t)atomic->objects;
        *result = make_flip(fd, request, argument, (struct flip){first, atomic->flags, true});
    } else if ((uint32_t)request == SET_CRTC) {
        *result = NEXT(ioctl)(fd, request, argument);
    } else {
        return false;
    }
    if (!legacy && (!atomic || atomic->flags & MAY_SET_MODE))
        FETCH_ADD(mode_changes, 1);
    return true;
}

static void take_flip(const struct flip_event *event) {
    for (struct target *each = targets; event->crtc && each < targets + TARGETS; each++) {
        uint32_t serial =
            LOAD(each->crtc) == event->crtc ? __atomic_exchange_n(&each->awaited, 0, __ATOMIC_ACQUIRE) : 0;
        if (serial)
            jd_picture_write_shown((struct jd_record_picture){.window = event->crtc,
                                                              JD_DISPLAY_DRM,
                                                              serial,
                                                              .refresh_ns = LOAD(each->refresh_ns),
                                                              .flags = LOAD(each->may_tear) ? 0 : JD_PICTURE_SYNCED},
                                   CLOCK_MONOTONIC,
                                   event->seconds * UINT64_C(1000000000) + event->microseconds * UINT64_C(1000));
    }
}

void jd_drm_take_events(const void *events, size_t size) {
    struct flip_event event;
    for (size_t at = 0; size - at >= sizeof event; at += event.size) {
        memcpy(&event, (const char *)events + at, sizeof event);
        if (event.size < 2 * sizeof(uint32_t) || event.size > size - at)
            return;
        if (event.type == FLIP_COMPLETE && event.size == sizeof event)
            take_flip(&event);
    }
}
