/* From the records of a program's traces to lines. */
#pragma once

#include "recorder/batch/batch.h"
#include "recorder/sources/rings/ring.h"

struct reader;

enum { TRACERS = 256 };

/* A line names its thread itself, since it is written long before the thread's own entry is. */
struct tracer {
    uint32_t serial, tid;
    char name[JD_THREAD_NAME_BYTES];
    const char *kept_name; /* null until the thread has traced */
};

void traces_note_thread(struct reader *reader, uint32_t serial, uint32_t tid, const char name[JD_THREAD_NAME_BYTES]);

/* Takes the trace records that stand in a row in `block` from `offset` on, and returns the offset after them. */
size_t traces_take(struct reader *reader, const struct copied_block *block, size_t offset);
