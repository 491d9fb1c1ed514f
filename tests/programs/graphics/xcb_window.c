/* Draws on an X window through XCB, at 50 frames a second:   xcb_window WAY FRAMES
 *
 * strips    puts each picture in four parts, and an image on a pixmap too
 * shared    puts it from shared memory
 * present   uses the Present extension, and every tenth time first presents a picture for the same refresh. It prints
 *           what the server says of each picture, as "shown SERIAL MICROSECONDS" or "discarded SERIAL".
 */
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xcb/present.h>
#include <xcb/shm.h>

#include "../loop.h"

enum { SIDE = 32, BYTES = SIDE * SIDE * 4, STRIPS = 4, DEPTH = 24 };

static xcb_connection_t *connection;
static uint32_t window, pixmap, context, segment, serial, completed;
static uint64_t refresh;

static void put_strips(uint32_t drawable) {
    static const uint8_t pixels[BYTES / STRIPS];
    for (int strip = 0; strip < STRIPS; strip++)
        xcb_put_image(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, drawable, context, SIDE, SIDE / STRIPS, 0,
                      (int16_t)(strip * SIDE / STRIPS), 0, DEPTH, sizeof pixels, pixels);
}

static void present(bool twice) {
    for (int left = 1 + twice; left; left--)
        xcb_present_pixmap(connection, window, pixmap, ++serial, 0, 0, 0, 0, 0, 0, 0, 0, twice ? refresh + 6 : 0, 0, 0,
                           0, NULL);
    xcb_flush(connection);
    for (; completed < serial; completed++) {
        xcb_present_complete_notify_event_t *event = (void *)xcb_wait_for_event(connection);
        REQUIRE(event && event->response_type == XCB_GE_GENERIC);
        refresh = event->msc;
        if (event->mode == XCB_PRESENT_COMPLETE_MODE_SKIP)
            printf("discarded %u\n", event->serial);
        else
            printf("shown %u %llu\n", event->serial, (unsigned long long)event->ust);
        free(event);
    }
}

static void open_window(void) {
    connection = xcb_connect(NULL, NULL);
    REQUIRE(!xcb_connection_has_error(connection));
    uint32_t root = xcb_setup_roots_iterator(xcb_get_setup(connection)).data->root;
    xcb_create_window(connection, DEPTH, window = xcb_generate_id(connection), root, 0, 0, SIDE, SIDE, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, XCB_COPY_FROM_PARENT, 0, NULL);
    xcb_create_pixmap(connection, DEPTH, pixmap = xcb_generate_id(connection), window, SIDE, SIDE);
    xcb_create_gc(connection, context = xcb_generate_id(connection), window, 0, NULL);
    xcb_map_window(connection, window);
    int memory = memfd_create("picture", 0);
    REQUIRE(!ftruncate(memory, BYTES));
    xcb_shm_attach_fd(connection, segment = xcb_generate_id(connection), memory, true);
    xcb_present_select_input(connection, xcb_generate_id(connection), window, XCB_PRESENT_EVENT_MASK_COMPLETE_NOTIFY);
}

int main(int count, char **words) {
    REQUIRE(count == 3);
    open_window();
    for (long frame = 1; frame <= strtol(words[2], NULL, 10); frame++) {
        if (!strcmp(words[1], "strips")) {
            put_strips(pixmap);
            put_strips(window);
        } else if (!strcmp(words[1], "shared")) {
            xcb_shm_put_image(connection, window, context, SIDE, SIDE, 0, 0, SIDE, SIDE, 0, 0, DEPTH,
                              XCB_IMAGE_FORMAT_Z_PIXMAP, false, segment, 0);
        } else {
            present(frame % 10 == 0);
        }
        xcb_flush(connection);
        wait_for_tick(20 * MS);
    }
    free(xcb_get_input_focus_reply(connection, xcb_get_input_focus(connection), NULL));
    REQUIRE(!xcb_poll_for_event(connection)); /* no error, and no event that it did not ask for */
    xcb_disconnect(connection);
    return 0;
}
