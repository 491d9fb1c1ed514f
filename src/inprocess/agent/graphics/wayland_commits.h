/* Presents on Wayland: a commit of a surface is a present if a buffer was attached for it. */
#pragma once

#include "inprocess/agent/hooking/stubs.h"

/* Ends at an entry with no name. */
extern const struct jd_hook JD_WAYLAND_COMMIT_HOOKS[];
