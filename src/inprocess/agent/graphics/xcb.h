/* Presents by XCB's images, and by the Present extension through XCB or Xlib. */
#pragma once

#include "inprocess/agent/hooking/stubs.h"

/* Ends at an entry with no name. */
extern const struct jd_hook JD_XCB_HOOKS[];
