/* How far before a hitch its cause is looked for. The recorder keeps that much, and the analysis reads it. */
#pragma once

#include "base/units.h"

/* Engines queue two or three frames, and catching up takes a few more. These are also the hitch's closest baseline. */
enum { LOOK_BACK_FRAMES = 8 };

#define LONGEST_LOOK_BACK_NS (300 * MILLISECOND)

static inline int64_t look_back_ns(int64_t expected_ns) {
    return min_ns(min_ns(expected_ns, SECOND) * LOOK_BACK_FRAMES * 41 / 40, LONGEST_LOOK_BACK_NS);
}
