/* Asks a Wayland compositor for its monitors' rates, on a connection of the recorder's own. Nothing here waits. */
#pragma once

#include <stdint.h>

struct wayland_outputs;

/* Connects to the compositor at the other end of a process's descriptor. Null if that fails. */
struct wayland_outputs *wayland_outputs_open(uint32_t pid, int fd);

/* Takes the answers so far. Returns the rate that all the monitors have, or 0. */
double wayland_outputs_rate(struct wayland_outputs *outputs);

void wayland_outputs_free(struct wayland_outputs *outputs);
