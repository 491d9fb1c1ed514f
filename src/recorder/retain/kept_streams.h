/* The retention stage's streams: it writes their presents and totals, judges their frames, and asks for the windows of
 * events that the verdicts make worth keeping. */
#pragma once

#include "recorder/retain/retention.h"

/* Each of these takes and writes an entry of its type. All but the first need a stream that was opened. */
void kept_streams_open(struct retention *retention, const struct entry *entry);
void kept_streams_end(struct retention *retention, const struct entry *entry);
void kept_streams_add_present(struct retention *retention, struct entry entry);
void kept_streams_add_gpu_frame(struct retention *retention, const struct entry *entry);
void kept_streams_set_refresh(struct retention *retention, const struct entry *entry);
void kept_streams_set_display(struct retention *retention, const struct entry *entry);

void kept_streams_take_request(struct retention *retention, const struct request *request);

/* Writes the streams' descriptions and totals again, for a new segment. */
void kept_streams_repeat(struct retention *retention);

/* Advances the judges. Returns the time up to which every frame has its verdict, or is kept anyway. */
int64_t kept_streams_follow(struct retention *retention);

void kept_streams_settle_profile(struct retention *retention);
void kept_streams_free(struct retention *retention);
