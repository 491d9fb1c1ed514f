/* The class of one moving interval, given what it is measured against. Each sets the verdict's fields of `frame`. */
#pragma once

#include "analysis/frames/judge.h"
#include "base/units.h"

#define FREEZE_NS (250 * MILLISECOND)
#define GAP_NS (5 * SECOND)

void verdict_fixed(struct frame *frame, double period_ns);

/* `median_ns` is the neighbours' time for one refresh. */
void verdict_free(struct frame *frame, int64_t median_ns);

void verdict_unknown(struct frame *frame);
