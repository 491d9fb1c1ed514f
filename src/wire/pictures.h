/* The records that follow a picture from the program to the screen. Both go in the waits ring.
 *
 * A window is whatever the display system shows pictures on: a wl_surface, an X window, a CRTC or a swap chain. Each
 * picture is handed to a window under a serial number, and its fate comes later under the same one. */
#pragma once

#include "wire/records.h"

/* The same numbers as in recordings. */
enum jd_display_api { JD_DISPLAY_WAYLAND = 1, JD_DISPLAY_X11, JD_DISPLAY_DRM, JD_DISPLAY_VULKAN, JD_DISPLAY_APIS };

/* Says which stream draws on a window. It comes before that stream's present, and again every so often. The head's word
 * is the stream's enum jd_source. */
struct jd_record_window {
    struct jd_record head;
    uint64_t window; /* under X11, 0 if it is not known, and then neither is it that the program uses X11 */
    uint32_t api;
    uint32_t connection; /* under Wayland the socket's descriptor; under X11 the site of the authority file's path */
    uint64_t key;
};

enum jd_picture_stage {
    JD_PICTURE_HANDED_OVER,
    JD_PICTURE_SHOWN,
    JD_PICTURE_DISCARDED,
    JD_PICTURE_RATE, /* no picture, but only `refresh_ns` */
};

enum jd_picture_flag {
    JD_PICTURE_AFTER_PRESENT = 1, /* it was handed over after the record of its present, and not before */
    JD_PICTURE_SYNCED = 2,        /* it appeared at a vertical blank */
};

/* The head's word is an enum jd_picture_stage. */
struct jd_record_picture {
    struct jd_record head;
    uint64_t window;
    uint32_t api;
    uint32_t serial;
    int64_t age_ns;      /* how long before the record it was shown; may be negative */
    uint32_t refresh_ns; /* when shown too; 0 if there is no fixed rate */
    uint32_t flags;
};
