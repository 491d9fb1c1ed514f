/* These functions only queue a request, and some have many arguments or return a structure. So each is hooked on the
 * way in. A graphics driver calls them too, and they then only tell which window its present goes to. */
#include "inprocess/agent/graphics/xcb.h"

#include "inprocess/agent/graphics/pictures.h"
#include "inprocess/agent/graphics/presents.h"
#include "inprocess/agent/graphics/x11_copies.h"
#include "inprocess/agent/graphics/x11_pixmaps.h"
#include "inprocess/agent/hooking/forward.h"

/* Of a function that returns a cookie. On 32-bit x86, the address for that comes first. */
static uint32_t argument(const uintptr_t *arguments, int index) {
#ifdef __i386__
    index++;
#endif
    return (uint32_t)jd_forwarded_argument(arguments, index);
}

static void create_pixmap(const struct jd_hook *hook, const uintptr_t *arguments) {
    jd_x11_add_pixmap(argument(arguments, hook->argument));
}

static void forget_pixmap(const struct jd_hook *hook, const uintptr_t *arguments) {
    jd_x11_forget_pixmap(argument(arguments, hook->argument));
}

static void destroy_window(const struct jd_hook *hook, const uintptr_t *arguments) {
    jd_stream_end(JD_SOURCE_X11, argument(arguments, hook->argument));
}

/* `size` and `place` are the indexes of the width and of x. The height and y follow them. */
static void put(const struct jd_hook *hook, const uintptr_t *arguments, int size, int place) {
    uint32_t window = argument(arguments, hook->argument);
    if (jd_x11_is_pixmap(window) || jd_window_has_surface(JD_DISPLAY_X11, window))
        return;
    if (jd_inside_present())
        jd_window_drawn((struct jd_window){window, .api = JD_DISPLAY_X11});
    else
        jd_x11_drew(window,
                    (struct jd_x11_area){(int16_t)argument(arguments, place), (int16_t)argument(arguments, place + 1),
                                         (uint16_t)argument(arguments, size), (uint16_t)argument(arguments, size + 1)});
}

static void put_image(const struct jd_hook *hook, const uintptr_t *arguments) {
    put(hook, arguments, 4, 6);
}

static void put_shared_image(const struct jd_hook *hook, const uintptr_t *arguments) {
    put(hook, arguments, 7, 9);
}

/* The recorder hears from the X server what became of the serial number. */
static void present(uint32_t window, uint32_t serial) {
    bool is_inside = jd_inside_present();
    bool is_drivers_own = !is_inside && jd_window_has_surface(JD_DISPLAY_X11, window);
    jd_picture_write(
        JD_PICTURE_HANDED_OVER,
        (struct jd_record_picture){
            .window = window, JD_DISPLAY_X11, serial, .flags = is_drivers_own ? JD_PICTURE_AFTER_PRESENT : 0});
    if (!is_drivers_own)
        jd_window_drawn((struct jd_window){window, .api = JD_DISPLAY_X11});
    if (!is_drivers_own && !is_inside)
        jd_present(JD_SOURCE_X11, window, jd_ticks());
}

static void present_pixmap(const struct jd_hook *hook, const uintptr_t *arguments) {
    present(argument(arguments, hook->argument), argument(arguments, 3));
}

static void present_pixmap_by_xlib(const struct jd_hook *hook, const uintptr_t *arguments) {
    present((uint32_t)arguments[hook->argument], (uint32_t)arguments[3]);
}

#define REQUEST(function, action, index)                              \
    {#function, .before = (action), .argument = (index)}, {           \
#function "_checked", .before = (action), .argument = (index) \
    }

const struct jd_hook JD_XCB_HOOKS[] = {
    REQUEST(xcb_put_image, put_image, 2),
    REQUEST(xcb_shm_put_image, put_shared_image, 1),
    REQUEST(xcb_present_pixmap, present_pixmap, 1),
    REQUEST(xcb_present_pixmap_synced, present_pixmap, 1),
    REQUEST(xcb_create_pixmap, create_pixmap, 2),
    REQUEST(xcb_shm_create_pixmap, create_pixmap, 1),
    REQUEST(xcb_free_pixmap, forget_pixmap, 1),
    REQUEST(xcb_create_window, forget_pixmap, 2),
    REQUEST(xcb_destroy_window, destroy_window, 1),
    {"XPresentPixmap", .before = present_pixmap_by_xlib, .argument = 1},
    {0},
};
