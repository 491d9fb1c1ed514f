/* A stand-in for the kernel's DRM interface, with one CRTC at 200 Hz and one plane. It answers ioctl below the agent.
 * A flip completes at once. Its event goes to the descriptor after the card's, which is the other end of a pipe. */
#include <errno.h>
#include <libdrm/drm.h>
#include <stdarg.h>
#include <unistd.h>

#include "../loop.h"

enum { PLANE = 31, CRTC = 40 };

int card_queries;

static int complete_flip(int fd, uint32_t flags, uint64_t user_data) {
    int64_t ns = now_ns();
    struct drm_event_vblank event = {{DRM_EVENT_FLIP_COMPLETE, sizeof event}, user_data, (uint32_t)(ns / (1000 * MS)),
                                     (uint32_t)(ns % (1000 * MS) / 1000),     0,         CRTC};
    if (flags & DRM_MODE_PAGE_FLIP_EVENT)
        REQUIRE(write(fd + 1, &event, sizeof event) == sizeof event);
    return 0;
}

int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    union {
        struct drm_mode_crtc crtc;
        struct drm_mode_get_plane plane;
        struct drm_mode_crtc_page_flip flip;
        struct drm_mode_atomic atomic;
    } *argument = va_arg(rest, void *);
    va_end(rest);
    card_queries += request == DRM_IOCTL_MODE_GETCRTC || request == DRM_IOCTL_MODE_GETPLANE;
    if (request == DRM_IOCTL_MODE_GETCRTC && argument->crtc.crtc_id == CRTC) {
        argument->crtc.mode_valid = 1;
        argument->crtc.mode = (struct drm_mode_modeinfo){.clock = 200000, .htotal = 2000, .vtotal = 500};
        return 0;
    }
    if (request == DRM_IOCTL_MODE_GETPLANE && argument->plane.plane_id == PLANE) {
        argument->plane.crtc_id = CRTC;
        return 0;
    }
    if (request == DRM_IOCTL_MODE_PAGE_FLIP && argument->flip.fb_id)
        return complete_flip(fd, argument->flip.flags, argument->flip.user_data);
    if (request == DRM_IOCTL_MODE_ATOMIC)
        return complete_flip(fd, argument->atomic.flags, argument->atomic.user_data);
    errno = EINVAL;
    return -1;
}
