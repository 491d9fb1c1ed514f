/* Page flips, by which a program with no display server presents. They are seen in its own ioctl and read calls, so it
 * need not use libdrm. */
#pragma once

#include <sys/types.h>

#include "inprocess/agent/hooking/wrap.h"

/* Makes the call and returns true, if it is a page flip or sets a mode. */
bool jd_drm_ioctl(int fd, unsigned long request, void *argument, int *result);

static inline bool jd_drm_may_be(unsigned long request) {
    return (request >> 8 & 0xFF) == 'd';
}

/* 1 + the descriptor on which a flip's event is awaited, or 0. */
extern int jd_drm_event_fd;

void jd_drm_take_events(const void *events, size_t size);

/* Looks at what a read gave, and returns `size`. */
static inline ssize_t jd_drm_note_read(int fd, const void *data, ssize_t size) {
    if (size > 0 && fd == LOAD(jd_drm_event_fd) - 1)
        jd_drm_take_events(data, (size_t)size);
    return size;
}
