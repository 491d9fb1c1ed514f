/* What an X server says of one program's windows: by RandR the rate of the monitor that each is on, and by Present what
 * became of its pictures. */
#pragma once

#include "recorder/sources/display/windows.h"

struct x11;

/* Null if the process has no X server that the recorder can reach. */
struct x11 *x11_open(uint32_t pid, const char *authority, int64_t now_ns);
void x11_free(struct x11 *x11);

uint32_t x11_server_pid(const struct x11 *x11);

/* Takes the answers that have come, and asks what is due. Returns when to call again, or TIME_MAX. */
int64_t x11_poll(struct x11 *x11, struct windows *windows, int64_t now_ns);
