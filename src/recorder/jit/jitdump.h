/* Reads jitdump, the binary log of JIT code that Linux's perf defines, piece by piece as a program writes it. */
#pragma once

#include "base/array.h"
#include "recorder/batch/jit_change.h"

/* Of a longer record, only so much is read. */
enum { JITDUMP_WINDOW_BYTES = 256 << 10 };

/* A zeroed one is at the start of a file. */
struct jitdump {
    bool has_header;
    bool is_damaged;    /* nothing more can be read */
    bool has_own_clock; /* its times are not CLOCK_MONOTONIC's */
    /* From the last record of debug information, which comes before its code's. */
    uint64_t lines_address;
    char file[JD_JIT_TEXT_MAX + 1];
    ARRAY(struct jit_line) lines;
};

/* Passes on the changes in the whole records that `bytes` begins with; one with no usable time has the time 0. Returns
 * how far on the next call must begin. That is beyond `size` after a record that is longer than the window. */
uint64_t jitdump_read(struct jitdump *dump, const uint8_t *bytes, size_t size, jit_change_handler *handle,
                      void *context);
void jitdump_free(struct jitdump *dump);
