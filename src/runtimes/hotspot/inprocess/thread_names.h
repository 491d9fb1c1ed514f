/* Java's names for its threads. HotSpot gives the kernel only 15 bytes of each, and only from the thread itself. */
#pragma once

#include "inprocess/agent/hooking/stubs.h"

/* Call it on the thread that has just created the VM, with its JNIEnv, once the layout has been read. */
void jd_hotspot_start_naming_threads(void *jni);

/* A hook for the functions that take a JNIEnv and a Thread, and after which the thread may have a new name. */
uintptr_t jd_hotspot_name_thread_after(const struct jd_call *call);
