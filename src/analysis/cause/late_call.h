/* A client of a sound server can start late because the server called it late, through no fault of its own. */
#pragma once

#include "analysis/cause/cause.h"
#include "analysis/cause/walked_frame.h"

/* Turns a late wake-up into a late call, if the thread was seen still blocked in its wait for the server. If it
 * was seen waiting for a CPU instead, the cause says so. */
void blame_late_call(struct cause *cause, const struct walked_frame *frame);

/* For a cycle's further cause. A wait that is longer than the whole callback came before it, and so was for the server.
 */
void rename_wait_for_server(struct cause *cause, const struct frame_evidence *evidence);

/* Like blame_late_call, behind a buffer, where the server asks for more sound. */
void blame_late_request(struct cause *cause, const struct walked_frame *frame);

/* Whether the thread waited in a sound library for room in its buffer. A poll with no stack is taken for that. */
bool is_wait_for_room(const struct cause *cause);
