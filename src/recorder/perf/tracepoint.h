/* The kernel's description of the sched_waking tracepoint, which differs from build to build. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct waking_layout {
    uint64_t id;
    uint32_t pid_offset, flags_offset;
};

/* Where tracefs is not mounted, an administrator reads it through a mount that no other process can see. */
bool read_waking_layout(struct waking_layout *layout);
