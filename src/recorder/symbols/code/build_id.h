/* A build id in hex. */
#pragma once

#include <stdio.h>

#include "recorder/symbols/code/binary_file.h"

struct build_id_text {
    char text[2 * BUILD_ID_MAX + 1];
};

static inline struct build_id_text build_id_text(const uint8_t *bytes, size_t size) {
    struct build_id_text id = {""};
    for (size_t index = 0; index < size && index < BUILD_ID_MAX; index++)
        snprintf(id.text + 2 * index, 3, "%02x", bytes[index]);
    return id;
}
