/* What a row of PresentMon's family says of its picture after the present: when it was shown, or that it was dropped.
 */
#pragma once

#include "formats/import/import.h"

/* `present_ns` is the time that the row's present was given. With `by_display` that is a time on screen, because frames
 * were being generated. Rows come in order. */
void fates_add(struct import *import, struct log_stream *stream, const struct interval_row *row, int64_t present_ns,
               bool by_display);
