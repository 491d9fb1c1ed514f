/* Gives the calling thread's Java frames to the stacks that it copies. */
#pragma once

#include "runtimes/hotspot/layout.h"

extern struct jd_hotspot_layout jd_hotspot_layout;

/* Reads the layout. `jni` is the calling thread's JNIEnv. Returns false for a VM that cannot be walked. */
bool jd_hotspot_start_walker(const void *jni);

uint32_t jd_hotspot_walk_self(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut);
