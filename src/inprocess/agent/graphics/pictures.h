/* Recording which window a present went to, and what became of its picture. wire/pictures.h has the records. */
#pragma once

#include <time.h>

#include "inprocess/agent/hooking/wrap.h"
#include "wire/pictures.h"

struct jd_window {
    uint64_t id;
    uint32_t api; /* an enum jd_display_api, or 0 for no window */
    uint32_t connection;
};

/* The calling thread, or null if it is not recorded or the user has said --no-screen. */
static inline struct jd_thread *jd_self_following_pictures(void) {
    struct jd_thread *self = jd_self();
    return self && !jd_process.settings.without_screen ? self : NULL;
}

/* The calling thread's next present draws on this window. */
void jd_window_drawn(struct jd_window window);

/* Called just before a present is recorded, or would be if the program did not mark its own frames. */
void jd_window_presented(enum jd_source source, uint64_t key, uint64_t ticks);

/* The calling thread's last present drew on this window. Returns false if it has made none through a graphics API. */
bool jd_window_drawn_earlier(struct jd_window window);

/* `picture` needs no head. */
void jd_picture_write(enum jd_picture_stage stage, struct jd_record_picture picture);

/* The same for a picture that appeared at `shown_ns` on `clock`. Nothing is written if that clock cannot be read. */
void jd_picture_write_shown(struct jd_record_picture picture, clockid_t clock, uint64_t shown_ns);

/* Whether this process has handed a picture over by Wayland, X11 or DRM. */
bool jd_pictures_have_other_way(void);

/* Has the recorder look soon, since a picture is overdue. */
void jd_pictures_call_recorder(void);

/* A Vulkan driver may hand a surface's pictures over from a thread of its own. Those are no presents of their own. */
void jd_surface_add(uint64_t surface, struct jd_window window);
void jd_surface_remove(uint64_t surface);
struct jd_window jd_surface_window(uint64_t surface);
bool jd_window_has_surface(enum jd_display_api api, uint64_t id);
