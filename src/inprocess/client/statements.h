/* What a program says once and that then holds: rates, motion and facts. A recorder that comes later is told again. */
#pragma once

#include <stdint.h>

/* A stream's key is the site of its name, and 0 for the one with none. */
uint32_t jd_stream_key(const char *stream);

/* Costs two loads unless a recorder has just attached, or the process has forked. */
void jd_restate_if_asked(void);
