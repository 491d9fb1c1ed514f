/* Tells which of the images and copies that reach an X11 window begin a picture.
 *
 * Java's AWT presents by copying a back buffer inside the X server, through XRender, the core protocol or the
 * double-buffer extension. Other toolkits use the same calls to repair a few pixels, so the copies count only in a
 * process that has asked for that. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void jd_x11_count_copies(void);

struct jd_x11_area {
    int32_t x, y;
    uint32_t width, height;
};

/* Records a present, unless the area belongs to the same picture as the one before. */
void jd_x11_drew(uint32_t window, struct jd_x11_area area);

/* The same, if copies count. */
void jd_x11_copied(uint32_t window, struct jd_x11_area area);

/* Whether an image that this thread now puts through Xlib is a further piece of its last picture. */
bool jd_x11_continues_picture(uint32_t window, struct jd_x11_area area);
void jd_x11_flushed(void);

/* XRender draws to a picture, which stands for a window or for something else. `window` is 0 for the latter. */
void jd_x11_set_picture(uint32_t picture, uint32_t window);
uint32_t jd_x11_window_of(uint32_t picture);
