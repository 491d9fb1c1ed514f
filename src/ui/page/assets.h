/* The files of web/, which cmake/EmbedPage.cmake joins into C. */
#pragma once

#include <stdint.h>

struct asset {
    const unsigned char *text;
    uint8_t sha256[32];
};

extern const struct asset PAGE_SCRIPT, PAGE_STYLE;
