/* The threads of the layers that turn Direct3D into OpenGL or Vulkan. They present on the game's behalf. */
#pragma once

#include "analysis/graph/thread_states.h"

bool is_direct3d_thread(const char *name);

/* Turns the time in which wined3d's render thread spins on its empty queue into waits for the game's thread.
 * `linked` are the thread's intervals, with their wakes. Does nothing for any other thread. */
void link_render_spins(interval_array *linked, struct thread_states *states, uint64_t thread);
