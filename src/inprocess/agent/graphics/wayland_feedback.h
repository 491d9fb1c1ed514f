/* Asks a Wayland compositor what became of each picture, by the presentation-time protocol. */
#pragma once

#include "inprocess/agent/graphics/pictures.h"
#include "inprocess/agent/hooking/stubs.h"

/* Ends at an entry with no name. */
extern const struct jd_hook JD_WAYLAND_FEEDBACK_HOOKS[];

/* For each library, before its functions are hooked. The caller holds the loader's lock. Returns whether the library
 * is to get the hooks above. */
bool jd_wayland_library_loaded(const struct jd_dynamic *dynamic, uintptr_t start);
void jd_wayland_library_unloaded(uintptr_t start);

/* Called for each commit of a surface, before it is sent. `flags` are of enum jd_picture_flag. */
void jd_wayland_commit(uintptr_t surface, bool has_picture, uint32_t flags);

/* No window if the surface's connection is not known. */
struct jd_window jd_wayland_window(uintptr_t surface);
