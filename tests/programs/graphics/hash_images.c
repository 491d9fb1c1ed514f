/* Preloaded, it prints a hash of each image that goes to the X server through XCB. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

typedef unsigned put_image(void *, uint8_t, uint32_t, uint32_t, uint16_t, uint16_t, int16_t, int16_t, uint8_t, uint8_t,
                           uint32_t, const uint8_t *);
put_image xcb_put_image;

unsigned xcb_put_image(void *connection, uint8_t format, uint32_t drawable, uint32_t context, uint16_t width,
                       uint16_t height, int16_t x, int16_t y, uint8_t pad, uint8_t depth, uint32_t size,
                       const uint8_t *bytes) {
    unsigned hash = 0;
    for (uint32_t index = 0; index < size; index++)
        hash = hash * 31 + bytes[index];
    printf("image %x\n", hash);
    put_image *real = (put_image *)dlsym(dlopen("libxcb.so.1", RTLD_LAZY), "xcb_put_image");
    return real(connection, format, drawable, context, width, height, x, y, pad, depth, size, bytes);
}
