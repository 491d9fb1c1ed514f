/* Puts 40 pictures on an X11 window with no pause, each in five pieces that overlap.
 * Prints how many pictures a busy machine stretched beyond 2 ms. */
#include <X11/Xlib.h>
#include <X11/Xutil.h>

#include "../loop.h"

enum { SIZE = 16, DEPTH = 24, PICTURES = 40, PIECES = 5 };

int main(void) {
    Display *display = XOpenDisplay(NULL);
    REQUIRE(display);
    Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, SIZE, SIZE, 0, 0, 0);
    XMapWindow(display, window);
    XImage *image =
        XCreateImage(display, DefaultVisual(display, 0), DEPTH, ZPixmap, 0, calloc(SIZE * SIZE, 4), SIZE, SIZE, 32, 0);
    int slow_pictures = 0;
    for (int picture = 0; picture < PICTURES; picture++) {
        int64_t start_ns = now_ns();
        for (int piece = 0; piece < PIECES; piece++)
            XPutImage(display, window, DefaultGC(display, 0), image, 0, 0, piece % 3, 0, SIZE / 2, SIZE);
        slow_pictures += now_ns() - start_ns > 2 * MS;
        if (picture % 2)
            XFlush(display);
        else
            XSync(display, False);
    }
    XDestroyImage(image);
    XCloseDisplay(display);
    printf("%d\n", slow_pictures);
    return 0;
}
