/* Time in the graphics driver, and the presents that end frames. Calls nest, and only the outermost counts. */
#pragma once

#include "inprocess/agent/waits/waits.h"

struct jd_driver_call {
    struct jd_waiting waiting; /* `self` is null if the call is nested, or is not being recorded */
    uint64_t cpu_ns;
};

/* `identity` tells a call from those that it may lead to: no function is taken to be nested in itself. */
void jd_driver_enter(struct jd_driver_call *call, enum jd_wait kind, uintptr_t identity);

/* Returns the time, or 0 if the call does not count. */
uint64_t jd_driver_leave(struct jd_driver_call *call);

/* Whether the calling thread is inside a present now. */
bool jd_inside_present(void);

/* Whether a window is being drawn through SDL, EGL or Vulkan. */
bool jd_has_api_window(void);

/* Records a present at `ticks`, as jd_driver_leave gave them. */
void jd_present(enum jd_source source, uint64_t key, uint64_t ticks);

/* A window or surface is gone, so the next new one may carry on its stream. */
void jd_stream_end(enum jd_source source, uint64_t key);

/* Tags the next frame. */
void jd_note_op(const char *name);
