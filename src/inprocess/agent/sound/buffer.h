/* Cycles of a program that writes sound into a buffer, as with ALSA and PulseAudio. A cycle ends with a write, and its
 * deadline is when the buffer would have run dry. */
#pragma once

#include "inprocess/agent/sound/sounds.h"

/* A layer above has prepared one cycle's sound on this thread, from `start_ns` on, and may write it in several pieces.
 * From then on the thread's writes end a cycle only once after each such call. `start_ns` may be 0. */
void jd_buffer_note_prepared(int64_t start_ns);

/* Each of the thread's writes ends a cycle again. */
void jd_buffer_forget_layer_above(void);

/* Before a write. `start_ns` is 0 unless a callback tells when the work began. Returns the time. */
int64_t jd_buffer_begin_write(struct jd_sound *sound, int64_t start_ns);

/* After it, with the time that jd_buffer_begin_write gave. */
void jd_buffer_end_write(struct jd_sound *sound, int64_t began_ns, uint64_t samples);

/* The library has said how much room the buffer has. */
void jd_buffer_note_room(struct jd_sound *sound, uint64_t samples);

/* The library has said that the buffer ran dry. Any thread may call this. */
void jd_buffer_note_xrun(struct jd_sound *sound);

/* The buffer starts again from empty, after an xrun. */
void jd_buffer_restart(struct jd_sound *sound);

/* The program pauses or ends its sound, so running dry is no fault until it has written again. */
void jd_buffer_stop(struct jd_sound *sound);
