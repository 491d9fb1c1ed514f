/* The live processes and threads. Each is written to a segment only when something in that segment refers to it. */
#pragma once

#include "record/keep/scribe.h"

/* A zeroed one is empty. */
struct roster {
    struct map images, threads;
    ARRAY(struct entry) ended;
};

/* Takes an ENTRY_IMAGE, ENTRY_IMAGE_END, ENTRY_THREAD or ENTRY_THREAD_END. A thread with no name gives a priority. */
void roster_update(struct roster *roster, struct scribe *scribe, const struct item *item);

/* Makes sure that the segment names the image and, unless `serial` is 0, the thread. */
void roster_introduce(struct roster *roster, struct scribe *scribe, uint32_t image, uint32_t serial);

/* Lets go of the threads that have ended. Their last events may come after their end within a batch, not later. */
void roster_sweep(struct roster *roster, struct scribe *scribe);

void roster_free(struct roster *roster);
