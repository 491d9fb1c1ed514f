/* The program's X11 pixmaps. An image put on a window is a present; one put on a pixmap, such as an icon, is not. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void jd_x11_add_pixmap(uint32_t id);

/* Also for each new window: pixmaps go with their connection, and the next connection hands out the same ids. */
void jd_x11_forget_pixmap(uint32_t id);

bool jd_x11_is_pixmap(uint32_t id);
