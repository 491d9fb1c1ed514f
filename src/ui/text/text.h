/* The report as text. */
#pragma once

#include "analysis/report.h"
#include "ui/text/printer.h"

struct text_options {
    const char *path;   /* of the recording, for the hints; null if it cannot be read again */
    size_t most_causes; /* in each stream */
};

void print_report(const struct printer *printer, const struct report *report, const struct text_options *options);

/* "game", or "game (EGL, pid 12)" where the report has several streams of that name. */
void print_stream_name(const struct printer *printer, const struct report *report, const struct stream_report *stream);

/* A line on how many frames were late, and any warning that goes with it. */
void print_stream_verdict(const struct printer *printer, const struct report *report,
                          const struct stream_report *stream);

/* What the user should know beside the figures: losses, processes that went unrecorded, a recording cut short. */
void print_caveats(const struct printer *printer, const struct report *report);

/* Those beyond the first `most` are only counted. */
void print_first_caveats(const struct printer *printer, const struct report *report, size_t most);

/* One line on what the causes rest on. */
void print_evidence(const struct printer *printer, const struct report *report);

/* Why there may have been no frame, and what to try. */
void print_no_frames(const struct printer *printer, const struct report *report);

/* One frame, step by step. */
void print_frame(const struct printer *printer, const struct report *report, const struct frame_report *frame);

/* The threads that the presenter waits for in full, and the others in brief. */
void print_stall(const struct printer *printer, const struct stream_report *stream, const struct stall *stall);

/* The same for a terminal on which the program is still running: without the insides of libraries, and their idle
 * threads. */
void print_stall_alarm(const struct printer *printer, const struct stream_report *stream, const struct stall *stall);
