/* What became of a stream's pictures after the program handed them over, and the display that they went to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Who told of the display. Recordings store these numbers. */
enum display_api { DISPLAY_LOG, DISPLAY_WAYLAND, DISPLAY_X11, DISPLAY_DRM, DISPLAY_VULKAN, DISPLAY_APIS };

/* The display that a stream is on, from the entry's time until the next such entry. */
struct display_entry {
    uint32_t stream;
    uint32_t api;       /* an enum display_api */
    double refresh_hz;  /* 0 if it is not known, or if there is no fixed one */
    bool may_vary;      /* the display can refresh whenever a picture comes, up to that rate */
    const char *server; /* the name of the compositor or X server; may be null */
    uint32_t server_pid;
};

/* Recordings store these bits. */
enum picture_flag {
    PICTURE_DISCARDED = 1,
    PICTURE_SYNCED = 2,     /* it appeared at a vertical blank of real hardware, with no tearing */
    PICTURE_AFTER_REST = 4, /* nothing moved before it, so the picture before could stay for any time */
    PICTURE_AFTER_LOSS = 8, /* the fate of the picture before it is not known */
    /* Only logs have the rest. */
    PICTURE_LATENCY_UNKNOWN = 32, /* the entry's time is right only against those of the pictures around it */
    PICTURE_AWAITED_GPU = 64,     /* most of its latency had passed before the GPU finished it */
    PICTURE_WAS_READY = 128,      /* most of its latency came after that */
};

/* The fate of one picture. The entry's time is when it appeared, or when it was known to be discarded. A stream's
 * pictures come in the order of their presents. */
struct picture_entry {
    uint32_t stream;
    int64_t presented_ns; /* when it was handed over; not after the entry's time */
    int64_t frame_ns;     /* how long before that its frame began, at the return of the present before; 0 if unknown */
    uint8_t flags;        /* enum picture_flag */
    uint8_t server_state; /* an enum outsider_kind: what the display server did, if this picture was overdue */
};
