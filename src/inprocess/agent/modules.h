/* Notices libraries as they come and go: lists them for the recorder, and has their functions hooked. */
#pragma once

#include <stdbool.h>

/* Cheap when nothing has changed. Takes the loader's locks, so it is for places where the program takes them too. */
void jd_modules_scan(void);

/* Whether this process is a fork of the one that first scanned. */
bool jd_modules_is_forked(void);
