/* Puts 30 images on an X11 window that is made anew twice, and many more on pixmaps. */
#include <X11/Xlib.h>
#include <X11/Xutil.h>

#include "../loop.h"

enum { SIZE = 16, DEPTH = 24 };

static void put_image(Display *display, Drawable target) {
    XImage *image =
        XCreateImage(display, DefaultVisual(display, 0), DEPTH, ZPixmap, 0, calloc(SIZE * SIZE, 4), SIZE, SIZE, 32, 0);
    XPutImage(display, target, DefaultGC(display, 0), image, 0, 0, 0, 0, SIZE, SIZE);
    XDestroyImage(image);
}

static Pixmap make_pixmap(Display *display) {
    return XCreatePixmap(display, DefaultRootWindow(display), SIZE, SIZE, DEPTH);
}

static void show_window(Display *display) {
    Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, SIZE, SIZE, 0, 0, 0);
    XMapWindow(display, window);
    for (int frame = 0; frame < 10; frame++)
        put_image(display, window);
    XDestroyWindow(display, window);
}

int main(void) {
    Display *display = XOpenDisplay(NULL);
    REQUIRE(display);
    Pixmap lasting = make_pixmap(display);
    show_window(display);
    for (int count = 0; count < 20000; count++) {
        Pixmap brief = make_pixmap(display);
        put_image(display, count % 100 ? brief : lasting);
        XFreePixmap(display, brief);
    }
    XFreePixmap(display, XCreateBitmapFromData(display, lasting, "icon", 8, 4));
    show_window(display);
    XCloseDisplay(display);

    /* A new connection hands out the same ids, so this window gets the one that the lasting pixmap had. */
    display = XOpenDisplay(NULL);
    REQUIRE(display);
    show_window(display);
    XCloseDisplay(display);
    return 0;
}
