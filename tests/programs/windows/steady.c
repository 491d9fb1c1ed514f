/* Presents through OpenGL, 60 times a second:   steady.exe PRESENTS */
#include <stdlib.h>

#include "window.h"

int main(int count, char **arguments) {
    HDC device = open_gl_window();
    for (int left = count > 1 ? atoi(arguments[1]) : 0; left > 0; left--) {
        handle_messages();
        glClear(GL_COLOR_BUFFER_BIT);
        SwapBuffers(device);
        wait_for_next_frame();
    }
    return 0;
}
