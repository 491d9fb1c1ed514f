/* An input of fuzz_rings is a series of writes to a segment. Each is this header and then its bytes. */
#pragma once

#include <stdint.h>

struct patch {
    uint32_t offset;
    uint16_t size; /* with 0, the recorder drains the segment instead */
} __attribute__((packed));
