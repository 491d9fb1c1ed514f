/* Notices libraries as they come and go: lists them for the recorder, and has their functions hooked. */
#pragma once

/* Cheap when nothing has changed. Takes the loader's locks, so it is for places where the program takes them too. */
void jd_modules_scan(void);

/* Called on the way into dlsym. Returns the real one. */
void *jd_modules_before_dlsym(void);
