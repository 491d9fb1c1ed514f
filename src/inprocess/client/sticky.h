/* Sticky records hold until they are replaced: rates, motion and facts. They are resent to each new recorder. */
#pragma once

#include <stdint.h>

/* A stream's key is the site of its name, and 0 for the unnamed stream. */
uint32_t jd_stream_key(const char *stream);

/* Resends the records if a recorder has just attached, or the process has forked. Otherwise costs two loads. */
void jd_resend_sticky_records(void);
